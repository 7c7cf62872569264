"""Noisy readouts against PennyLane's default.mixed and Piquasso's mixed-state simulator."""

import math
from dataclasses import replace

import numpy as np
import pennylane as qml
import piquasso as pq
import pytest
from keras import ops

from qrltui.agents import engine
from qrltui.agents.circuits.ansatz import build_ansatz, measuring
from qrltui.agents.circuits.circuit import Circuit, Gate, Input, Weight
from qrltui.agents.circuits.reference import pennylane_operations, piquasso_program
from qrltui.agents.circuits.templates import qumode_policy
from qrltui.agents.noise.homodyne import NoisyQumodes
from qrltui.agents.noise.places import noisy_layers
from qrltui.agents.noise.qubits import NoisyQubits
from qrltui.agents.noise.settings import NoiseSettings

NOISE = NoiseSettings(depolarizing=0.06, damping=0.11, readout=0.04)
CUTOFF = 5
CONTROLLED = (
    Gate("CRX", (2, 0), (Weight(0),)),
    Gate("CU3", (0, 1), (Weight(1), Weight(2), Weight(0, -2.0))),
    Gate("RX", (1,), (Input(0),)),
    Gate("CZ", (1, 2)),
)
EMBEDDED = build_ansatz("chain", ["amplitude"] * 3, 1, False, False, 7)
QUBITS = {
    "layered": measuring(build_ansatz("layered", ["RY", "RX", "atan"], 2, True, True), "X0Z1 Y2"),
    "embedded": replace(EMBEDDED, gates=EMBEDDED.gates + CONTROLLED),
}


def case(circuit):
    """Weights and inputs for two seeds and three samples. The last of each is compared."""
    random = np.random.default_rng(0)
    weights = random.normal(0, 0.3 if circuit.is_photonic else 1, (2, circuit.num_weights))
    inputs = random.normal(0, 0.3, (2, circuit.num_inputs, 3))
    return weights, inputs / np.linalg.norm(inputs, axis=1, keepdims=True)


def expected_and_slope(simulator, weights, inputs, directions):
    """What it expects of the last sample, and the readouts' sum's slope along `directions`."""

    def total(at):
        expected = simulator.expect(simulator.prepare(at[0]), at[1])
        return ops.sum(expected.readouts[-1, :, -1]), expected

    slopes, expected = engine.to_numpy(
        engine.compiled(lambda at: engine.gradient(total, at))((weights, inputs))
    )
    slope = sum(np.sum(own * way) for own, way in zip(slopes, directions, strict=True))
    return engine.map_tree(lambda leaf: leaf[-1, ..., -1], expected), slope


def check(simulator, circuit, reference):
    weights, inputs = case(circuit)
    directions = np.cos(7 * weights), np.cos(7 * inputs) * (not circuit.num_amplitudes)

    def at(step):
        moved = weights + step * directions[0], inputs + step * directions[1]
        return reference(circuit, moved[0][-1], moved[1][-1, :, -1])

    expected, slope = expected_and_slope(simulator, weights, inputs, directions)
    readouts, more = at(0)
    np.testing.assert_allclose(expected.readouts, readouts, atol=1e-9)
    assert slope == pytest.approx((at(1e-7)[0] - readouts).sum() / 1e-7, abs=1e-4)
    return expected, more


def on_default_mixed(circuit, weights, inputs):
    def gates(own):
        return pennylane_operations(replace(circuit, gates=own), weights, inputs)

    (layers, rest), wires, operations = noisy_layers(circuit), range(circuit.wires), []
    for layer in layers:
        operations += gates(layer)
        operations += [qml.DepolarizingChannel(NOISE.depolarizing, wire) for wire in wires]
        operations += [qml.AmplitudeDamping(NOISE.damping, wire) for wire in wires]
    operations += gates(rest) + [qml.BitFlip(NOISE.readout, wire) for wire in wires]
    means = [qml.expval(qml.prod(*map(qml.Z, read))) for read in circuit.readout_wires]
    tape = qml.tape.QuantumScript(operations, [*means, qml.probs(wires)])
    *readouts, chances = qml.execute([tape], qml.device("default.mixed", wires=wires))[0]
    return np.array(readouts), chances


def on_piquasso(circuit, weights, inputs, loss):
    (layers, rest), modes, instructions = noisy_layers(circuit), range(circuit.wires), []
    for layer in [*layers, rest]:
        program = piquasso_program(replace(circuit, gates=layer), weights, inputs)
        instructions += program.instructions[bool(instructions) :]
        if layer is not rest:
            instructions += [pq.Attenuator(math.asin(loss**0.5)).on_modes(m) for m in modes]
    simulator = pq.FockSimulator(d=circuit.wires, config=pq.Config(cutoff=CUTOFF))
    state = simulator.execute(pq.Program(instructions=instructions)).state
    # With a level to spare, p² is right on every state below the cutoff.
    lowering = np.diag(np.sqrt(np.arange(1, CUTOFF + 1)), 1)
    p, one = 1j * (lowering.T - lowering), np.eye(CUTOFF + 1)
    momenta = np.kron(p, one), np.kron(one, p)
    rows = [first * (CUTOFF + 1) + second for first, second in state.fock_probabilities_map]

    def mean(operator):
        return np.trace(state.density_matrix @ operator[np.ix_(rows, rows)]).real

    means, norm = np.array(list(map(mean, momenta))), np.trace(state.density_matrix).real
    products = np.array([[mean(first @ second) for first in momenta] for second in momenta])
    return means, (norm, products / norm - np.outer(means, means) / norm**2)


def test_noise_follows_each_run_of_entanglers():
    layers, rest = noisy_layers(QUBITS["embedded"])
    ends = [[gate.name for gate in layer[-2:]] for layer in layers]
    assert (ends, rest) == ([["CNOT", "CNOT"], ["CRX", "CU3"], ["RX", "CZ"]], ())
    lone = Circuit(1, (Gate("RX", (0,), (Input(0),)),), "z")
    assert noisy_layers(lone) == ([lone.gates], ())
    assert [layer[-1].name for layer in noisy_layers(qumode_policy(2, 3))[0]] == ["Kerr"] * 3


@pytest.mark.tensorflow
@pytest.mark.parametrize("name", QUBITS)
def test_qubits_match_default_mixed(name):
    circuit = QUBITS[name]
    simulator = NoisyQubits(circuit, 3, NOISE, NOISE.levels("float64"), "float64")
    expected, chances = check(simulator, circuit, on_default_mixed)
    if name == "embedded":
        np.testing.assert_allclose(expected.law[::-1], chances, atol=1e-9)


@pytest.mark.tensorflow
@pytest.mark.parametrize("loss", [0.0, 0.2])
def test_qumodes_match_piquasso(loss):
    circuit, noise = qumode_policy(2, 2, squeezing=0.2), NoiseSettings(photon_loss=loss)
    simulator = NoisyQumodes(circuit, 2, noise, noise.levels("float64"), "float64", CUTOFF)
    expected, (norm, covariance) = check(simulator, circuit, lambda *at: on_piquasso(*at, loss))
    factor = expected.law.reshape(2, 2)
    assert expected.kept_norm == pytest.approx(norm)
    np.testing.assert_allclose(factor @ factor.T, covariance, atol=1e-9)
