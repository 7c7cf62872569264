"""Memory cells, teams, generated weights, Born heads and searches, against PennyLane and NumPy."""

import numpy as np
import pennylane as qml
import pytest
from keras import ops
from scipy.special import expit, softmax

from qrltui.agents import engine
from qrltui.agents.actions import Joint
from qrltui.agents.batches import make_batches
from qrltui.agents.blueprint import Blueprint
from qrltui.agents.circuits.reference import reference_readouts
from qrltui.agents.initial import initial_weights
from qrltui.agents.learners.learner import learner_class
from qrltui.agents.model import Model
from qrltui.agents.normalizer import identity
from qrltui.agents.randomness import Draws
from qrltui.agents.rollout import begin, by_seed, collect
from qrltui.agents.search import sampling
from qrltui.config import parse_assignments
from qrltui.envs.steppers import make_stepper
from qrltui.plan import make_plan
from qrltui.sources import combine

engine.allow_dtype("float64")
SEEN = np.array([[0.7, -1.3, -0.12, 0.9], [-0.2, 0.4, 1.1, 0.3]])
KEYS = np.uint32([0])
LSTM = "paper/chen-qlstm", "env.id=CartPole-v1 autoencoder.latent=4"


def planned(preset, assignments=""):
    return make_plan(combine(preset, parse_assignments(assignments.split())))


class Case:
    """One seed in float64, with weights far from their tidy first values."""

    def __init__(self, preset, assignments=""):
        self.plan = planned(preset, assignments)
        self.blueprint = blueprint = self.plan.blueprint
        self.model, self.normalizer = Model(blueprint, "float64", 0), identity(self.plan.task, 1)
        flat = initial_weights(blueprint, [0])
        is_free = ~blueprint.in_groups("layouts")
        self.flat = flat + is_free * np.random.default_rng(0).normal(0, 0.5, flat.shape)
        self.named = {name: own[0] for name, own in blueprint.name_weights(self.flat).items()}

    def weights(self, flat):
        return self.model.prepare_critic(
            self.model.prepare(self.model.unpack(flat, self.normalizer))
        )

    def decisions(self, observations):
        """Of one episode's steps in turn."""
        act = engine.compiled(lambda flat, inputs: self.model.act(self.weights(flat), inputs))
        memory = np.zeros(self.blueprint.memory_size)
        for seen in observations:
            decision = act(self.flat, np.concatenate([seen, memory])[None, :, None])
            decision = engine.map_tree(lambda leaf: np.asarray(leaf)[0, :, 0], decision)
            memory = np.array(decision.memory)
            yield decision

    def dense(self, name, values):
        return values @ self.named[f"{name}/kernel"] + self.named[f"{name}/bias"]


def z_readouts(gates, wires):
    @qml.qnode(qml.device("default.qubit", wires=wires))
    def circuit():
        gates()
        return [qml.expval(qml.Z(wire)) for wire in range(wires)]

    return np.array(circuit())


@pytest.mark.parametrize(
    ("preset", "assignments", "count"),
    [
        ("paper/chen-qlstm", "", 146),
        ("paper/chen-qlstm", "circuit.layers=2", 266),
        (*LSTM, 150),
        (LSTM[0], f"{LSTM[1]} circuit.layers=2", 270),
        (LSTM[0], f"{LSTM[1]} circuit.backend=classical autoencoder.latent=8 memory.size=8", 634),
        (
            LSTM[0],
            f"{LSTM[1]} circuit.backend=classical autoencoder.latent=16 memory.size=16",
            2290,
        ),
        ("paper/chen-reservoir", "circuit.layers=2", 632 + 120 * 2),
        ("paper/chen-fastweights", "", 2530),
        ("paper/chen-fastweights", "circuit.layers=4", 2512 + 9 * 4),
        ("paper/ding-genome", "", 54),
        ("paper/ding-genome", "circuit.genome=132-132-132-132-132-0", 94),
        ("paper/liu-cartpole", "", 651),
        ("paper/liu-minigrid", "", 2529),
    ],
)
def test_published_parameter_counts(preset, assignments, count):
    assert sum(planned(preset, assignments).blueprint.parameters.values()) == count


