"""Our view of MiniGrid, and its compiled empty rooms, against the package itself."""

import subprocess
import sys

import gymnasium
import numpy as np
import pytest

from qrltui.agents import engine
from qrltui.envs.art import Art
from qrltui.envs.errors import InputError
from qrltui.envs.making import as_table, make_env
from qrltui.envs.resolving import resolve_env
from qrltui.envs.settings import EnvSettings
from qrltui.envs.steppers import make_stepper

pytest.importorskip("minigrid")
engine.allow_dtype("float64")

ROOM = "MiniGrid-Empty-5x5-v0"


def pose(env):
    return (*env.unwrapped.agent_pos, env.unwrapped.agent_dir)


@pytest.mark.tensorflow
@pytest.mark.parametrize(
    ("room", "limit"), [("5x5", {}), ("Random-6x6", {}), ("8x8", {"max_steps": 300})]
)
def test_empty_rooms_step_as_minigrid_does(room, limit):
    settings, task = resolve_env(EnvSettings(id=f"MiniGrid-Empty-{room}-v0", **limit))
    stepper, env = make_stepper(settings, task, "float64"), gymnasium.make(settings.id, **limit)
    poses, generator = as_table(make_env(settings), settings).poses, np.random.default_rng(0)
    rows = []
    for episode in range(12):
        env.reset(seed=episode)
        ended = cut = False
        while not (ended or cut):
            before, elapsed = poses.index(pose(env)), env.unwrapped.step_count
            action = generator.choice([0, 1, 2, 2, 2, 2, 3, 4, 5, 6])
            seen, reward, ended, cut, _ = env.step(action)
            after = poses.index(pose(env))
            assert np.allclose(10 * stepper.observations[after], seen["image"].ravel())
            assert cut == (elapsed + 1 == task.max_steps)
            rows.append((before, action, elapsed, after, reward, ended))
    before, action, elapsed, after, reward, ended = np.array(rows).T[:, None]
    step = engine.compiled(stepper.step)
    ours = engine.to_numpy(step(before[None], np.int32(action), np.int32(elapsed)))
    for our, their in zip(ours, (after[None], reward, ended), strict=True):
        np.testing.assert_allclose(our, their, atol=1e-12)
    assert ended.any()


@pytest.mark.parametrize("room", ["5x5", "Random-5x5"])
def test_empty_rooms_start_where_minigrid_does(room):
    settings = EnvSettings(id=f"MiniGrid-Empty-{room}-v0")
    ours, env, theirs = as_table(make_env(settings), settings), gymnasium.make(settings.id), set()
    for seed in range(300):
        env.reset(seed=seed)
        theirs.add(pose(env))
    assert {ours.poses[state] for state in ours.table.starts} == theirs


@pytest.mark.parametrize(
    ("env_id", "max_steps", "best"),
    [
        (ROOM, 100, 0.955),
        ("minigrid:MiniGrid-Empty-6x6-v0", 144, 0.956),
        ("MiniGrid-Empty-8x8", 256, 0.961),
        # The shortest ways from a random pose take 3.5 and 4.5 steps on average.
        ("MiniGrid-Empty-Random-5x5-v0", 100, 0.969),
        ("MiniGrid-Empty-Random-6x6-v0", 144, 0.972),
    ],
)
def test_limits_and_best_returns(env_id, max_steps, best):
    _, task = resolve_env(EnvSettings(id=env_id))
    assert (task.stepping, task.max_steps, round(task.best_return, 3)) == ("table", max_steps, best)
    assert [(p.kind, p.shape, p.is_unit) for p in task.parts] == [("numbers", (147,), True)]
    assert task.action_names == tuple(one.name for one in gymnasium.make(ROOM).unwrapped.actions)


def test_a_new_limit_also_changes_the_reward():
    settings, task = resolve_env(EnvSettings(id=ROOM, max_steps=10))
    for env in (make_env(settings), as_table(make_env(settings), settings)):
        env.reset()
        assert [env.step(action)[1] for action in (2, 2, 1, 2, 2)][-1] == pytest.approx(0.55)
    assert task.best_return == 0.55
    with pytest.raises(InputError, match="needs a time limit"):
        resolve_env(EnvSettings(id=ROOM, max_steps=0))


@pytest.mark.parametrize(
    ("chosen", "actions", "max_steps"),
    [
        ({"id": "MiniGrid-DoorKey-5x5-v0"}, 7, 250),
        ({"id": "MiniGrid-Dynamic-Obstacles-5x5-v0"}, 3, 100),
        ({"id": ROOM, "kwargs": {"size": 7}}, 7, 196),
    ],
)
def test_other_levels_step_on_the_host(chosen, actions, max_steps):
    settings, task = resolve_env(EnvSettings(**chosen))
    assert (task.stepping, task.num_actions, task.max_steps) == ("host", actions, max_steps)
    env = make_env(settings)
    assert env.observation_space.contains(env.reset(seed=0)[0])


def test_the_view_is_drawn_with_the_agent_facing_up():
    settings, task = resolve_env(EnvSettings(id=ROOM))
    art, seen = Art(settings, task), make_env(settings).reset()[0]
    rows = art.frame(seen, 7, 7, True).plain.split("\n")
    assert rows[3:] == ["#######", "###··G#", "###···#", "###^··#"]
    assert art.caption(seen) == "empty ahead"


def test_a_missing_package_names_the_remedy(monkeypatch):
    monkeypatch.setitem(sys.modules, "minigrid", None)
    with pytest.raises(InputError, match="scripts/setup --extra minigrid"):
        make_env(EnvSettings(id=ROOM))


def test_drawing_does_not_import_the_package_and_making_prints_nothing():
    script = f"""
import sys, numpy
from qrltui.envs.art import Art, EnvSettings
from qrltui.envs.task import Task
from qrltui.envs.making import make_env
task = Task.model_validate_json({resolve_env(EnvSettings(id=ROOM))[1].model_dump_json()!r})
Art(EnvSettings(id={ROOM!r}), task).frame(numpy.zeros(147), 38, 10, False)
assert not {{"minigrid", "keras"}} & set(sys.modules)
make_env(EnvSettings(id={ROOM!r}))
"""
    done = subprocess.run([sys.executable, "-P", "-c", script], capture_output=True, text=True)
    assert (done.returncode, done.stdout) == (0, ""), done.stderr
