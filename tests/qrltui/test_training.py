"""Training through the Python interface, in this process."""

import gymnasium
import numpy as np
import pytest

import qrltui
from qrltui.store.files import load_arrays, under
from qrltui.store.recordings import load_episodes, load_views

SMALL = {"learner": {"num_envs": 2, "rollout_steps": 16, "epochs": 2, "minibatch": 12}}
SMALL_MAZE = {"env.layout": "S../#../..T", "env.max_steps": 20, "autoencoder.latent": 4}


class Probe(gymnasium.Env):
    """One step pays for matching the bit that is shown, also as an odd-sized colour picture."""

    observation_space = gymnasium.spaces.Dict(
        bit=gymnasium.spaces.Discrete(2),
        large=gymnasium.spaces.Box(-np.inf, np.inf, (2,)),
        picture=gymnasium.spaces.Box(0, 255, (9, 11, 3), np.uint8),
    )
    action_space = gymnasium.spaces.Discrete(2, start=1)

    def __init__(self, reward=1.0):
        self.reward = reward

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        bit = int(self.np_random.integers(2))
        picture = np.full((9, 11, 3), 200 * bit, np.uint8)
        self.seen = {"bit": bit, "large": self.np_random.normal(500, 100, 2), "picture": picture}
        return self.seen, {}

    def step(self, action):
        return self.seen, self.reward * (action - 1 == self.seen["bit"]), True, False, {}


gymnasium.register("test/Probe-v0", Probe)


@pytest.fixture(scope="module")
def cartpole(tmp_path_factory):
    folder = tmp_path_factory.mktemp("runs")
    return qrltui.train("cartpole-qubit", seeds=3, seed=5, steps=30_000, runs_dir=folder)


def test_cartpole_is_learnt_and_the_agent_plays_gymnasiums_own(cartpole):
    assert cartpole.status.state == "finished"
    result = qrltui.load(cartpole).evaluate(episodes=5)
    best = max(result["seeds"], key=lambda seed: seed["mean_return"])
    assert best["mean_return"] > 400
    agent, env = qrltui.load(cartpole), gymnasium.make("CartPole-v1")
    observation, _ = env.reset(seed=0)
    for _ in range(300):
        observation, _, fell, _, _ = env.step(agent.predict(observation, seed=best["seed"]))
        assert not fell


def test_episode_log(cartpole):
    log, status = cartpole.episodes(), cartpole.status
    assert cartpole.episodes_path.read_text().startswith(
        "seed,episode,step,return,length,seconds\n"
    )
    assert (np.diff(log["step"]) >= 0).all() and (np.diff(log["seconds"]) >= 0).all()
    np.testing.assert_array_equal(log["return"], log["length"])
    for seed in status.seeds:
        own = log["seed"] == seed.seed
        np.testing.assert_array_equal(log["episode"][own], np.arange(seed.episodes))
        under_way = log["step"][own] - np.cumsum(log["length"][own])
        assert under_way.min() >= 0 and under_way.max() < 500 * cartpole.config.learner.num_envs
        assert seed.mean_return == pytest.approx(log["return"][own][-100:].mean())
    assert [seed.seed for seed in status.seeds] == [5, 6, 7]


def test_recordings_are_episodes_of_the_log(cartpole):
    log = cartpole.episodes()
    assert len(cartpole.recordings()) > 5
    for episode in load_episodes(cartpole.recording_path()):
        assert len(episode.actions) in log["length"][log["seed"] == episode.seed]
        pushes = np.diff(episode.observations[:, 1])
        np.testing.assert_array_equal(pushes > 0, episode.actions == 1)


def test_a_replay_shows_the_probabilities_that_predict_gives(cartpole):
    agent = qrltui.load(cartpole, "best")
    episode = agent.play(seed=6)
    odds = agent.outputs(episode.observations[:-1], seed=6)
    np.testing.assert_allclose(odds, episode.outputs, atol=1e-4)
    np.testing.assert_array_equal(episode.actions, episode.outputs.argmax(axis=1))


@pytest.mark.parametrize("observation", [[1, 2, 3], [0, 0, 0, np.nan], "left", {"a": 1}])
def test_predict_refuses_what_is_no_observation(cartpole, observation):
    with pytest.raises(qrltui.InputError, match="observation of Box"):
        qrltui.load(cartpole).predict(observation)


