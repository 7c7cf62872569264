"""The tasks that hide something: CartPole without some of its values, and recall."""

import itertools

import gymnasium
import numpy as np
import pytest

from qrltui.agents import engine
from qrltui.envs import PO_CARTPOLE, PO_CARTPOLE_HARD, RECALL
from qrltui.envs.art import Art
from qrltui.envs.errors import InputError
from qrltui.envs.making import make_env
from qrltui.envs.resolving import resolve_env
from qrltui.envs.settings import EnvSettings
from qrltui.envs.steppers import make_stepper

engine.allow_dtype("float64")


@pytest.mark.tensorflow
@pytest.mark.parametrize(
    ("env_id", "shown"), [(PO_CARTPOLE, [0, 1, 2]), (PO_CARTPOLE_HARD, [0, 2])]
)
def test_hidden_cartpole_is_gymnasiums_with_values_left_out(env_id, shown):
    settings, task = resolve_env(EnvSettings(id=env_id))
    assert (task.stepping, task.max_steps, task.best_return) == ("physics", 200, 200)
    ours, theirs = make_env(settings), gymnasium.make("CartPole-v1")
    np.testing.assert_array_equal(ours.reset(seed=3)[0], theirs.reset(seed=3)[0][shown])
    stepper = make_stepper(settings, task, "float64")
    step, state = engine.compiled(stepper.step), theirs.unwrapped.state.reshape(1, 4, 1)
    for elapsed in itertools.count():
        action = int(elapsed % 3 > 0)
        whole, *outcome, _ = theirs.step(action)
        seen, *our_outcome, _ = ours.step(action)
        assert (seen.tolist(), our_outcome) == (whole[shown].tolist(), outcome)
        state, _, fallen = step(state, np.int32([[action]]), np.int32([[elapsed]]))
        np.testing.assert_allclose(np.ravel(stepper.observe(state)), seen, atol=1e-6)
        assert bool(fallen[0, 0]) == outcome[1]
        if outcome[1]:
            break


def play(env, seed, policy):
    """(observations, actions, return), where `policy` gets all that has been seen."""
    seen, actions, total, ended = [tuple(env.reset(seed=seed)[0])], [], 0, False
    while not ended:
        actions.append(policy(seen))
        observation, reward, ended, _, _ = env.step(actions[-1])
        seen, total = [*seen, tuple(observation)], total + reward
    return seen, actions, total


@pytest.mark.tensorflow
@pytest.mark.parametrize("delay", [0, 3])
def test_recall_pays_only_for_memory(delay):
    settings, task = resolve_env(EnvSettings(id=RECALL, kwargs={"delay": delay}))
    assert (task.stepping, task.max_steps, task.best_return) == ("table", delay + 2, 1)
    env = make_env(settings)
    seeds = {env.reset(seed=seed)[0].argmax(): seed for seed in range(10)}.values()
    assert [play(env, seed, lambda seen: int(seen[0][1]))[2] for seed in seeds] == [1, 1]
    sights = [(1, 0, 0), (0, 1, 0), (0, 0, 0), (0, 0, 1)]
    for choices in itertools.product((0, 1), repeat=len(sights)):
        rule = dict(zip(sights, choices, strict=True))
        assert (
            sum(play(env, seed, lambda seen, rule=rule: rule[seen[-1]])[2] for seed in seeds) == 0
        )


@pytest.mark.parametrize(
    ("chosen", "key"),
    [
        ({"kwargs": {"delay": -1}}, "env.kwargs.delay"),
        ({"kwargs": {"delay": True}}, "env.kwargs.delay"),
        ({"max_steps": 4}, "env.max_steps"),
    ],
)
def test_a_recall_that_cannot_be_played_is_refused(chosen, key):
    with pytest.raises(InputError, match=key):
        resolve_env(EnvSettings(id=RECALL, **chosen))


@pytest.mark.parametrize("answer", [0, 1])
def test_recalls_scene_judges_the_answer(answer):
    settings, task = resolve_env(EnvSettings(id=RECALL))
    seen, actions, total = play(make_env(settings), 0, lambda _: answer)
    frame = Art(settings, task).frame_after(np.array(seen), np.array(actions), 38, 10, True)
    assert frame.plain.endswith("correct" if total > 0 else "wrong")
    assert "· · · ?" in frame.plain
