"""Circuits on PennyLane and Piquasso, against our own simulators and their backpropagation."""

import numpy as np
import pytest
from keras import ops

from qrltui.agents import engine
from qrltui.agents.circuits.custom import parse_gates
from qrltui.agents.circuits.fock import FockSimulator
from qrltui.agents.circuits.statevector import StateVectorSimulator
from qrltui.agents.circuits.templates import qubit_policy, qumode_policy
from qrltui.agents.devices.link import link_of
from qrltui.agents.devices.simulator import DeviceSimulator
from qrltui.agents.model import Model
from qrltui.agents.start import cold_start
from qrltui.config import validate
from qrltui.envs.steppers import make_stepper
from qrltui.plan import make_plan

# Every kind of angle: shared, with a factor, an input used twice, and under a control.
GATES = """
Hadamard 0; RX(x1) 1; Rot(w0, x0, w1) 0; CRX(w2) 0 1; U3(x0, -2*w0, w3) 1
CU3(w4, w5, 0.5*w2) 1 0; CNOT 0 1; RY(w1) 0
"""


def on_device(circuit, name, shots=0, cutoff=0):
    config = validate({"simulator.name": name, "noise.shots": shots})
    link_of(config).open(circuit.wires)
    return DeviceSimulator(circuit, config, "float64", cutoff), link_of(config)


def slopes(simulator, weights, inputs, pull):
    def score(at):
        readouts, norm = simulator.run(simulator.prepare(at[0]), at[1])
        return ops.sum((readouts + norm[:, None]) * pull), readouts

    found = engine.compiled(lambda at: engine.gradient(score, at))((weights, inputs))
    (of_weights, of_inputs), readouts = engine.to_numpy(found)
    return np.concatenate([of_weights.ravel(), of_inputs.ravel(), readouts.ravel()])


def point(circuit, batch, spread):
    generator = np.random.default_rng(0)
    shapes = (2, circuit.num_weights), (2, circuit.num_inputs, batch), (2, circuit.wires, batch)
    return [spread * generator.normal(size=shape) for shape in shapes]


@pytest.mark.tensorflow
def test_parameter_shift_equals_backpropagation_and_wastes_nothing():
    circuit = parse_gates(GATES, 2, "z")
    weights, inputs, pull = point(circuit, 4, 1.0)
    inputs[..., 2], pull[..., 3] = inputs[..., 0], 0
    simulator, link = on_device(circuit, "pennylane:lightning.qubit")
    expected = slopes(StateVectorSimulator(circuit, "float64"), weights, inputs, pull)
    assert slopes(simulator, weights, inputs, pull) == pytest.approx(expected, abs=1e-9)
    # For each seed: 3 distinct samples, 2 with a slope; 12 uses, 2 of them with four terms.
    assert link.executions == 2 * (3 + 2 * (2 * 12 + 2 * 2))


@pytest.mark.tensorflow
def test_finite_differences_on_piquasso_follow_readouts_and_norm():
    circuit = qumode_policy(1, 1)
    given = point(circuit, 1, 0.4)
    expected = slopes(FockSimulator(circuit, 4, "float64"), *given)
    found = slopes(on_device(circuit, "piquasso", cutoff=4)[0], *given)
    assert found == pytest.approx(expected, abs=1e-6)


def test_the_gradient_reaches_the_encoder_through_embedded_amplitudes():
    choices = {"autoencoder.latent": 3, "circuit.encoding": "amplitude", "circuit.layers": 1}
    observations = np.random.default_rng(0).normal(size=(1, 4, 3))

    def gradient(plan):
        engine.allow_dtype("float64")
        stepper = make_stepper(plan.config.env, plan.task, "float64")
        start, model = (
            cold_start(plan.blueprint, stepper, [0], "float64"),
            Model(plan.blueprint, "float64", 0),
        )

        def score(flat):
            weights = model.prepare(model.unpack(flat, start.normalizer))
            return ops.sum(model.act(weights, observations).logits[:, 0]), ()

        return np.asarray(engine.compiled(lambda at: engine.gradient(score, at)[0])(start.weights))

    plan = make_plan(choices | {"simulator.name": "pennylane:default.qubit"})
    link_of(plan.config).open(2)
    expected = gradient(make_plan(choices))
    assert np.abs(expected[0, plan.blueprint.in_groups("encoder")]).max() > 1e-3
    assert gradient(plan) == pytest.approx(expected, abs=1e-9)


def test_shots_are_real_and_follow_from_the_seed():
    circuit, angles = qubit_policy(["RY"], 1), np.tile([1.0, 0, 0, 0], (400, 1))

    def means():
        link = on_device(circuit, "pennylane:default.qubit", shots=50)[1]
        link.shares_results = False
        return link.readouts(circuit, angles, 0)[:, 0]

    found = means()
    assert found.mean() == pytest.approx(np.cos(1), abs=0.03)
    assert found.var() == pytest.approx(np.sin(1) ** 2 / 50, rel=0.3)
    assert (found == means()).all()


def test_homodyne_means_tend_to_the_exact_readouts():
    circuit = qumode_policy(2, 1, squeezing=0.2)
    angles = np.full((1, sum(len(gate.angles) for gate in circuit.gates)), 0.3)
    exact, sampled = (
        on_device(circuit, "piquasso", shots)[1].readouts(circuit, angles, 6) for shots in (0, 1000)
    )
    assert np.abs(exact[0, :2]).max() > 0.4
    assert sampled == pytest.approx(exact, abs=0.15) and (sampled != exact).any()
