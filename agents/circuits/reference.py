"""Running a gate list on PennyLane or Piquasso, which define what is right."""

import random
from typing import Any

import numpy as np

from .circuit import Angle, Circuit, Gate, Input, Weight


def reference_readouts(
    circuit: Circuit, weights: np.ndarray, inputs: np.ndarray, cutoff: int
) -> tuple[np.ndarray, float]:
    """The readouts and the kept norm, for one sample, in float64."""
    if circuit.is_photonic:
        return _run_on_piquasso(circuit, weights, inputs, cutoff)
    return _run_on_pennylane(circuit, weights, inputs), 1.0


def angle_values(gate: Gate, weights: np.ndarray, inputs: np.ndarray) -> list[float]:
    def value(angle: Angle) -> float:
        if isinstance(angle, Weight):
            return angle.factor * weights[angle.index]
        return inputs[angle.index] if isinstance(angle, Input) else angle

    return [float(value(angle)) for angle in gate.angles]


def pennylane_operations(circuit: Circuit, weights: np.ndarray, inputs: np.ndarray) -> list[Any]:
    import pennylane as qml

    def operation(gate: Gate) -> Any:
        values = angle_values(gate, weights, inputs)
        if gate.name == "AmplitudeEmbedding":
            return qml.AmplitudeEmbedding(values, gate.wires, pad_with=0.0)
        if gate.name == "CU3":
            return qml.ctrl(qml.U3(*values, wires=gate.wires[1]), gate.wires[0])
        return getattr(qml, gate.name)(*values, wires=gate.wires)

    return list(map(operation, circuit.gates))


def piquasso_program(circuit: Circuit, weights: np.ndarray, inputs: np.ndarray) -> Any:
    import piquasso as pq

    gates = [
        getattr(pq, gate.name)(*angle_values(gate, weights, inputs)).on_modes(*gate.wires)
        for gate in circuit.gates
    ]
    return pq.Program(instructions=[pq.Vacuum(), *gates])


def _run_on_pennylane(circuit: Circuit, weights: np.ndarray, inputs: np.ndarray) -> np.ndarray:
    import pennylane as qml

    measurements = [qml.expval(qml.prod(*map(qml.Z, read))) for read in circuit.readout_wires]
    tape = qml.tape.QuantumScript(pennylane_operations(circuit, weights, inputs), measurements)
    (readouts,) = qml.execute([tape], qml.device("default.qubit", wires=circuit.wires))
    return np.reshape(readouts, circuit.num_readouts)


def _run_on_piquasso(
    circuit: Circuit, weights: np.ndarray, inputs: np.ndarray, cutoff: int
) -> tuple[np.ndarray, float]:
    import piquasso as pq

    # Every Config that Piquasso makes reseeds Python's global generator.
    generator_state = random.getstate()
    try:
        simulator = pq.PureFockSimulator(d=circuit.wires, config=pq.Config(cutoff=cutoff))
        program = piquasso_program(circuit, weights, inputs)
        if circuit.readout == "p":
            # A quarter turn takes p to x.
            program.instructions.extend(
                pq.Phaseshifter(-np.pi / 2).on_modes(mode) for mode in range(circuit.wires)
            )
        state = simulator.execute(program).state
        readouts = [state.mean_position(mode) for mode in range(circuit.wires)]
        return np.array(readouts), float(state.norm)
    finally:
        random.setstate(generator_state)