def test_published_sizes_of_parts():
    counts = planned("paper/chen-diffqas").blueprint.parameters
    assert counts["circuit"] + counts["structure"] == 612
    cartpole, minigrid = planned("paper/liu-cartpole"), planned("paper/liu-minigrid")
    assert (cartpole.blueprint.policy.num_parameters, cartpole.blueprint.circuit.wires) == (898, 10)
    moving = minigrid.task.model_copy(update={"action_names": ("left", "right", "forward")})
    theirs = Blueprint(minigrid.config, moving)
    assert (theirs.policy.num_parameters, theirs.circuit.wires) == (4835, 13)
    assert planned("paper/chen-fastweights").blueprint.cell.carried == 16


@pytest.mark.tensorflow
def test_the_quantum_lstm_steps_as_in_pennylane():
    case = Case(*LSTM)

    def vqc(number, values):
        def gates():
            for wire, value in enumerate(values):
                qml.Hadamard(wire)
                qml.RY(np.arctan(value), wire)
                qml.RZ(np.arctan(value**2), wire)
            for reach, wire in np.ndindex(2, 8):
                qml.CNOT([wire, (wire + reach + 1) % 8])
            for wire, angles in enumerate(case.named["circuit"][number].reshape(8, 3)):
                qml.Rot(*angles, wire)

        return z_readouts(gates, 8)

    h, c = np.zeros(4), np.zeros(8)
    for seen, decision in zip(SEEN, case.decisions(SEEN), strict=True):
        v = np.concatenate([case.dense("encoder/observation/0", seen), h])
        c = expit(vqc(0, v)) * c + expit(vqc(1, v)) * np.tanh(vqc(2, v))
        h = vqc(4, expit(vqc(3, v)) * np.tanh(c))[:4]
        np.testing.assert_allclose(decision.memory, [*h, *c, 1], atol=1e-10)
        np.testing.assert_allclose(decision.logits, case.dense("head/0", h), atol=1e-10)


def test_fast_weights_step_as_in_pennylane():
    case = Case("paper/chen-fastweights", "env.id=CartPole-v1 autoencoder.latent=8")
    angles = np.zeros((2, 8))
    for seen, decision in zip(SEEN, case.decisions(SEEN), strict=True):
        z = case.dense("memory/slow/0", seen)
        angles += np.outer(case.dense("memory/rows/0", z), case.dense("memory/columns/0", z))

        def gates(inputs=case.dense("encoder/observation/0", seen), angles=angles):  # noqa: B008
            for wire, value in enumerate(inputs):
                qml.Hadamard(wire)
                qml.RY(value, wire)
            for layer in angles:
                for wire in (0, 2, 4, 6, 1, 3, 5):
                    qml.CNOT([wire, wire + 1])
                for wire, angle in enumerate(layer):
                    qml.RY(angle, wire)

        expected = case.dense("head/0", z_readouts(gates, 8))
        np.testing.assert_allclose(decision.logits, expected, atol=1e-10)


@pytest.mark.tensorflow
def test_the_classical_lstm_steps_as_in_keras():
    import keras

    case = Case(LSTM[0], f"{LSTM[1]} circuit.backend=classical memory.size=3")
    cell, named = keras.layers.LSTMCell(3, dtype="float64"), case.named
    cell.build((1, 4))
    bias = named["memory/input/0/bias"] + named["memory/recurrent/0/bias"]
    theirs = np.arange(12).reshape(4, 3)[[1, 0, 2, 3]].ravel()
    ours = (named["memory/input/0/kernel"], named["memory/recurrent/0/kernel"], bias)
    cell.set_weights([own[..., theirs] for own in ours])
    state = [np.zeros((1, 3))] * 2
    for seen, decision in zip(SEEN, case.decisions(SEEN), strict=True):
        state = cell(case.dense("encoder/observation/0", seen)[None], state)[1]
        np.testing.assert_allclose(decision.memory[:-1], np.ravel(state), atol=1e-10)


