"""The compiled environments against their Gymnasium classes, step for step."""

import numpy as np
import pytest

from qrltui.agents import engine
from qrltui.envs.observations import Flattener
from qrltui.envs.settings import EnvSettings
from qrltui.envs.steppers import make_stepper
from qrltui.envs.task import make_env, resolve_env

engine.allow_dtype("float64")


@pytest.mark.parametrize(("dtype", "tolerance"), [("float64", 1e-12), ("float32", 1e-4)])
def test_cartpole(dtype, tolerance):
    settings, task = resolve_env(EnvSettings())
    step, env = engine.compiled(make_stepper(settings, task, dtype).step), make_env(settings)
    generator = np.random.default_rng(0)
    for episode in range(30):
        env.reset(seed=episode)
        # Every other episode starts near the end of the track, to meet that ending too.
        env.unwrapped.state += np.array([2.3, 1, 0, 0]) * (episode % 2)
        state, ended = env.unwrapped.state.astype(dtype)[None, :, None], False
        while not ended:
            action = generator.integers(2)
            _, reward, ended, _, _ = env.step(action)
            state, our_reward, our_end = engine.to_numpy(step(state, np.int32([[action]])))
            np.testing.assert_allclose(state[0, :, 0], env.unwrapped.state, atol=tolerance)
            assert (our_reward.item(), our_end.item()) == (reward, ended)


def test_cartpole_starts_within_gymnasiums_range():
    stepper = make_stepper(*resolve_env(EnvSettings()), "float64")
    np.testing.assert_allclose(stepper.reset(np.array([0.0, 1.0])), [-0.05, 0.05])


@pytest.mark.parametrize(
    "chosen",
    [
        {"id": "qrltui/Maze-v0"},
        {"id": "qrltui/Maze-v0", "solid_walls": False, "random_start": True},
        {"id": "qrltui/Maze-v0", "layout": "S.#../...#T/....."},
        {"id": "qrltui/CuedMaze-v0"},
    ],
)
def test_mazes(chosen):
    settings, task = resolve_env(EnvSettings(**chosen))
    stepper, env = make_stepper(settings, task, "float64"), make_env(settings)
    step, flatten = engine.compiled(stepper.step), Flattener(env.observation_space)
    generator, endings, starts = np.random.default_rng(1), 0, set()
    for episode in range(12):
        env.reset(seed=episode)
        starts.add(env.unwrapped.state)
        state, ended, cut = np.float64([[[env.unwrapped.state]]]), False, False
        while not (ended or cut):
            action = generator.integers(4)
            observation, reward, ended, cut, _ = env.step(action)
            state, our_reward, our_end = engine.to_numpy(step(state, np.int32([[action]])))
            assert (our_reward.item(), our_end.item()) == (reward, ended)
            ours = stepper.observations[int(state.item())]
            np.testing.assert_array_equal(ours, flatten(observation))
        endings += ended
    assert endings
    assert starts <= set(np.asarray(stepper.reset(np.linspace(0, 0.999, 500))))
