"""Whole models of the field's papers, against PennyLane and NumPy written out by hand."""

from functools import reduce

import numpy as np
import pennylane as qml
import pytest

from qrltui.agents import engine
from qrltui.agents.model import Model
from qrltui.agents.start import cold_start
from qrltui.config import parse_assignments
from qrltui.envs.steppers import make_stepper
from qrltui.plan import make_plan
from qrltui.sources import combine

engine.allow_dtype("float64")
SEEN = np.array([0.7, -1.3, -0.12, 0.9])
DRESSED = "learner.type=a3c autoencoder.type=linear autoencoder.latent=8 circuit.ansatz=atan "
DRESSED += "circuit.layers=2 circuit.readout_map=tanh circuit.head=linear "
DRESSED_CONTROL = f"{DRESSED} circuit.backend=classical circuit.hidden=8 critic.hidden=8,8"
AMPLITUDES = "learner.type=evolution env.normalize=false autoencoder.type=none circuit.layers=4 "
AMPLITUDES += "circuit.ansatz=chain circuit.encoding=amplitude circuit.head=bias "
AMPLITUDES += "circuit.output_scale=false"
MPS = "env.id=MiniGrid-Empty-5x5-v0 autoencoder.type=mps autoencoder.latent=8"


def planned(preset=None, assignments=""):
    choices = parse_assignments(assignments.split())
    return make_plan(combine(preset, choices) if preset else choices)


def run(plan, observation):
    """Random weights by name, the decision that they make, and the critic's value."""
    blueprint, model = plan.blueprint, Model(plan.blueprint, "float64", 0)
    stepper = make_stepper(plan.config.env, plan.task, "float64")
    flat, normalizer = cold_start(blueprint, stepper, [0], "float64")
    flat = flat + np.random.default_rng(0).normal(0, 0.5, flat.shape)

    def forward(flat, seen):
        weights = model.prepare_critic(model.prepare(model.unpack(flat, normalizer)))
        value = model.value(weights, seen)[0] if plan.config.has_critic else seen
        return model.act(weights, seen), value

    results = engine.compiled(forward)(flat, observation[None, :, None])
    named = {name: values[0] for name, values in blueprint.name_weights(flat).items()}
    return named, *engine.map_tree(lambda leaf: np.asarray(leaf)[0, :, 0], results)


def expectations(gates, products, wires=4):
    def circuit():
        gates()
        return [qml.expval(qml.prod(*map(qml.Z, product))) for product in products]

    return np.array(qml.QNode(circuit, qml.device("default.qubit", wires))())


def rot_layers(angles, pairs, wires=4):
    for layer in angles.reshape(-1, wires, 3):
        for pair in pairs:
            qml.CNOT(pair)
        for wire in range(wires):
            qml.Rot(*layer[wire], wire)


CHAIN, EACH = [(0, 1), (1, 2), (2, 3)], [[0], [1], [2], [3]]
RING = [*CHAIN, (3, 0)]


@pytest.mark.parametrize(
    ("preset", "assignments", "policy", "critic"),
    [
        ("paper/chen-frozenlake", "", 28, 0),
        ("paper/chen-radio", "", 28, 0),
        ("paper/skolik-cartpole", "", 62, 0),
        ("paper/skolik-cartpole-classical", "", 182, 0),
        ("paper/skolik-tutorial", "", 94, 0),
        ("paper/lockwood-cartpole", "", 48, 0),
        ("paper/jerbi-cartpole", "", 94, 0),
        ("paper/kolle-pure-a2c", "", 30, 25),
        ("paper/kolle-pure-q2q", "", 24, 24),
        ("paper/kolle-hybrid-a2q", "", 37, 29),
        ("paper/kolle-hybrid-q2c", "", 34, 31),
        (None, AMPLITUDES, 26, 0),
    ],
)
def test_parameter_counts_are_the_published_ones(preset, assignments, policy, critic):
    counts = planned(preset, assignments).blueprint.parameters
    assert (sum(counts.values()) - counts["critic"], counts["critic"]) == (policy, critic)


@pytest.mark.parametrize(
    ("preset", "assignments", "total"),
    [
        (None, f"{DRESSED} critic.type=hybrid", 107 + 96),
        (None, f"{DRESSED} critic.type=hybrid env.id=Acrobot-v1", 148 + 96),
        (None, DRESSED_CONTROL, 107 + 144),
        ("paper/a3c-scripts-minigrid", "", 2440 + 32),
    ],
)
def test_parameter_counts_of_dressed_circuits(preset, assignments, total):
    assert sum(planned(preset, assignments).blueprint.parameters.values()) == total


@pytest.mark.parametrize(
    ("change", "count"),
    [("", 1200), ("autoencoder.bond=4", 4784), ("autoencoder.type=linear", 1184)],
)
def test_parameter_counts_of_minigrids_compressors(change, count):
    assert planned(None, f"{MPS} {change}").blueprint.parameters["encoder"] == count


