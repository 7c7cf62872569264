"""Our two teams against plain loops and known values, and other people's through the wrapper."""

import math
import subprocess
import sys
import types
from pathlib import Path

import gymnasium
import numpy as np
import pytest
from gymnasium import spaces
from gymnasium.utils.env_checker import check_env
from pettingzoo import ParallelEnv
from pettingzoo.test import parallel_api_test, parallel_seed_test
from pettingzoo.utils.conversions import parallel_to_aec

from qrltui.agents import engine
from qrltui.drawing.episode import outputs, scene
from qrltui.drawing.look import Look
from qrltui.envs import DRONES, OFFLOADING
from qrltui.envs.art import Art
from qrltui.envs.drones import USERS, Drones
from qrltui.envs.errors import InputError
from qrltui.envs.making import make_env
from qrltui.envs.offloading import Offloading
from qrltui.envs.parallel import DronesEnv, OffloadingEnv
from qrltui.envs.resolving import resolve_env
from qrltui.envs.settings import EnvSettings
from qrltui.envs.steppers import make_stepper
from qrltui.envs.task import Task
from qrltui.store.recordings import Episode

engine.allow_dtype("float64")
EXAMPLE = "examples.own_team:parallel_env"


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("maker", [OffloadingEnv, DronesEnv])
def test_pettingzoos_own_tests(maker):
    parallel_api_test(maker(agents=3), 40)
    parallel_seed_test(maker)