def test_a_seed_trains_alike_alone_and_in_an_ensemble(runs_dir, monkeypatch):
    # Five seeds on two cores: the share that holds seed 4 is filled up with a repeat.
    monkeypatch.setattr("qrltui.worker.training.cores", lambda: 2)
    settings = SMALL | {"run.precision": "float64"}
    alone = qrltui.train(seed=4, steps=1500, settings=settings).episodes()
    among = qrltui.train(seeds=5, steps=1500, settings=settings).episodes()
    np.testing.assert_array_equal(among["return"][among["seed"] == 4], alone["return"])
    assert among["return"][among["seed"] == 0][:10].tolist() != alone["return"][:10].tolist()


@pytest.mark.parametrize(
    "chosen",
    [
        {"circuit.backend": "qumode", "circuit.layers": 1, "learner.decay_steps": 500},
        {"env.id": "qrltui/Maze-v0", "circuit.layers": 1, **SMALL_MAZE},
    ],
)
def test_resuming_gives_the_same_run_as_never_stopping(runs_dir, chosen):
    whole = qrltui.train(SMALL | chosen, seeds=2, steps=1280)
    halves = qrltui.resume(qrltui.train(SMALL | chosen, seeds=2, steps=640), steps=1280)
    for read in (qrltui.Run.episodes, qrltui.Run.metrics):
        for column in read(whole).keys() - {"seconds"}:
            np.testing.assert_array_equal(read(halves)[column], read(whole)[column])
    saved = [load_arrays(run.checkpoint_path()) for run in (whole, halves)]
    for group in ("weights", "training"):
        np.testing.assert_equal(under(group, saved[0]), under(group, saved[1]))
    with pytest.raises(qrltui.InputError, match="--steps 2560"):
        qrltui.resume(halves)


def test_an_episode_budget_ends_training(runs_dir):
    run = qrltui.train(SMALL, backend="classical", seeds=2, settings={"run.episodes": 20})
    assert run.status.state == "finished"
    assert min(seed.episodes for seed in run.status.seeds) in (20, 21, 22)


def test_a_host_environment_of_several_parts_is_learnt_and_resumed(runs_dir):
    settings = SMALL | {"env.id": "test/Probe-v0", "learner.reward_scale": 1}
    run = qrltui.resume(qrltui.train(settings, layers=2, steps=800), steps=1600)
    assert "started over" in run.status.notes[0]
    agent, env = qrltui.load(run), Probe()
    for seed in range(8):
        observation, _ = env.reset(seed=seed)
        assert agent.predict(observation) == observation["bit"] + 1
    assert agent.evaluate(episodes=11)["mean_return"] == 1
    views, large = load_views(run.views_path), run.plan.task.parts[1].span
    assert views.values.mean() == pytest.approx(1, abs=0.2)
    assert views.reconstructions[..., large].mean() == pytest.approx(500, abs=150)
    offset = load_arrays(run.checkpoint_path())["normalizer/offset"]
    np.testing.assert_allclose(offset[0, large], 500, atol=15)


@pytest.mark.parametrize(("reward", "cause"), [(1e38, "no longer finite"), ("x", "ValueError")])
def test_a_failure_is_recorded_with_its_cause(runs_dir, reward, cause):
    settings = SMALL | {"env.id": "test/Probe-v0", "env.kwargs.reward": reward}
    with pytest.raises(qrltui.TrainingError, match=cause):
        qrltui.train(settings, backend="classical", name="a")
    assert qrltui.Run(runs_dir / "a", "a").status.state == "failed"


@pytest.mark.parametrize(
    ("env", "ae", "backend"),
    [
        ("CartPole-v1", "none", "qubit"),
        ("CartPole-v1", "none", "qumode"),
        ("CartPole-v1", "variational", "qumode"),
        ("CartPole-v1", "pca", "qubit"),
        ("qrltui/Maze-v0", "none", "classical"),
        ("qrltui/Maze-v0", "dense", "qumode"),
        pytest.param("qrltui/CuedMaze-v0", "variational", "qubit", marks=pytest.mark.tensorflow),
        ("qrltui/CuedMaze-v0", "pca", "classical"),
        ("FrozenLake-v1", "dense", "qubit"),
        pytest.param("Blackjack-v1", "dense", "qumode", marks=pytest.mark.tensorflow),
    ],
)
def test_menu_combinations_train_and_play(runs_dir, env, ae, backend):
    run = qrltui.train(SMALL, env=env, ae=ae, backend=backend, layers=1, steps=64)
    assert run.status.steps == 64
    assert all(np.isfinite(column).all() for column in run.metrics().values())
    episode = qrltui.load(run).play(sample=True)
    np.testing.assert_allclose(episode.outputs.sum(axis=1), 1, atol=1e-5)
    assert len(episode.frames) == (len(episode.actions) + 1) * (env == "FrozenLake-v1")
