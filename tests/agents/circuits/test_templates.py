"""The gate lists against the libraries' own layers."""

import random

import numpy as np
import pennylane as qml
import piquasso as pq
import pytest

from qrltui.agents.circuits.reference import reference_readouts
from qrltui.agents.circuits.templates import qubit_policy, qumode_policy


@pytest.mark.parametrize("wires", [1, 2, 4])
@pytest.mark.parametrize("form", ["text", "runs"])
def test_qubit_policy_is_strongly_entangling_layers(wires, form):
    rng = np.random.default_rng(0)
    weights, inputs = rng.normal(size=(4, wires, 3)), rng.normal(size=wires)

    @qml.qnode(qml.device("default.qubit"))
    def expected():
        # One call for all layers varies the range; a call for each layer keeps it at 1.
        for layers in [weights] if form == "text" else weights[:, None]:
            qml.AngleEmbedding(inputs, range(wires), rotation="Y" if form == "text" else "X")
            qml.StronglyEntanglingLayers(layers, range(wires))
        return [qml.expval(qml.Z(wire)) for wire in range(wires)]

    if form == "text":
        circuit = qubit_policy(["RY"] * wires, 4, reupload=False)
    else:
        circuit = qubit_policy(["RX"] * wires, 4, varying_range=False)
    readouts, _ = reference_readouts(circuit, weights.ravel(), inputs, 0)
    np.testing.assert_allclose(readouts, expected(), atol=1e-12)


@pytest.mark.parametrize("modes", [1, 2, 3, 4])
@pytest.mark.parametrize(("quadrature", "phase"), [("p", np.pi / 2), ("x", 0.0)])
@pytest.mark.parametrize("own_inputs", [False, True])
def test_qumode_policy_is_cvqnn_layers(modes, quadrature, phase, own_inputs):
    rng = np.random.default_rng(0)
    weights = rng.normal(0, 0.2, pq.cvqnn.generate_random_cvqnn_weights(2, modes).shape)
    inputs = rng.normal(0, 0.3, (2, modes))
    with pq.Program() as program:
        pq.Q() | pq.Vacuum()
        for number, layer in enumerate(weights):
            for mode in range(modes):
                if number == 0:
                    pq.Q(mode) | pq.Squeezing(0.5, np.pi / 2)
                pq.Q(mode) | pq.Displacement(inputs[number * own_inputs, mode], phase)
            pq.Q() | pq.cvqnn.create_layers(layer[None])
    state = pq.PureFockSimulator(d=modes, config=pq.Config(cutoff=5)).execute(program).state

    circuit = qumode_policy(modes, 2, quadrature=quadrature, own_inputs=own_inputs)
    readouts, norm = reference_readouts(circuit, weights.ravel(), inputs.ravel(), 5)
    assert circuit.num_weights == weights.size
    assert norm == pytest.approx(state.norm, abs=1e-12)
    for mode, readout in enumerate(readouts):
        # With ħ = 2, ⟨x⟩ + i⟨p⟩ = 2⟨a⟩.
        lowering = np.diag(np.sqrt(np.arange(1, 5)), 1)
        mean = 2 * np.trace(state.reduced((mode,)).density_matrix @ lowering)
        assert readout == pytest.approx(mean.imag if quadrature == "p" else mean.real, abs=1e-12)


def test_the_reference_leaves_the_global_generator_alone():
    circuit, before = qumode_policy(1, 1), random.getstate()
    reference_readouts(circuit, np.zeros(circuit.num_weights), np.zeros(1), 4)
    assert random.getstate() == before