def test_offloading_follows_a_plain_loop():
    env, choices, arrivals = OffloadingEnv(max_cycles=300), *map(np.random.default_rng, (1, 0))
    seen, _ = env.reset(seed=0)
    arrivals.random(10)  # Those of the reset.
    queues, clouds, rewards = [0.8, 0.8, 0.2, 0.2], [0.5, 0.5], []
    before = list(queues)
    while env.agents:
        expected = [[*pair, *clouds] for pair in zip(before, queues, strict=True)]
        np.testing.assert_allclose(list(seen.values()), expected, atol=1e-6)
        before, actions = list(queues), choices.integers(4, size=4)
        for edge, action in enumerate(actions):
            held = queues[edge] + 0.3 * arrivals.random()
            sent = min(held, 0.2 if action % 2 else 0.1)
            queues[edge] = min(held - sent, 1)
            clouds[action // 2] += sent
        rewards.append(-sum(max(0, load - 1.3) + 4 * max(0, 0.3 - load) for load in clouds))
        clouds = [min(max(load - 0.3, 0), 1) for load in clouds]
        seen, paid, *_ = env.step(dict(zip(env.agents, actions, strict=True)))
        assert list(paid.values()) == pytest.approx([rewards[-1]] * 4)
    assert len(rewards) == 300 and min(rewards) < 0


@pytest.mark.parametrize(
    ("fixed", "mean", "spread"), [(None, -3.6, 2.3), ([1, 3, 1, 3], -1.4, 0.7)]
)
def test_offloadings_known_returns(fixed, mean, spread):
    rules, generator, total = Offloading(4), np.random.default_rng(0), 0
    state = rules.reset(np.zeros((10, 4000)))
    for _ in range(30):
        action = np.array(fixed)[:, None] if fixed else generator.integers(4, size=(4, 4000))
        state, reward, _ = rules.step(state, action, generator.random((4, 4000)))
        total += reward
    assert (total.mean(), total.std()) == pytest.approx((mean, spread), abs=0.12)


@pytest.mark.parametrize("agents", [2, 16])
def test_drones_follow_a_plain_loop(agents):
    rules, generator = Drones(agents), np.random.default_rng(0)
    state, action = generator.random((4 * agents, 300)), generator.integers(5, size=(agents, 300))
    after, rewards, _ = rules.step(state, action, np.zeros(state.shape))
    seen = rules.observe(after).T.reshape(300, agents, 4)
    ways = [(0, 0), (-0.05, 0), (0.05, 0), (0, -0.05), (0, 0.05)]
    for case in range(300):
        drones = [
            np.clip(state[[at, agents + at], case] + ways[action[at, case]], 0, 1)
            for at in range(agents)
        ]
        waiting = [user for user in USERS if all(math.dist(user, one) > 0.2 for one in drones)]
        assert rewards[case] == pytest.approx(1 - len(waiting) / 25)
        for at, own in enumerate(drones):
            nearest = min(waiting, key=lambda user, own=own: math.dist(user, own), default=own)
            assert np.abs(seen[case, at] - [*own, *(nearest - own)]).max() < 1e-12
    assert (rewards == 1).any() == (agents == 16)


def test_a_drones_move_and_measurement_have_independent_noise():
    rules, noise = Drones(2), np.random.default_rng(0).random((2, 8, 20_000))
    after = rules.step(rules.reset(noise[0]), np.zeros((2, 20_000), int), noise[1])[0]
    errors = np.concatenate([after[:4] - 0.5, after[4:] - after[:4]]) / 0.01
    np.testing.assert_allclose(errors @ errors.T / 20_000, np.eye(8), atol=0.04)


@pytest.mark.tensorflow
@pytest.mark.parametrize("dtype", ["float32", "float64"])
@pytest.mark.parametrize("env_id", [OFFLOADING, DRONES])
def test_the_compiled_team_plays_as_the_python_one(env_id, dtype):
    settings, task = resolve_env(EnvSettings(id=env_id, agents=3, max_steps=40))
    stepper, env = make_stepper(settings, task, dtype), make_env(settings)
    assert stepper.centre.shape == stepper.spread.shape == (task.observation_size,)

    @engine.compiled
    def step(state, action, noise):
        state, reward, terminated = stepper.step(state, action, None, noise)
        return state, stepper.observe(state), reward, terminated

    generator = np.random.default_rng(5)
    env.reset(seed=5)
    env.action_space.seed(0)
    noise = generator.random((1, 1, stepper.state_size, 1)).astype(dtype)
    state = engine.compiled(stepper.reset)(noise)[0]
    for elapsed in range(40):
        action, noise = env.action_space.sample(), generator.random((1, stepper.noise_size, 1))
        state, *ours = step(state, np.int32(action).reshape(1, 3, 1), noise.astype(dtype))
        *theirs, truncated, _ = env.step(action)
        for one, other, kind in zip(
            engine.to_numpy(ours), theirs, (dtype, dtype, bool), strict=True
        ):
            assert one.dtype == kind
            np.testing.assert_allclose(one.ravel(), other, atol=1e-5)
        assert truncated == (elapsed == 39)


def test_a_teams_task():
    settings, task = resolve_env(EnvSettings(id="qrltui/Drones"))
    assert (settings.agents, task.actors, task.max_steps, task.stepping) == (4, 4, 30, "physics")
    assert (task.num_actions, task.action_names[6]) == (20, "drone_1 left")
    assert task.own_action_names == ("hover", "left", "right", "down", "up")
    assert [(part.kind, part.shape) for part in task.parts] == [("numbers", (16,))]
    assert Task.model_validate_json(task.model_dump_json()) == task
    check_env(gymnasium.make(DRONES).unwrapped, skip_render_check=True)


@pytest.mark.parametrize(
    ("chosen", "said"),
    [
        *[({"id": DRONES, "agents": count}, "env.agents: .* 2 to 16") for count in (-1, 0, 1, 17)],
        ({"id": "CartPole-v1", "agents": 3}, "env.agents: 'CartPole-v1' has no such"),
        ({"id": OFFLOADING, "kwargs": {"agents": 3}}, "Use env.agents"),
    ],
)
def test_a_bad_count_is_refused(chosen, said):
    with pytest.raises(InputError, match=said):
        resolve_env(EnvSettings(**chosen))


class Relay(ParallelEnv):
    """Agent a leaves after one step. Agent b ends, or is cut off, after three."""

    metadata = {"name": "relay"}  # noqa: RUF012
    possible_agents, render_mode = ("a", "b"), None

    def __init__(self, pay=(2, 4), cut_off=False, views=None, moves=None):
        self._pay, self._cut_off = dict(zip("ab", pay, strict=True)), cut_off
        self._views = dict(zip("ab", views or [spaces.Box(1, 9, (1,))] * 2, strict=True))
        self._moves = dict(zip("ab", moves or [spaces.Discrete(2, start=5)] * 2, strict=True))

    def observation_space(self, agent):
        return self._views[agent]

    def action_space(self, agent):
        return self._moves[agent]

    def reset(self, seed=None, options=None):
        self.agents, self._step = ["a", "b"], 0
        return {one: np.float32([9]) for one in "ab"}, {"a": {}, "b": {}}

    def step(self, actions):
        assert list(actions) == self.agents
        assert all(self._moves[one].contains(action) for one, action in actions.items())
        self._step += 1
        self.agents = ["b"] if self._step < 3 else []
        cut = dict.fromkeys(actions, self._cut_off and not self.agents)
        ended = {one: one not in self.agents and not cut[one] for one in actions}
        seen = {one: np.float32([self._step]) for one in actions}
        return (
            seen,
            {one: self._pay[one] for one in actions},
            ended,
            cut,
            {one: {} for one in actions},
        )


@pytest.fixture
def resolve(monkeypatch, request):
    def resolve(function, **chosen):
        # Tasks are remembered by their settings, so each test needs its own module.
        module = types.ModuleType(f"game{abs(hash(request.node.name))}")
        module.make = function
        monkeypatch.setitem(sys.modules, module.__name__, module)
        return resolve_env(EnvSettings(id=f"{module.__name__}:make", **chosen))

    return resolve


@pytest.mark.parametrize("cut_off", [False, True])
def test_an_agent_that_has_finished_is_zeros_and_earns_nothing(resolve, cut_off):
    settings, task = resolve(Relay, kwargs={"cut_off": cut_off})
    assert (task.stepping, task.action_names) == ("host", ("a 5", "a 6", "b 5", "b 6"))
    env = make_env(settings)
    env.reset()
    seen, *rest, _ = zip(*[env.step([0, 1]) for _ in range(3)], strict=True)
    assert np.array(seen).tolist() == [[1, 1], [0, 2], [0, 3]]
    assert all(map(env.observation_space.contains, seen))
    assert rest == [(3, 2, 2), (False, False, not cut_off), (False, False, cut_off)]
    assert env.split([1, 0]) == {"a": 6, "b": 5}
    with pytest.raises(InputError, match="what 'b' sees"):
        env.join({"b": [1, 2]})


def test_continuous_agents_keep_their_own_bounds(resolve):
    moves = [spaces.Box(-1, 1, (1, 2)), spaces.Box(0, 0.1, (1, 2), np.float64)]
    settings, task = resolve(lambda: Relay(moves=moves))
    assert np.allclose(task.action_bounds, [(-1, 1), (-1, 1), (0, 0.1), (0, 0.1)])
    actions = make_env(settings).split(np.float32([-1, 0.5, 0, 0.1]))
    assert (actions["a"].tolist(), actions["b"].tolist()) == ([[-1, 0.5]], [[0, 0.1]])


def in_turns(is_parallelizable):
    env = parallel_to_aec(OffloadingEnv())
    env.metadata["is_parallelizable"] = is_parallelizable
    return env


def test_agents_that_take_turns_are_converted_if_they_allow_it(resolve):
    assert resolve(lambda: in_turns(True))[1].actors == 4


@pytest.mark.parametrize(
    ("function", "said"),
    [
        (lambda: in_turns(False), "take turns"),
        (lambda: Relay(pay=(0, 0), views=[spaces.Discrete(2), spaces.Discrete(3)]), "of 'b' are"),
        (lambda: Relay(moves=[spaces.Discrete(2), spaces.Box(0, 1, (2,))]), "actions of 'a' are"),
        (lambda: Relay(moves=[spaces.MultiBinary(2)] * 2), "actions of 'a' in"),
        (lambda: Relay(views=[spaces.Sequence(spaces.Discrete(2))] * 2), "fixed size"),
        (lambda: Relay(pay=("x", 1)), "cannot play"),
        (lambda: gymnasium.make("CartPole-v1"), "no PettingZoo environment"),
    ],
)
def test_what_is_no_team_is_refused(resolve, function, said):
    with pytest.raises(InputError, match=f"env.id: .*{said}"):
        resolve(function)


def test_a_game_whose_rewards_cancel_out_is_refused(resolve):
    with pytest.raises(InputError, match="cancel out"):
        resolve(lambda: Relay(pay=(1, -1)), max_steps=1)


def test_a_game_that_pays_random_play_nothing_is_accepted(resolve):
    assert resolve(lambda: Relay(pay=(0, 0)))[1].agents == ("a", "b")


def test_the_example_is_a_proper_team(monkeypatch):
    monkeypatch.chdir(Path(__file__).parents[2])
    monkeypatch.setattr(sys, "path", list(sys.path))
    settings, task = resolve_env(EnvSettings(id=EXAMPLE, kwargs={"walkers": 3}))
    assert (task.actors, task.max_steps, task.action_names[3]) == (3, 20, "walker_1 left")
    parallel_api_test(make_env(settings).parallel, 30)
    parallel_seed_test(lambda: make_env(settings).parallel)
    with pytest.raises(InputError, match=r"env\.max_steps: .* after 20 steps"):
        resolve_env(EnvSettings(id=EXAMPLE, max_steps=21))


def test_a_teams_outputs_take_a_line_for_each_agent():
    art = Art(*resolve_env(EnvSettings(id=OFFLOADING, agents=2)))
    art.blueprint = types.SimpleNamespace(output_kind="probabilities")
    chances, none = np.array([[0.1, 0.7, 0.1, 0.1, 0.2, 0.3, 0.5, 0]]), np.zeros((1, 0))
    seen, actions = np.array([art.example] * 2), np.array([[1, 2]])
    episode = Episode(0, 0, True, seen, actions, np.zeros(1), none, none, chances)
    assert outputs(art, episode, 0, 31).plain.split("\n") == [
        "edge_0 0.2 to A ━━━━━━━───  70%",
        "edge_1 0.1 to B ━━━━━─────  50%",
    ]
    assert outputs(art, episode, 0, 15).plain.split("\n")[1] == "1 0.1 to B  50%"
    rows = scene(art, episode, 1, 40, 4, Look()).plain.split("\n")
    assert [row.split()[-2:] for row in rows[:2]] == [["0.80", "▸▸A"], ["0.20", "▸B"]]


def test_drawing_a_team_imports_no_pettingzoo():
    task = resolve_env(EnvSettings(id=DRONES))[1].model_dump_json()
    code = f"""
import sys
from qrltui.envs.art import Art, EnvSettings, Task
art = Art(EnvSettings(id={DRONES!r}), Task.model_validate_json({task!r}))
art.frame(art.example, 40, 20, False)
assert not {{"pettingzoo", "keras"}} & set(sys.modules)
"""
    subprocess.run([sys.executable, "-P", "-c", code], check=True)
