"""Every learner through the Python interface: known values, resuming, and the menus."""

import shutil
import sys
from pathlib import Path

import gymnasium
import numpy as np
import pytest

import qrltui
from qrltui.config import parse_assignments
from qrltui.plan import essential_choices, make_plan
from qrltui.sources import combine
from qrltui.store.files import load_arrays, save_arrays, under
from qrltui.store.recordings import load_episodes, load_views

EXAMPLES = Path(__file__).parents[2] / "examples"
SMALL = {
    "ppo": "learner.num_envs=4 learner.rollout_steps=8",
    "dqn": "learner.minibatch=16 dqn.gradient_steps=4 dqn.replay=200 dqn.learning_starts=64 "
    "dqn.target_steps=64 dqn.epsilon_end=0.5 dqn.epsilon_steps=500",
    "reinforce": "learner.num_envs=16",
    "a2c": "learner.num_envs=4 learner.rollout_steps=8",
    "a3c": "learner.workers=2 learner.num_envs=2 learner.rollout_steps=8",
    "evolution": "evolution.population=8 evolution.parents=2 learner.num_envs=2",
}

TEAM = "env.id=qrltui/Offloading-v0 env.agents=2 circuit.backend=classical"
FAST_WEIGHTS = "autoencoder.type=linear autoencoder.latent=2 memory.type=fastweights"


class TwoSteps(gymnasium.Env):
    """Action 1 and then action 0 each pay 1. At γ = 0.5 the states are worth 1.5 and 1."""

    observation_space = gymnasium.spaces.Discrete(2)
    action_space = gymnasium.spaces.Discrete(2)

    def reset(self, *, seed=None, options=None):
        self.state = 0
        return 0, {}

    def step(self, action):
        was, self.state = self.state, 1
        return 1, float(action != was), was == 1, False, {}


class Aim(gymnasium.Env):
    """One step, which pays most for the action (3, −0.5)."""

    observation_space = gymnasium.spaces.Discrete(2)
    action_space = gymnasium.spaces.Box(np.float32([0, -1]), np.float32([4, 1]))

    def reset(self, *, seed=None, options=None):
        return 0, {}

    def step(self, action):
        assert self.action_space.contains(action)
        return 1, -float(np.abs(action - [3, -0.5]).sum()), True, False, {}


gymnasium.register("test/TwoSteps-v0", TwoSteps, max_episode_steps=2)
gymnasium.register("test/Aim-v0", Aim, max_episode_steps=1)


def settings(learner, assignments):
    words = f"learner.type={learner} circuit.layers=1 {SMALL[learner]} {assignments}"
    return parse_assignments(words.split())


# A network compiles sooner than a circuit, and the learners do not know which they have.
QUICK = "circuit.backend=classical circuit.hidden=8 circuit.initial_scale=1 autoencoder.type=none "
QUICK += "learner.learning_rate=0.03 learner.decay_steps=2000 learner.reward_scale=1"


@pytest.mark.tensorflow
@pytest.mark.parametrize(
    ("learner", "assignments"),
    [
        ("dqn", ""),
        ("reinforce", ""),
        ("a2c", ""),
        ("a3c", "learner.parallel=false"),
        ("a3c", "learner.parallel=true"),
    ],
)
def test_a_probe_gets_its_true_values(runs_dir, learner, assignments):
    words = f"env.id=test/TwoSteps-v0 learner.gamma=0.5 {QUICK} {assignments}"
    words += " critic.learning_rate=0.005 critic.hidden=8" * (learner != "dqn")
    run = qrltui.train(settings(learner, words), steps=3200)
    agent = qrltui.load(run)
    assert [agent.predict(0), agent.predict(1)] == [1, 0]
    if learner == "dqn":
        np.testing.assert_allclose(agent.outputs([0, 1]), [[0.5, 1.5], [1, 0]], atol=0.05)
    elif run.config.has_critic:
        views = load_views(run.views_path)
        true = np.where(views.outputs[0].argmax(axis=1) == 1, 1.5, 1.0)
        np.testing.assert_allclose(views.values[0], true, atol=0.1)
    if learner == "a3c":
        assert run.metrics()["staleness"].max() > 0