@pytest.mark.tensorflow
def test_a_window_replays_a_rollout_and_its_gradient_goes_back_through_time():
    words = "env.max_steps=3 memory.type=lstm memory.size=1 autoencoder.latent=1 circuit.layers=1"
    case = Case(None, words)
    stepper = make_stepper(case.plan.config.env, case.plan.task, "float64")

    @engine.compiled
    def play(flat, keys):
        draws, weights = Draws(keys, keys, "float64"), case.weights(flat)
        first = begin(stepper, draws, 2, case.blueprint.memory_size)
        noise = ops.zeros((8, 1, 2, 2), "float64")
        return collect(
            stepper, case.plan.task, lambda s: case.model.act(weights, s), first, draws, noise
        )[1]

    steps = engine.to_numpy(play(case.flat, KEYS))
    is_first = (steps.episode_length == 1)[:, 0]
    memory = steps.state[:, 0, 4:].swapaxes(1, 2)
    assert not memory[is_first].any() and memory[~is_first].all()
    states = np.asarray(by_seed(steps.state, in_sequence=True))
    slopes = np.random.default_rng(1).normal(size=(1, 2, 16))

    @engine.compiled
    def replay(flat, states):
        def loss(at):
            logits = case.model.act(case.weights(at[0]), at[1], window=4).logits
            return ops.sum(logits * slopes), logits

        return engine.gradient(loss, (flat, states))

    (gradient, of_states), logits = engine.to_numpy(replay(case.flat, states))
    np.testing.assert_allclose(logits, by_seed(steps.decision.logits, True), atol=1e-10)
    # Only a window's first step, or an episode's, reads the memory that was stored with it.
    is_read = (np.arange(16) % 4 == 0) | is_first.T.ravel()
    np.testing.assert_array_equal(of_states[0, 4:-1].any(axis=0), is_read)
    step = 1e-6 * np.random.default_rng(2).normal(size=case.flat.shape)
    above, below = (np.asarray(replay(case.flat + sign * step, states)[1]) for sign in (1, -1))
    assert np.sum((above - below) * slopes) / 2 == pytest.approx(np.sum(gradient * step), rel=1e-6)


@pytest.mark.tensorflow
def test_each_actor_has_its_own_circuit_and_the_critic_sees_them_all():
    case = Case(
        "offloading-multiagent", "env.normalize=false circuit.head=direct circuit.input_scale=1"
    )
    seen = np.random.default_rng(0).random((4, 4))

    def body(layers, angles):
        def gates():
            for axis, values in zip((qml.RY, qml.RZ, qml.RX, qml.RY), layers, strict=False):
                for wire, value in enumerate(values):
                    axis(value, wire)
            qml.StronglyEntanglingLayers(angles.reshape(1, 4, 3), range(4))

        return z_readouts(gates, 4)

    @engine.compiled
    def forward(flat, inputs):
        weights = case.weights(flat)
        return case.model.act(weights, inputs).logits, case.model.value(weights, inputs)[0]

    logits, value = engine.to_numpy(forward(case.flat, seen.reshape(1, 16, 1)))
    named = case.named
    own = [named["output_scale"][i] * body(seen[i : i + 1], named["circuit"][i]) for i in range(4)]
    np.testing.assert_allclose(logits.reshape(4, 4), own, atol=1e-10)
    total = named["critic/output_scale"] * body(seen, named["critic/circuit"]).sum()
    np.testing.assert_allclose(value.ravel(), total, atol=1e-10)


def test_a_teams_log_probability_is_the_sum_of_its_actors():
    logits = np.random.default_rng(0).normal(size=(2, 6, 5))
    team, chances = Joint(6, 2), softmax(logits.reshape(2, 2, 3, 5), axis=2)
    action = team.choose(np, logits, 0)
    np.testing.assert_array_equal(action, chances.argmax(axis=2))
    found = team.log_probability(logits, action.astype(float))
    np.testing.assert_allclose(found, np.log(chances.max(axis=2)).sum(axis=1))
    np.testing.assert_allclose(team.entropy(logits), -(chances * np.log(chances)).sum(axis=(1, 2)))


@pytest.mark.tensorflow
def test_a_circuit_generates_a_policy_as_in_pennylane():
    case = Case("paper/liu-cartpole", "circuit.hidden=3 circuit.layers=2 circuit.mapping=4")

    @qml.qnode(qml.device("default.qubit", wires=5))
    def probabilities():
        for alone, controlled in case.named["circuit"].reshape(2, 2, 5, 3):
            for wire in range(5):
                qml.U3(*alone[wire], wire)
            for wire in range(5):
                qml.ctrl(qml.U3(*controlled[wire], (wire + 1) % 5), wire)
        return qml.probs()

    u = np.tanh(0.1 * 2**4 * probabilities()[:23])
    bits = [[2 * int(bit) - 1 for bit in f"{index:05b}"] for index in range(23)]
    made = case.dense("mapping/1", case.dense("mapping/0", np.c_[bits, u - u.mean()]))[:, 0]
    first, bias, second, last = np.split(made - made.mean(), [12, 15, 21])
    expected = np.maximum(SEEN[0] @ first.reshape(4, 3) + bias, 0) @ second.reshape(3, 2) + last
    np.testing.assert_allclose(next(case.decisions(SEEN)).logits, expected, atol=1e-10)


