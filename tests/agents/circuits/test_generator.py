"""Basis probabilities, the controlled gates, and the circuit that generates weights."""

import numpy as np
import pennylane as qml
import pytest
from keras import ops

from qrltui.agents import engine
from qrltui.agents.circuits.circuit import Circuit
from qrltui.agents.circuits.custom import parse_gates
from qrltui.agents.circuits.reference import pennylane_operations
from qrltui.agents.circuits.ring import RingSimulator
from qrltui.agents.circuits.simulators import qubit_simulator
from qrltui.agents.circuits.statevector import StateVectorSimulator
from qrltui.agents.circuits.templates import generator_circuit
from qrltui.drawing.circuit import circuit_diagram

MIXED = """U3(x0, w0, x1) 0; U3(w1, x2, 0.4) 1; Hadamard 2; CRX(-2*w2) 2 0; CU3(w3, w4, w5) 0 2
    CU3(0.3, 0.5*w0, 1.1) 2 1; CRX(0.7) 0 1; U3(w6, w1, w2) 0; Hadamard 1; Hadamard 2"""


def on_pennylane(circuit, weights, inputs):
    tape = qml.tape.QuantumScript(
        pennylane_operations(circuit, weights, inputs), [qml.probs(range(circuit.wires))]
    )
    return qml.device("default.qubit").execute(tape)


@pytest.mark.parametrize(
    ("circuit", "kind", "dtype"),
    [
        (parse_gates(MIXED, 3, "z"), StateVectorSimulator, "float64"),
        (Circuit(5, generator_circuit(5, 1).gates[:-1], "z"), StateVectorSimulator, "float64"),
        (generator_circuit(2, 2), RingSimulator, "float64"),
        (generator_circuit(5, 2), RingSimulator, "float32"),
    ],
)
def test_probabilities_and_their_gradient_match_pennylane(circuit, kind, dtype):
    rng, simulator = np.random.default_rng(0), qubit_simulator(circuit, dtype)
    assert type(simulator) is kind
    weights, direction = rng.normal(0, 2, (2, 2, circuit.num_weights))
    inputs, worth = rng.normal(size=(2, circuit.num_inputs, 1)), rng.normal(size=2**circuit.wires)

    def score(point):
        found = simulator.probabilities(simulator.prepare(point[0]), point[1])
        return ops.sum(found * worth[:, None].astype(dtype)), found

    run = engine.compiled(lambda point: engine.gradient(score, point))
    (slopes, _), found = engine.to_numpy(run((weights.astype(dtype), inputs.astype(dtype))))
    tolerance = 1e-7 if dtype == "float64" else 1e-4
    for seed in range(2):
        down, here, up = (
            on_pennylane(circuit, weights[seed] + step * direction[seed], inputs[seed, :, 0])
            for step in (-1e-6, 0, 1e-6)
        )
        assert found[seed, :, 0] == pytest.approx(here, abs=tolerance)
        expected = worth @ (up - down) / 2e-6
        assert slopes[seed] @ direction[seed] == pytest.approx(expected, abs=tolerance)


def test_the_generator_has_the_published_sizes():
    assert [generator_circuit(*size).num_weights for size in ((10, 5), (13, 13))] == [300, 1014]


def test_the_generator_is_drawn_with_its_controls():
    lines = circuit_diagram(generator_circuit(3, 1), 80).plain.split("\n")
    assert [line.rstrip() for line in lines] == [
        "0 ─U3─╭●──────╭U3─┤⟨Z⟩",
        "1 ─U3─╰U3─╭●──│───┤⟨Z⟩",
        "2 ─U3─────╰U3─╰●──┤⟨Z⟩",
    ]
