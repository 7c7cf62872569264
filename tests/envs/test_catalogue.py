"""An environment is added by one new file and one line, here to a copy of the package."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import qrltui
from qrltui.envs.errors import InputError
from qrltui.envs.resolving import resolve_env
from qrltui.envs.settings import EnvSettings
from qrltui.envs.steppers import make_stepper

CORRIDOR = """
import numpy as np
from gymnasium import spaces
from rich.text import Text

from .scenes.scene import Scene
from .table import TableEnv, TransitionTable


class Corridor(TableEnv):
    action_names = ("back", "on")
    action_space, observation_space = spaces.Discrete(2), spaces.Discrete(3)
    after = np.array([[0, 1], [0, 2], [2, 2]])
    table = TransitionTable(after, 1.0 * (after == 2), after == 2, np.array([0]))

    def observe(self, state):
        return state


class Drawing(Scene):
    def frame(self, observation, width, height, plain):
        return Text("".join(".@"[int(one)] for one in observation))
"""
CROWD = """
from .rules import TeamRules


class Crowd(TeamRules):
    role, action_names, views = "voter", ("no", "yes"), {"mood": (0, 1, 0.5, 0.5)}
    state_size = property(lambda self: self.agents)

    def reset(self, noise):
        return noise

    def observe(self, state):
        return state

    def step(self, state, action, noise):
        reward = self.arrays.sum(self.as_float(action), axis=-2)
        return state, reward, self.never(reward)
"""
LINES = """
    "qrltui/Corridor-v0": BuiltIn("Walk", "corridor:Corridor", 9, scene="corridor:Drawing"),
    "qrltui/Crowd-v0": _team("Vote", "crowd:Crowd"),
"""
USE = """
import sys
import numpy as np
from qrltui.envs.art import Art
from qrltui.envs.catalogue import BUILT_IN
from qrltui.envs.making import make_env
from qrltui.plan import make_plan

assert (BUILT_IN["qrltui/Corridor-v0"], BUILT_IN["qrltui/Crowd-v0"]) == ("Walk", "Vote")
walk = make_plan({"env.id": "qrltui/Corridor-v0"})
vote = make_plan({"env.id": "qrltui/Crowd-v0", "env.agents": 3})
assert (walk.task.stepping, walk.task.max_steps, walk.task.best_return) == ("table", 9, 1)
assert (vote.task.stepping, vote.task.agents[-1]) == ("physics", "voter_2")
assert Art(walk.config.env, walk.task).frame(np.eye(3)[1], 9, 9, True).plain == ".@."
team = make_env(vote.config.env)
team.reset()
assert team.step([1, 0, 1])[1] == 2 and "keras" not in sys.modules

from qrltui.envs.steppers import make_stepper

def reward(plan, state, action):
    stepper = make_stepper(plan.config.env, plan.task, "float32")
    return float(stepper.step(np.float32(state), np.int32(action), np.int32([[0]]))[1][0, 0])

assert reward(walk, [[[1]]], [[1]]) == 1
assert reward(vote, [[[0], [0], [0]]], [[[1], [0], [1]]]) == 2
"""


def test_one_file_and_one_line_add_an_environment(tmp_path):
    copy, ignored = tmp_path / "qrltui", shutil.ignore_patterns("__pycache__")
    shutil.copytree(Path(qrltui.__file__).parent, copy, ignore=ignored)
    (copy / "envs/corridor.py").write_text(CORRIDOR)
    (copy / "envs/crowd.py").write_text(CROWD)
    catalogue, opening = copy / "envs/catalogue.py", "ENVIRONMENTS = {"
    catalogue.write_text(catalogue.read_text().replace(opening, opening + LINES))
    variables = os.environ | {"PYTHONPATH": str(tmp_path), "KERAS_BACKEND": "jax"}
    command = [sys.executable, "-P", "-c", USE]
    done = subprocess.run(command, env=variables, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr


@pytest.mark.parametrize("trained", ["CartPole-v1", "qrltui/FrozenLake-v0"])
@pytest.mark.parametrize("edited", ["Blackjack-v1", "Acrobot-v1", "qrltui/Recall-v0"])
def test_a_task_is_not_stepped_by_another_environment(trained, edited):
    task = resolve_env(EnvSettings(id=trained))[1]
    with pytest.raises(InputError, match=rf"'{edited}' is not the environment .* task\.json"):
        make_stepper(EnvSettings(id=edited), task, "float32")
