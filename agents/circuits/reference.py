"""Running a gate list on PennyLane or Piquasso, which define what is right."""

import random
from collections.abc import Iterable
from dataclasses import replace
from itertools import islice
from typing import Any

import numpy as np

from .circuit import Angle, Circuit, Gate, Input, Weight


def reference_readouts(
    circuit: Circuit, weights: np.ndarray, inputs: np.ndarray, cutoff: int
) -> tuple[np.ndarray, float]:
    """The readouts and the kept norm, for one sample, in float64."""
    if circuit.is_photonic:
        angles = (value for gate in circuit.gates for value in angle_values(gate, weights, inputs))
        both = piquasso_readouts(with_angles(circuit, angles), cutoff)
        return both[:-1], float(both[-1])
    return _run_on_pennylane(circuit, weights, inputs), 1.0


def angle_values(gate: Gate, weights: np.ndarray, inputs: np.ndarray) -> list[float]:
    def value(angle: Angle) -> float:
        if isinstance(angle, Weight):
            return angle.factor * weights[angle.index]
        return inputs[angle.index] if isinstance(angle, Input) else angle

    return [float(value(angle)) for angle in gate.angles]


def with_angles(circuit: Circuit, angles: Iterable[float]) -> Circuit:
    """`circuit` with these numbers in place of all its angles, gate after gate."""
    values = map(float, angles)
    gates = (replace(g, angles=tuple(islice(values, len(g.angles)))) for g in circuit.gates)
    return replace(circuit, gates=tuple(gates))


def pennylane_gate(gate: Gate, values: Any) -> Any:
    """`values` has a number for each angle, or for a batch an array."""
    import pennylane as qml

    if gate.name == "AmplitudeEmbedding":
        return qml.AmplitudeEmbedding(np.transpose(values), gate.wires, pad_with=0.0)
    if gate.name == "CU3":
        return qml.ctrl(qml.U3(*values, wires=gate.wires[1]), gate.wires[0])
    return getattr(qml, gate.name)(*values, wires=gate.wires)


def pennylane_operations(circuit: Circuit, weights: np.ndarray, inputs: np.ndarray) -> list[Any]:
    return [pennylane_gate(gate, angle_values(gate, weights, inputs)) for gate in circuit.gates]


def pennylane_readouts(circuit: Circuit) -> list[Any]:
    import pennylane as qml

    return [qml.expval(qml.prod(*map(qml.Z, read))) for read in circuit.readout_wires]


def piquasso_program(circuit: Circuit, weights: np.ndarray, inputs: np.ndarray) -> Any:
    import piquasso as pq

    gates = [
        getattr(pq, gate.name)(*angle_values(gate, weights, inputs)).on_modes(*gate.wires)
        for gate in circuit.gates
    ]
    return pq.Program(instructions=[pq.Vacuum(), *gates])


def piquasso_readouts(circuit: Circuit, cutoff: int, shots: int = 0, seed: int = 1) -> np.ndarray:
    """Each mode's mean quadrature and then the kept norm, for a circuit whose angles are numbers.

    Homodyne samples follow the normalised state. Their mean is multiplied by the norm, so that it
    tends to the exact readout.
    """
    import piquasso as pq

    # Every Config that Piquasso makes reseeds Python's global generator.
    generator_state, modes = random.getstate(), range(circuit.wires)
    try:
        config = pq.Config(cutoff=cutoff, seed_sequence=seed)
        simulator = pq.PureFockSimulator(d=circuit.wires, config=config)
        program = piquasso_program(circuit, np.empty(0), np.empty(0))
        if circuit.readout == "p":
            # A quarter turn takes p to x.
            program.instructions.extend(pq.Phaseshifter(-np.pi / 2).on_modes(m) for m in modes)
        state = simulator.execute(program).state
        norm = float(state.norm)
        if not shots:
            return np.array([*map(state.mean_position, modes), norm])
        state.normalize()
        homodyne = pq.Program(instructions=[pq.HomodyneMeasurement().on_modes(*modes)])
        samples = simulator.execute(homodyne, shots=shots, initial_state=state).samples
        return np.array([*norm * np.mean(samples, axis=0), norm])
    finally:
        random.setstate(generator_state)


def _run_on_pennylane(circuit: Circuit, weights: np.ndarray, inputs: np.ndarray) -> np.ndarray:
    import pennylane as qml

    operations = pennylane_operations(circuit, weights, inputs)
    tape = qml.tape.QuantumScript(operations, pennylane_readouts(circuit))
    (readouts,) = qml.execute([tape], qml.device("default.qubit", wires=circuit.wires))
    return np.reshape(readouts, circuit.num_readouts)