def test_memory_works_on_a_host_environment(runs_dir):
    words = f"env.id=Blackjack-v1 memory.type=lstm {QUICK}"
    agent = qrltui.load(qrltui.train(settings("a2c", words), steps=320))
    assert agent.play().observations.shape[1] == agent.plan.task.observation_size
    first = agent.outputs((12, 5, 0))
    agent.predict((20, 1, 1))
    assert not np.allclose(agent.outputs((12, 5, 0)), first)


@pytest.mark.tensorflow
def test_evolution_solves_the_probe(runs_dir):
    words = "env.id=test/TwoSteps-v0 evolution.mutation=0.5 circuit.backend=classical"
    run = qrltui.train(settings("evolution", words), seeds=4, steps=1600)
    assert qrltui.load(run).evaluate(episodes=1)["mean_return"] == 2


@pytest.mark.parametrize("learner", ["ppo", "reinforce", "a3c"])
def test_a_continuous_action_finds_its_mark(runs_dir, learner):
    agent = qrltui.load(qrltui.train(settings(learner, f"env.id=test/Aim-v0 {QUICK}"), steps=3200))
    np.testing.assert_allclose(agent.predict(0), [3, -0.5], atol=0.25)
    assert Aim.action_space.contains(agent.predict(0, sample=True))
    np.testing.assert_allclose(agent.play().actions, [agent.predict(0)], atol=1e-4)


@pytest.mark.parametrize(
    ("learner", "assignments"),
    [
        pytest.param(
            "dqn",
            f"learner.optimizer=amsgrad dqn.schedule=harmonic {TEAM} {FAST_WEIGHTS}",
            marks=pytest.mark.tensorflow,
        ),
        pytest.param(
            "reinforce",
            "env.id=Pendulum-v1 autoencoder.type=variational circuit.backend=qumode",
            marks=pytest.mark.tensorflow,
        ),
        ("a2c", "env.id=MountainCar-v0 circuit.backend=classical critic.type=quantum"),
        ("a3c", "env.id=qrltui/Radio-v0 autoencoder.type=mps circuit.generates=true"),
        ("evolution", "env.id=qrltui/FrozenLake-v0 autoencoder.type=bits circuit.ansatz=chain"),
    ],
)
def test_resuming_gives_the_same_run_as_never_stopping(runs_dir, learner, assignments):
    chosen = settings(learner, f"env.max_steps=10 {assignments}")
    whole = qrltui.train(chosen, seeds=2, steps=1280)
    halves = qrltui.resume(qrltui.train(chosen, seeds=2, steps=640), steps=1280)
    for read in (qrltui.Run.episodes, qrltui.Run.metrics):
        assert all(np.isfinite(column).all() for column in read(whole).values())
        for column in read(whole).keys() - {"seconds"}:
            np.testing.assert_array_equal(read(halves)[column], read(whole)[column])
    saved = [load_arrays(run.checkpoint_path()) for run in (whole, halves)]
    for group in ("weights", "training"):
        np.testing.assert_equal(under(group, saved[0]), under(group, saved[1]))
    recorded = load_episodes(whole.recording_path())[0]
    assert recorded.outputs.shape == (len(recorded.actions), whole.plan.task.num_actions)


@pytest.mark.parametrize("learner", ["dqn", "a3c"])
def test_the_joint_loss_trains_the_autoencoder(runs_dir, learner):
    words = "circuit.backend=classical env.max_steps=20 autoencoder.c_ae=5"
    run = qrltui.train(settings(learner, f"{words} learner.learning_rate=0.02"), steps=12_000)
    losses = run.metrics()["ae_loss"]
    assert losses[-3:].mean() < losses[0] / 3