def test_a_cell_enters_as_bits_and_each_action_has_a_bias():
    named, decision, _ = run(planned("paper/chen-frozenlake"), np.eye(16)[0b1101])

    def gates():
        qml.BasisState(np.array([1, 1, 0, 1]), range(4))
        rot_layers(named["circuit"], CHAIN)

    np.testing.assert_allclose(decision.logits, expectations(gates, EACH) + named["head/bias"])


def test_input_weights_differ_by_layer_and_products_have_weights():
    named, decision, _ = run(planned("paper/skolik-cartpole"), SEEN)

    def gates():
        layers = named["circuit"].reshape(5, 4, 2)
        for scales, angles in zip(named["input_weights"], layers, strict=True):
            for wire in range(4):
                qml.RX(np.tanh(scales[wire] * SEEN[wire]), wire)
                qml.RY(angles[wire, 0], wire)
                qml.RZ(angles[wire, 1], wire)
            for pair in RING:
                qml.CZ(pair)

    readouts = expectations(gates, [[0, 1], [2, 3]])
    np.testing.assert_allclose(decision.logits, named["head/weights"] * (1 + readouts) / 2)


@pytest.mark.parametrize("form", ["pure", "hybrid"])
def test_actor_and_critic_each_have_their_own_circuit(form):
    named, decision, value = run(planned(f"paper/kolle-{form}-q2q"), SEEN)

    def chances(prefix):
        def gates():
            angles = [np.pi * SEEN[0] / 4.8, 2 * np.arctan(SEEN[1])]
            angles += [np.pi * SEEN[2] / np.radians(24), 2 * np.arctan(SEEN[3])]
            qml.AngleEmbedding(angles, range(4), "X")
            rot_layers(named[f"{prefix}circuit"], RING)

        found = (1 + expectations(gates, EACH)) / 2
        if form == "pure":
            return found[:2]
        return found @ named[f"{prefix}head/0/kernel"] + named[f"{prefix}head/0/bias"]

    np.testing.assert_allclose(decision.logits, chances(""), atol=1e-6)
    np.testing.assert_allclose(value, chances("critic/").sum(), atol=1e-6)


@pytest.mark.tensorflow
def test_a_dressed_circuit():
    plan = planned(None, f"{DRESSED} autoencoder.latent=4 env.divide_by=2")
    named, decision, _ = run(plan, SEEN)
    layer = "encoder/observation/0"
    inner = np.tanh(SEEN / 2 @ named[f"{layer}/kernel"] + named[f"{layer}/bias"])

    def gates():
        for wire, value in enumerate(inner):
            qml.Hadamard(wire)
            qml.RY(np.arctan(value), wire)
            qml.RZ(np.arctan(value**2), wire)
        rot_layers(named["circuit"], RING + [(wire, (wire + 2) % 4) for wire in range(4)])

    outer = np.tanh(expectations(gates, EACH)) @ named["head/0/kernel"] + named["head/0/bias"]
    np.testing.assert_allclose(decision.logits, outer)


@pytest.mark.tensorflow
@pytest.mark.parametrize(("seen", "state"), [(SEEN, SEEN), (0 * SEEN, np.eye(4)[0])])
def test_amplitudes_are_normalised_and_zero_is_the_first_state(seen, state):
    plan = planned(None, AMPLITUDES)
    named, decision, _ = run(plan, seen)

    def gates():
        qml.AmplitudeEmbedding(state, range(2), normalize=True)
        rot_layers(named["circuit"], [(0, 1)], 2)

    readouts = expectations(gates, EACH[:2], 2)
    np.testing.assert_allclose(decision.logits, readouts + named["head/bias"])


@pytest.mark.tensorflow
@pytest.mark.parametrize(("env", "before"), [("MiniGrid-Empty-5x5-v0", 74), ("CartPole-v1", 2)])
def test_the_matrix_product_state_is_its_chain_of_products(env, before):
    words = "autoencoder.bond=3 autoencoder.latent_activation=linear circuit.backend=classical"
    plan = planned(None, f"{MPS} {words} env.id={env} env.normalize=false")
    seen = np.random.default_rng(1).random(plan.task.observation_size)
    named, decision, _ = run(plan, seen)
    ends, sites, core = (named[f"encoder/observation/0/{one}"] for one in ("ends", "sites", "core"))
    low, high = ([ends[side, 0], *sites[side], ends[side, 1]] for side in range(2))
    chain = [(1 - v) * a + v * b for v, a, b in zip(seen, low, high, strict=True)]
    expected = [reduce(np.dot, [*chain[:before], middle, *chain[before:]]) for middle in core]
    np.testing.assert_allclose(decision.latent, expected)
