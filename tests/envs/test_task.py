import sys
from pathlib import Path

import gymnasium
import numpy as np
import pytest
from gymnasium import spaces
from gymnasium.utils.env_checker import check_env
from pydantic import ValidationError

from qrltui.envs.errors import InputError
from qrltui.envs.making import make_env
from qrltui.envs.resolving import resolve_env
from qrltui.envs.settings import EnvSettings
from qrltui.envs.task import Task


@pytest.fixture
def task_with(monkeypatch, request):
    def resolve(action_space):
        class Bare(gymnasium.Env):
            observation_space = spaces.Discrete(2)

        # Tasks are remembered by their settings, so each test needs its own id.
        Bare.action_space, name = action_space, f"Bare{abs(hash(request.node.name))}-v0"
        spec = gymnasium.envs.registration.EnvSpec(name, Bare)
        monkeypatch.setitem(gymnasium.registry, name, spec)
        return resolve_env(EnvSettings(id=name))[1]

    return resolve


def test_a_box_of_actions_is_flattened(task_with):
    low = np.float32([[-1, -2], [0, 3]])
    task = task_with(spaces.Box(low, low + 2))
    assert task.action_bounds == ((-1, 1), (-2, 0), (0, 2), (3, 5))
    assert task.is_continuous and task.action_names == ("a0", "a1", "a2", "a3")


def test_discrete_actions_have_no_bounds(task_with):
    task = task_with(spaces.Discrete(2, start=5))
    assert not task.is_continuous and task.action_names == ("5", "6")


@pytest.mark.parametrize(
    ("space", "remedy"),
    [
        (spaces.Box(0, np.inf, (2,)), "finite bounds"),
        (spaces.Box(np.finfo(np.float32).min, 0, (1,)), "finite bounds"),
        (spaces.Box(0, 5, (2,), int), "Box of floats"),
        (spaces.MultiDiscrete([2, 3]), "Discrete space"),
        (spaces.Discrete(1), "two or more"),
    ],
)
def test_other_actions_are_refused(task_with, space, remedy):
    with pytest.raises(InputError, match=remedy):
        task_with(space)


@pytest.mark.parametrize(("kwargs", "stepping"), [({}, "physics"), ({"g": 3.7}, "host")])
def test_only_unchanged_physics_is_compiled(kwargs, stepping):
    _, task = resolve_env(EnvSettings(id="Pendulum-v1", kwargs=kwargs))
    assert task.stepping == stepping
    assert (task.action_names, task.action_bounds) == (("torque",), ((-2, 2),))


def test_tasks_survive_json():
    pendulum, cartpole = (resolve_env(EnvSettings(id=one))[1] for one in ("Pendulum", "CartPole"))
    assert Task.model_validate_json(pendulum.model_dump_json()) == pendulum
    assert Task.model_validate_json(cartpole.model_dump_json()) == cartpole


def test_divide_by_takes_one_positive_number_or_one_for_each_value():
    assert resolve_env(EnvSettings(divide_by=10))[0].divide_by == (10,)
    assert resolve_env(EnvSettings(divide_by=[1, 2, 3, 4]))[0].divide_by == (1, 2, 3, 4)
    with pytest.raises(InputError, match=r"env\.divide_by: it has 2 numbers.* has 4"):
        resolve_env(EnvSettings(divide_by=[1, 2]))
    for wrong in ([1, 0], -1, True, [np.inf]):
        with pytest.raises(ValidationError):
            EnvSettings(divide_by=wrong)


def test_the_example_is_a_proper_environment(monkeypatch):
    monkeypatch.chdir(Path(__file__).parents[2])
    monkeypatch.setattr(sys, "path", list(sys.path))
    settings, task = resolve_env(EnvSettings(id="examples.own_environment:Boat-v0"))
    assert (task.stepping, task.action_names, task.max_steps) == ("host", ("thrust",), 30)
    check_env(make_env(settings).unwrapped)
