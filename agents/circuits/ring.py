"""A simulator of `generator_circuit` alone, which takes one small step for each CU3.

A step multiplies the two highest qubits by one matrix, and then moves the highest qubit to the
lowest place. That brings up the ring's next pair, and n steps restore the order. All steps share
one table, where the general simulator needs two rounds, each with its own table, for every CU3.
"""

import math

import numpy as np
from keras import ops

from ..engine import Tensor, Tree, stored
from .circuit import Circuit
from .measurement import QubitSimulator
from .qubit_sweep import Reordering, Sweep
from .rows import both_parts

# The real and then the imaginary entries of U3(θ, φ, λ), row by row, are
# cos(θ/2 − _SIZE_SHIFTS) · cos((θ, φ, λ) · _PHASE_RATES − _PHASE_SHIFTS).
_SIZE_SHIFTS = np.tile([0, -1, 1, 0], 2) * math.pi / 2
_PHASE_RATES = np.tile([[0, 0, 0, 0], [0, 0, 1, 1], [0, 1, 0, 1]], 2)
_PHASE_SHIFTS = np.repeat([0, math.pi / 2], 4)


class RingSimulator(QubitSimulator):
    def __init__(self, circuit: Circuit, dtype: str) -> None:
        super().__init__(circuit, dtype)
        self._wires = circuit.wires
        shift = np.arange(2**circuit.wires).reshape(2, -1).T.ravel()
        steps = np.zeros(circuit.gate_counts["CU3"])
        self._sweep = Sweep(["multiply", Reordering(both_parts(shift)[None])], steps, dtype)

    def prepare(self, weights: Tensor) -> Tree:
        """The steps' matrices [L · n, S, 8, 8] in real form, from [S, num_weights].

        Each U3 joins the layer's first CU3 on its qubit, so the last CU3 has none.
        """
        seeds, wires = weights.shape[0], self._wires
        angles = ops.transpose(ops.reshape(weights, (seeds, -1, 2, wires, 3)), (2, 1, 3, 0, 4))
        single, controlled = ops.unstack(angles)
        # Zero angles are the identity.
        on_control = ops.pad(single[:, :1], ((0, 0), (0, wires - 1), (0, 0), (0, 0)))
        on_target = ops.pad(single[:, 1:], ((0, 0), (0, 1), (0, 0), (0, 0)))
        angles = ops.reshape(ops.stack([on_control, on_target, controlled]), (3, -1, 3))
        placing, fixed = (table.astype(self._dtype) for table in _placements())
        matrices = ops.matmul(self._u3_entries(angles), placing) + fixed
        first, second, third = ops.unstack(ops.reshape(matrices, (3, -1, seeds, 8, 8)))
        return ops.matmul(third, ops.matmul(second, first))

    def _last_state(self, prepared: Tree, inputs: Tensor) -> Tensor:
        seeds, _, batch = inputs.shape
        start = ops.tile(np.eye(2 * 2**self._wires, 1, dtype=self._dtype), (seeds, batch))
        return self._sweep(start, ops.zeros((1, 1, 1, 1), self._dtype), [prepared])

    def _u3_entries(self, angles: Tensor) -> Tensor:
        """[..., 8] from [..., 3]."""
        sizes = ops.cos(angles[..., :1] / 2 - _SIZE_SHIFTS.astype(self._dtype))
        phases = ops.matmul(angles, _PHASE_RATES.astype(self._dtype))
        return stored(sizes * ops.cos(phases - _PHASE_SHIFTS.astype(self._dtype)))


def _placements() -> tuple[np.ndarray, np.ndarray]:
    """U ⊗ 1, 1 ⊗ U and controlled U in real form, as affine maps of U's eight entries: the
    factors [3, 8, 64] and the constants [3, 1, 64].
    """
    one, (off, on) = np.eye(2), np.eye(2)
    parts, units = [one, np.array([[0, -1], [1, 0]])], np.eye(4).reshape(4, 2, 2)
    pairs = [[np.kron(u, one), np.kron(one, u), np.kron(np.diag(on), u)] for u in units]
    factors = np.array([[np.kron(part, m) for m in three] for part in parts for three in pairs])
    constants = np.outer([0, 0, 1], np.kron(one, np.kron(np.diag(off), one)))
    return factors.reshape(8, 3, 64).swapaxes(0, 1), constants[:, None]
