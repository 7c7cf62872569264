"""A differentiable simulator of photonic circuits, in Fock space below a total photon number.

It gives what Piquasso's `PureFockSimulator` gives, including the norm lost past the cutoff.
"""

import numpy as np
from keras import ops

from .. import engine
from ..engine import Tensor, Tree
from . import fock_gates
from .angles import AngleMap
from .circuit import Circuit
from .fock_readout import Readout
from .fock_steps import split_into_steps
from .fock_sweep import Sweep
from .rows import check_inputs, real_form
from .tiling import fock_basis, strip_width, tile


class FockSimulator:
    """Runs S sets of weights on B inputs each, with fewer than `cutoff` photons in all."""

    def __init__(self, circuit: Circuit, cutoff: int, dtype: str, on_gpu: bool = False) -> None:
        engine.allow_dtype(dtype)
        self.cutoff, self.dtype = cutoff, dtype
        self._num_inputs = circuit.num_inputs
        steps = split_into_steps(circuit)
        tiling = tile(circuit.wires, cutoff, strip_width(circuit.wires, cutoff, on_gpu))
        basis = fock_basis(circuit.wires, cutoff)
        self._sweep = Sweep(steps, tiling, basis, dtype)
        self._readout = Readout(basis, self._sweep.final_slots, tiling.slots, dtype)

        self._parameters = AngleMap([[(1, s.parameter)] for s in steps], circuit.num_weights, dtype)
        self._masks = {
            kind: np.array([step.kind == kind for step in steps], dtype)[:, None, None]
            for kind in sorted({step.kind for step in steps})
        }
        tables = [tiling.block_diagonal(fock_gates.coefficients(k, cutoff)) for k in self._masks]
        self._table = np.concatenate(tables, dtype=dtype).reshape(-1, tiling.tiles * cutoff**2)

        sums = [terms for s in steps for p in s.phases for terms in (p.linear, p.quadratic)]
        self._phase_rates = AngleMap(sums, circuit.num_weights, dtype)
        first, sizes = tiling.rows()
        second = sizes - 1 - first
        self._powers = np.stack([first, first**2, second, second**2]).reshape(4, -1).astype(dtype)

    def prepare(self, weights: Tensor) -> Tree:
        """Each step's matrices [steps, S · tiles, 2c, 2c], from weights [S, num_weights]."""
        cutoff = self.cutoff
        parameters = self._parameters(weights)
        steps, seeds = parameters.shape
        functions = [
            mask * fock_gates.functions(kind, parameters, cutoff, self.dtype)
            for kind, mask in self._masks.items()
        ]
        functions = ops.reshape(ops.concatenate(functions, axis=-1), (steps * seeds, -1))
        rates = ops.swapaxes(ops.reshape(self._phase_rates(weights), (steps, 4, seeds)), 1, 2)
        matrices = engine.with_gradient(self._add_phases, self._phase_gradients)(
            ops.matmul(functions, self._table), ops.reshape(rates, (-1, 4))
        )
        return ops.reshape(matrices, (steps, -1, 2 * cutoff, 2 * cutoff))

    def _add_phases(self, gates: Tensor, rates: Tensor) -> tuple[Tensor, Tree]:
        """Turn each row of the real gates by its phase, giving [[Re, −Im], [Im, Re]]."""
        cutoff = self.cutoff
        gates = ops.reshape(gates, (-1, cutoff, cutoff))
        angles = ops.reshape(ops.matmul(rates, self._powers), (-1, cutoff, 1))
        cos, sin = engine.stored(ops.cos(angles)), engine.stored(ops.sin(angles))
        re, im = cos * gates, sin * gates
        return real_form(re, im), (gates, cos, sin)

    def _phase_gradients(self, saved: Tree, upstream: Tensor) -> tuple[Tensor, Tensor]:
        """By hand, because XLA is slow to sum along rows as short as these."""
        gates, cos, sin = saved
        c, flat = self.cutoff, (-1, self._table.shape[1])
        re = upstream[:, :c, :c] + upstream[:, c:, c:]
        im = upstream[:, c:, :c] - upstream[:, :c, c:]
        turns = ops.reshape(engine.stored(gates * (cos * im - sin * re)), flat)
        return ops.reshape(engine.stored(cos * re + sin * im), flat), ops.matmul(
            turns, self._powers.T.repeat(c, 0)
        )

    def run(self, prepared: Tree, inputs: Tensor) -> tuple[Tensor, Tensor]:
        """Mean quadratures [S, wires, B] and kept norm [S, B], for inputs [S, num_inputs, B]."""
        check_inputs(inputs, self._num_inputs)
        return self._readout(self._sweep(prepared, inputs))

    def moments(self, prepared: Tree, inputs: Tensor, count: int) -> tuple[Tensor, Tensor, Tensor]:
        """What `run` gives, and the means of xᵢxⱼ [S, count, count, B] on the first modes."""
        check_inputs(inputs, self._num_inputs)
        state = self._sweep(prepared, inputs)
        means, kept_norm = self._readout(state)
        return means, kept_norm, self._readout.products(state, kept_norm, count)
