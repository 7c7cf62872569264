"""A counter that is cut at 3 steps, compiled and on the host: no pair may span a reset."""

import gymnasium
import numpy as np
import pytest
from keras import ops

from qrltui.agents import engine
from qrltui.agents.actions import Discrete
from qrltui.agents.model import Decision
from qrltui.agents.randomness import Draws
from qrltui.agents.rollout import HostEnvs, begin, collect
from qrltui.envs.settings import EnvSettings
from qrltui.envs.task import Task

STEPS = 7
TASK = Task(parts=(), action_names=("5", "6"), stepping="host", max_steps=3)
LOGITS = np.log(np.float32([[[0.2], [0.8]]]))


class Counter(gymnasium.Env):
    observation_space = gymnasium.spaces.Box(0, 9, (1,))
    action_space = gymnasium.spaces.Discrete(2, start=5)

    def reset(self, *, seed=None, options=None):
        self.count = np.zeros(1, "float32")
        return self.count, {}

    def step(self, action):
        assert action in (5, 6)
        self.count += 1  # In place, as users' environments often do.
        return self.count, 2.0, False, False, {}


class CompiledCounter:
    state_size, noise_size = 1, 0

    def observe(self, state):
        return state

    def reset(self, noise):
        return 0 * noise

    def step(self, state, action, elapsed):
        return state + 1, 2 + 0 * state[:, 0], state[:, 0] < 0


gymnasium.register("test/Counter-v0", Counter)


def policy(state):
    return Decision(*[ops.convert_to_tensor(LOGITS)] * 4)


def play_compiled(steps=STEPS):
    def play(keys):
        draws, stepper = Draws(keys, keys, "float32"), CompiledCounter()
        noise = Discrete(2).noise(draws, steps, 1)
        return collect(stepper, TASK, policy, begin(stepper, draws, 1), draws, noise)[1]

    return engine.to_numpy(engine.compiled(play)(np.uint32([0])))


def play_on_host():
    envs = HostEnvs(EnvSettings(id="test/Counter-v0", max_steps=3), TASK, [0], 1, "float32")
    envs.begin(0)
    return envs.collect(policy, np.zeros((STEPS, 1, 2, 1)))


@pytest.mark.tensorflow
@pytest.mark.parametrize("play", [play_compiled, play_on_host])
def test_pairs_never_span_a_reset(play):
    played = play()
    pairs = list(zip(played.state.ravel(), played.next_state.ravel(), strict=True))
    assert pairs == [(0, 1), (1, 2), (2, 3)] * 2 + [(0, 1)]
    assert played.ended.ravel().tolist() == [False, False, True] * 2 + [False]
    assert not played.terminated.any()
    assert played.episode_return[played.ended].tolist() == [6, 6]
    assert played.episode_length[played.ended].tolist() == [3, 3]


def test_actions_follow_the_policy():
    assert play_compiled(5000).action.mean() == pytest.approx(0.8, abs=0.02)