@pytest.mark.parametrize(
    ("assignments", "key", "reason"),
    [
        ("learner.type=dqn env.id=Pendulum-v1", "learner.type", "continuous"),
        ("learner.type=dqn critic.type=quantum", "critic.type", "no critic"),
        ("learner.type=a2c learner.clip=0.1", "learner.clip", "no use"),
        ("learner.type=evolution autoencoder.c_ae=1", "autoencoder.c_ae", "no use"),
        ("learner.type=evolution evolution.parents=64", "evolution.parents", "children"),
        ("learner.type=evolution autoencoder.type=variational", "autoencoder.type", "gradient"),
        ("learner.type=reinforce env.max_steps=0", "env.max_steps", "whole episodes"),
        ("learner.type=reinforce learner.rollout_steps=64", "learner.rollout_steps", "500"),
        ("learner.type=a3c learner.parallel=true", "learner.parallel", "take turns"),
        ("circuit.backend=qumode circuit.ansatz=reup", "circuit.ansatz", "photonic"),
        ("circuit.backend=qumode circuit.readouts=Z0", "circuit.readouts", "photonic"),
        ("circuit.encoding=amplitude circuit.reupload=true", "circuit.reupload", "first state"),
        ("circuit.encoding=basis autoencoder.type=linear", "circuit.encoding", "gradient"),
        ("circuit.readouts=Z0Z1", "circuit.readouts", "readout of its own"),
        ("circuit.input_map=range", "circuit.input_map", "as they are observed"),
        ("autoencoder.type=bits", "autoencoder.type", "category"),
        ("autoencoder.type=mps autoencoder.mode=hot", "autoencoder.mode", "no decoder"),
    ],
)
def test_a_senseless_combination_is_refused_with_its_reason(assignments, key, reason):
    with pytest.raises(qrltui.InputError, match=reason) as refusal:
        make_plan(combine(None, parse_assignments(assignments.split())))
    assert refusal.value.key == key


@pytest.mark.parametrize("learner", SMALL)
@pytest.mark.parametrize("preset", ["maze-qumode", "cartpole-evolution", "frozenlake-dqn"])
def test_a_preset_takes_any_learner_and_can_be_cloned(preset, learner):
    config = make_plan(combine(preset, {"learner.type": learner})).config
    assert config.learner.type == learner
    assert make_plan(essential_choices(config)).config.as_choices() == config.as_choices()


def test_a_run_keeps_the_gates_of_an_own_circuit_and_needs_no_code(runs_dir, tmp_path, monkeypatch):
    shutil.copy(EXAMPLES / "own_circuit.py", tmp_path)
    monkeypatch.chdir(tmp_path)
    run = qrltui.train(settings("a2c", "circuit.custom=own_circuit:ladder"), steps=64)
    (tmp_path / "own_circuit.py").write_text("raise SystemExit")
    sys.modules.pop("own_circuit", None)
    assert not run.config.circuit.custom
    assert make_plan(essential_choices(run.config)).blueprint.circuit == run.plan.blueprint.circuit
    assert qrltui.resume(run, steps=128).status.steps == 128


def test_an_agent_whose_only_weights_are_the_circuits_learns(runs_dir):
    chosen = {"dqn.learning_starts": 32, "circuit.layers": 1}
    run = qrltui.train("paper/lockwood-cartpole", settings=chosen, seeds=1, steps=200)
    (weights,) = under("weights", load_arrays(run.checkpoint_path())).values()
    assert run.config.circuit.initial_spread == 0 and weights.any()


def test_a_replay_buffer_is_not_read_with_another_layout(runs_dir):
    words = "circuit.backend=classical circuit.hidden=2 env.max_steps=10"
    run = qrltui.train(settings("dqn", words), steps=64)
    saved = load_arrays(run.checkpoint_path())
    with_keys = np.pad(saved["training/memory/replay"], ((0, 0), (0, 0), (0, 2)))
    save_arrays(run.checkpoint_path(), saved | {"training/memory/replay": with_keys})
    with pytest.raises(qrltui.InputError, match="shots"):
        qrltui.resume(run, steps=128)
    assert run.config.run.steps == 64
