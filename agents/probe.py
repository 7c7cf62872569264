"""A core's values and gradients for many draws of its weights and inputs.

Draws take the place of seeds, so the gradient of a sum over them holds each draw's own. What is
differentiated is an argument of the compiled call, so one compile serves every question.
"""

from typing import Literal, NamedTuple

import numpy as np
from keras import ops

from qrltui.envs.task import Task

from . import engine
from .circuits.circuit import Circuit
from .circuits.fock import FockSimulator
from .circuits.rounds import readout_signs
from .circuits.simulators import qubit_simulator
from .core import Core
from .core_pass import circuit_inputs, head_outputs
from .engine import Tensor, Tree, map_tree

Signal = Literal["readouts", "outputs", "probabilities"]


class Sample(NamedTuple):
    """D draws."""

    named: dict[str, np.ndarray]  # each (D, *shape): the core's weights
    latent: np.ndarray  # (D, latent)

    @property
    def size(self) -> int:
        return len(self.latent)

    def take(self, rows: np.ndarray) -> "Sample":
        return Sample({name: one[rows] for name, one in self.named.items()}, self.latent[rows])


class Probe:
    """Works through a sample `rows` draws at a time. All that it returns is in float64."""

    def __init__(
        self, core: Core, task: Task, cutoff: int, dtype: str, rows: int, device: str = "cpu"
    ) -> None:
        self.core, self.dtype, self.rows, self._device = core, dtype, rows, device
        self._task, circuit = task, core.circuit
        self._widths = {"readouts": core.readouts, "outputs": core.outputs}
        if circuit.is_photonic:
            self._modes = FockSimulator(circuit, cutoff, dtype)
        else:
            self._qubits = qubit_simulator(circuit, dtype)
            self._widths["probabilities"] = 2**circuit.wires
        self._call = engine.compiled(self._pass)

    def values(self, sample: Sample, signal: Signal | Literal["kept_norm"]) -> np.ndarray:
        """(D, width): the readouts that the head uses, its outputs, or each basis state's share."""
        return self._collect(sample, signal, {})

    def gradient(self, sample: Sample, signal: Signal, factors: np.ndarray) -> np.ndarray:
        """(D, angles): ∂(Σ_k factors_k · signal_k)/∂θ, for factors (D, width) or (width,)."""
        shape = (sample.size, self._widths[signal])
        return self._collect(sample, "gradient", {signal: np.broadcast_to(factors, shape)})

    def trace(self) -> None:
        """For use by a thread; see `engine.trace`."""
        named = {name: np.zeros((1, *shape)) for name, shape in self.core.weight_shapes.items()}
        sample = Sample(named, np.zeros((1, self.core.input_shape[1])))
        with engine.device_scope(self._device)[0]:
            engine.trace(self._call, *self._arguments(sample, {}, 0))

    def _collect(self, sample: Sample, wanted: str, factors: dict[str, np.ndarray]) -> np.ndarray:
        pieces = []
        for first in range(0, sample.size, self.rows):
            with engine.device_scope(self._device)[0]:
                results = self._call(*self._arguments(sample, factors, first))
            pieces.append(np.asarray(results[wanted]))
        return np.concatenate(pieces, dtype=float)[: sample.size]

    def _arguments(self, sample: Sample, factors: dict[str, np.ndarray], first: int) -> Tree:
        """The last pass repeats a draw, since another shape would need another compile."""
        rows = np.minimum(np.arange(first, first + self.rows), sample.size - 1)
        zeros = {name: np.zeros((self.rows, n), self.dtype) for name, n in self._widths.items()}
        given = (*sample.take(rows), zeros | {name: one[rows] for name, one in factors.items()})
        return map_tree(lambda leaf: np.asarray(leaf, self.dtype), given)

    def _pass(
        self, named: dict[str, Tensor], latent: Tensor, factors: dict[str, Tensor]
    ) -> dict[str, Tensor]:
        core, inputs = self.core, latent[:, :, None]
        if core.circuit.num_inputs:
            inputs = circuit_inputs(core, named, inputs, self._task)

        def total(angles: Tensor) -> tuple[Tensor, dict[str, Tensor]]:
            columns = self._measure(angles, inputs)
            columns["outputs"] = head_outputs(core, named, columns["readouts"])
            values = {name: column[:, :, 0] for name, column in columns.items()}
            return sum(ops.sum(factors[name] * values[name]) for name in factors), values

        slopes, values = engine.gradient(total, named[f"{core.prefix}circuit"])
        return dict(values, gradient=slopes)

    def _measure(self, angles: Tensor, inputs: Tensor) -> dict[str, Tensor]:
        """Each is (S, width, 1)."""
        circuit, used = self.core.circuit, self.core.readouts
        if circuit.is_photonic:
            readouts, kept_norm = self._modes.run(self._modes.prepare(angles), inputs)
            return {"readouts": readouts[:, :used], "kept_norm": kept_norm[:, None]}
        # The readouts follow from the probabilities, which spares a second sweep.
        shares = self._qubits.probabilities(self._qubits.prepare(angles), inputs)
        readouts = ops.matmul(shares[:, :, 0], _readout_table(circuit, used).T.astype(self.dtype))
        return {"readouts": readouts[:, :, None], "probabilities": shares}


def _readout_table(circuit: Circuit, count: int) -> np.ndarray:
    """(count, 2ⁿ): what each basis state adds to each readout.

    A circuit with no inputs is a generator. Its readouts are the
    probabilities of some basis states, relative to 2⁻ⁿ.
    """
    if circuit.num_inputs:
        return readout_signs(circuit, count)
    size = 2**circuit.wires
    return np.asarray(size * (np.linspace(size - 1, 0, count)[:, None] // 1 == np.arange(size)))
