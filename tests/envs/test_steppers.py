"""The compiled environments against their Gymnasium classes, step for step."""

import gymnasium
import numpy as np
import pytest

from qrltui.agents import engine
from qrltui.envs.catalogue import PHYSICS
from qrltui.envs.making import make_env
from qrltui.envs.observations import Flattener
from qrltui.envs.resolving import resolve_env
from qrltui.envs.settings import EnvSettings
from qrltui.envs.steppers import make_stepper

engine.allow_dtype("float64")

# How far Gymnasium's inner state is spread, to meet every limit and ending.
REACH = {
    "CartPole-v1": ([-2.4, -2, -0.2, -2], [2.4, 2, 0.2, 2]),
    "Acrobot-v1": ([-np.pi, -np.pi, -12, -28], [np.pi, np.pi, 12, 28]),
    "MountainCar-v0": ([-1.2, -0.07], [0.6, 0.07]),
    "MountainCarContinuous-v0": ([-1.2, -0.07], [0.6, 0.07]),
    "Pendulum-v1": ([-np.pi, -8], [np.pi, 8]),
}


def exact_observation(env_id, env):
    """Gymnasium's own is rounded to float32."""
    state = np.array(env.unwrapped.state, float)
    angles = {"Acrobot-v1": 2, "Pendulum-v1": 1}.get(env_id, 0)
    return [f(angle) for angle in state[:angles] for f in (np.cos, np.sin)] + list(state[angles:])


def transitions(env_id):
    """(before, action, after, reward, terminated), each (2 seeds, …, 500)."""
    env, generator, rows = gymnasium.make(env_id).unwrapped, np.random.default_rng(0), []
    env.action_space.seed(0)
    for _ in range(1000):
        env.state = generator.uniform(*REACH[env_id])
        env.steps_beyond_terminated = None
        before, action = exact_observation(env_id, env), env.action_space.sample()
        action = action.astype(float) if np.ndim(action) else np.int32(action)
        seen, reward, terminated, _, _ = env.step(action)
        rows.append((before, action, exact_observation(env_id, env), reward, terminated))
        np.testing.assert_allclose(rows[-1][2], seen, rtol=1e-6)
    columns = map(np.array, zip(*rows, strict=True))
    return [np.moveaxis(one.reshape(2, 500, *one.shape[1:]), 1, -1) for one in columns]


@pytest.mark.tensorflow
@pytest.mark.parametrize("dtype", ["float64", "float32"])
@pytest.mark.parametrize("env_id", REACH)
def test_physics_steps(env_id, dtype):
    settings, task = resolve_env(EnvSettings(id=env_id))
    before, action, after, reward, terminated = transitions(env_id)
    step = engine.compiled(make_stepper(settings, task, dtype).step)
    action = action.astype(dtype) if task.is_continuous else action
    ours = engine.to_numpy(step(before.astype(dtype), action, np.zeros((2, 500), np.int32)))
    tolerance = 1e-9 if dtype == "float64" else 2e-2 if env_id == "Acrobot-v1" else 1e-5
    # Gymnasium keeps this one's state in float32.
    tolerance = max(tolerance, 1e-7 * (env_id == "MountainCarContinuous-v0"))
    assert [one.dtype for one in ours] == [dtype, dtype, bool]
    np.testing.assert_allclose(ours[0], after, rtol=0, atol=tolerance)
    np.testing.assert_allclose(ours[1], reward, rtol=0, atol=tolerance)
    np.testing.assert_array_equal(ours[2], terminated)
    assert terminated.any() == (env_id != "Pendulum-v1")


@pytest.mark.filterwarnings("ignore:.*CartPole-v0 is out of date")
@pytest.mark.parametrize("env_id", [one for one in PHYSICS if PHYSICS[one].action_names])
def test_physics_starts_as_gymnasium_does_from_the_same_random_numbers(env_id):
    stepper = make_stepper(*resolve_env(EnvSettings(id=env_id)), "float64")
    env, size = gymnasium.make(env_id), stepper.state_size
    noise = np.array([np.random.default_rng(seed).random(size) for seed in range(6)])
    first = engine.compiled(lambda noise: stepper.observe(stepper.reset(noise)))
    ours = engine.to_numpy(first(noise.reshape(3, 2, size, 1)))
    theirs = [env.reset(seed=seed)[0] for seed in range(6)]
    np.testing.assert_allclose(ours.reshape(6, -1), theirs, atol=1e-6)
    assert stepper.centre.shape == stepper.spread.shape == env.observation_space.shape


@pytest.mark.tensorflow
@pytest.mark.parametrize(
    "chosen",
    [
        {"id": "qrltui/Maze-v0"},
        {"id": "qrltui/Maze-v0", "solid_walls": False, "random_start": True},
        {"id": "qrltui/Maze-v0", "layout": "S.#../...#T/....."},
        {"id": "qrltui/CuedMaze-v0"},
        {"id": "qrltui/FrozenLake-v0"},
        {"id": "qrltui/Radio-v0", "kwargs": {"channels": 3}},
        {"id": "qrltui/Recall-v0", "kwargs": {"delay": 2}},
    ],
)
def test_tables(chosen):
    settings, task = resolve_env(EnvSettings(**chosen))
    stepper, env = make_stepper(settings, task, "float64"), make_env(settings)
    step, flatten = engine.compiled(stepper.step), Flattener(env.observation_space)
    generator, endings, starts = np.random.default_rng(1), 0, set()
    for episode in range(12):
        env.reset(seed=episode)
        starts.add(env.unwrapped.state)
        state = np.float64([[[env.unwrapped.state]]])
        for elapsed in range(task.max_steps):
            action = generator.integers(task.num_actions)
            observation, reward, ended, _, _ = env.step(action)
            outcome = step(state, np.int32([[action]]), np.int32([[elapsed]]))
            state, our_reward, our_end = engine.to_numpy(outcome)
            assert (our_reward.item(), our_end.item()) == (reward, ended)
            ours = stepper.observations[int(state.item())]
            np.testing.assert_array_equal(ours, flatten(observation))
            if ended:
                break
        endings += ended
    assert endings
    assert starts <= set(np.asarray(stepper.reset(np.linspace(0, 0.999, 500))))
