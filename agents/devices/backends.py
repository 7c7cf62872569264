"""Executing a batch of circuits on PennyLane or Piquasso. A row of `angles` (n, A) holds all the
angles of one circuit, gate after gate.
"""

import inspect
from collections.abc import Iterator
from typing import Any

import numpy as np

from ..circuits.circuit import Circuit, Gate
from ..circuits.reference import (
    pennylane_gate,
    pennylane_readouts,
    piquasso_readouts,
    with_angles,
)
from ..circuits.rounds import readout_signs
from .checks import installed_devices


class PennyLaneBackend:
    def __init__(self, name: str, wires: int, shots: int, seed: int, options: dict) -> None:
        import pennylane as qml

        if "seed" in inspect.signature(installed_devices()[name].load()).parameters:
            options = {"seed": seed} | options
        self._device, self._shots = qml.device(name, wires=wires, **options), shots or None
        # It runs a tape with arrays for angles all at once; others would only split it up again.
        self._broadcasts = name == "default.qubit"

    def probabilities(self, circuit: Circuit, angles: np.ndarray) -> np.ndarray:
        """(n, 2ⁿ)."""
        import pennylane as qml

        return self._execute(circuit, angles, [qml.probs(wires=range(circuit.wires))])

    def readouts(self, circuit: Circuit, angles: np.ndarray, cutoff: int) -> np.ndarray:
        """(n, readouts + 1), ending in the kept norm."""
        if self._shots:
            # One set of shots serves all readouts, where a device might take a set for each.
            means = self.probabilities(circuit, angles) @ readout_signs(circuit).T
        else:
            means = self._execute(circuit, angles, pennylane_readouts(circuit))
        return np.pad(means, ((0, 0), (0, 1)), constant_values=1.0)

    def _execute(self, circuit: Circuit, angles: np.ndarray, measurements: list[Any]) -> np.ndarray:
        import pennylane as qml

        def tape(values: np.ndarray) -> Any:
            gates = [pennylane_gate(gate, own) for gate, own in _by_gate(circuit, values)]
            return qml.tape.QuantumScript(gates, measurements, shots=self._shots)

        is_one_tape = self._broadcasts and angles.size > 0
        tapes = [tape(angles.T)] if is_one_tape else list(map(tape, angles))
        results = np.array(qml.execute(tapes, self._device, diff_method=None, cache=False), float)
        if is_one_tape and len(measurements) > 1:
            results = results[0].T
        return results.reshape(len(angles), -1)


class PiquassoBackend:
    def __init__(self, shots: int, seed: int) -> None:
        import piquasso  # noqa: F401

        self._shots, self._seeds = shots, np.random.default_rng(seed)

    def readouts(self, circuit: Circuit, angles: np.ndarray, cutoff: int) -> np.ndarray:
        """(n, modes + 1), ending in the kept norm."""
        # To Piquasso, seed 0 is no seed.
        seeds = self._seeds.integers(1, 2**31, len(angles)).tolist()
        fixed = (with_angles(circuit, row) for row in angles)
        each = zip(fixed, seeds, strict=True)
        return np.array([piquasso_readouts(one, cutoff, self._shots, seed) for one, seed in each])


def _by_gate(circuit: Circuit, angles: np.ndarray) -> Iterator[tuple[Gate, np.ndarray]]:
    first = 0
    for gate in circuit.gates:
        yield gate, angles[first : first + len(gate.angles)]
        first += len(gate.angles)