@pytest.mark.tensorflow
@pytest.mark.parametrize("rule", ["contiguous", "parity"])
def test_a_born_policy_adds_up_basis_probabilities(rule):
    words = "env.id=qrltui/Radio-v0 autoencoder.type=linear autoencoder.latent=3 circuit.layers=1"
    case = Case(None, f"{words} circuit.head={rule}")
    decision = next(case.decisions(np.eye(case.plan.task.observation_size)))

    @qml.qnode(qml.device("default.qubit", wires=3))
    def probabilities():
        qml.AngleEmbedding(decision.latent, range(3), "Y")
        qml.StronglyEntanglingLayers(case.named["circuit"].reshape(1, 3, 3), range(3))
        return qml.probs()

    expected = np.zeros((2, 2))
    for (a, b, c), chance in zip(np.ndindex(2, 2, 2), probabilities(), strict=True):
        expected[(a, b) if rule == "contiguous" else (a ^ b ^ c, a ^ b)] += chance
    np.testing.assert_allclose(softmax(decision.logits), expected.ravel(), atol=1e-6)


@pytest.mark.tensorflow
def test_a_weighted_sum_is_that_of_its_candidates():
    case = Case("minigrid-diffqas", "env.id=CartPole-v1 autoencoder.latent=2")
    decision, space = next(case.decisions(SEEN)), case.blueprint.structure.space
    each = [
        reference_readouts(space.circuit([number]), angles, decision.latent, 0)[0]
        for number, angles in enumerate(case.named["circuit"])
    ]
    np.testing.assert_allclose(decision.readouts, case.named["structure"][0] @ each, atol=1e-10)


@pytest.mark.tensorflow
def test_sampled_layouts_move_their_logits_by_their_losses():
    words = "learner.type=dqn search.type=sampled search.layouts=3 search.slots=2 circuit.layers=1"
    case = Case(
        None, f"{words} autoencoder.type=none env.normalize=false circuit.output_scale=false"
    )
    learner = learner_class(case.blueprint)(case.model, make_batches(2, None))
    numbers = {key: np.full((1, 1), x) for key, x in case.plan.config.per_seed_numbers().items()}
    samples = {"state": SEEN.T[None], "action": np.array([[0.0, 1.0]])}
    samples |= {"target": np.array([[0.5, -1.0]]), "share": np.full((1, 2), 0.5)}

    @engine.compiled
    def gradient(flat, samples, keys):
        return learner.gradient(
            flat, case.normalizer, samples, numbers, Draws(keys, keys, "float64")
        )

    found, metrics = engine.to_numpy(gradient(case.flat, samples, KEYS))
    space, layouts = case.blueprint.structure.space, case.named["layouts"].astype(int)

    def loss(layout):
        circuit = space.circuit(layout.tolist())
        first, second = (reference_readouts(circuit, case.named["circuit"], x, 0)[0] for x in SEEN)
        return ((first[0] - 0.5) ** 2 + (second[1] + 1) ** 2) / 2

    losses, chances = np.array(list(map(loss, layouts))), softmax(case.named["structure"], axis=1)
    others = (losses.sum() - losses) / 2
    picks = np.eye(chances.shape[1])[layouts]
    expected = np.mean((losses - others)[:, None, None] * (picks - chances), axis=0)
    assert metrics["q_loss"] == pytest.approx(losses.mean())
    np.testing.assert_allclose(
        case.blueprint.name_weights(found)["structure"][0], expected, atol=1e-10
    )


@pytest.mark.tensorflow
def test_operations_are_dropped_until_two_remain_and_are_then_never_drawn():
    case = Case(None, "search.type=sampled search.layouts=64")
    redraw = engine.compiled(
        lambda flat, at: sampling.with_new_layouts(case.model, flat, Draws(KEYS, at, "float64"))
    )
    ranks = (-case.named["structure"]).argsort().argsort()
    for update, left in ((0, ranks.shape[1]), (case.plan.config.search_updates - 1, 2)):
        named = case.blueprint.name_weights(np.asarray(redraw(case.flat, np.int32([update]))))
        np.testing.assert_array_equal(named["structure"][0] > sampling.DROPPED, ranks < left)
        drawn = np.take_along_axis(ranks, named["layouts"][0].astype(int).T, axis=1)
        assert drawn.max() == left - 1
