"""Users' environments that would be trained wrongly, and spaces that are easily misread."""

import itertools

import gymnasium
import numpy as np
import pytest
from gymnasium import spaces

from qrltui.envs.errors import InputError
from qrltui.envs.observations import Flattener, Part
from qrltui.envs.resolving import resolve_env
from qrltui.envs.settings import EnvSettings
from qrltui.envs.task import Task

PAIR, GREY = spaces.Box(-5, 5, (2,)), spaces.Box(0, 255, (8, 8), np.uint8)
# Tasks are remembered by their settings, so each environment needs its own id.
NUMBERS = itertools.count()


class Shown(gymnasium.Env):
    def __init__(self, space=PAIR, show=None, info=None, length=0):
        self.action_space, self.observation_space = spaces.Discrete(2), space
        self._show, self._info, self._length = show or space.sample, info or {}, length

    def reset(self, *, seed=None, options=None):
        if seed is not None:
            self.observation_space.seed(seed)
        self._steps = 0
        return self._show(), self._info

    def step(self, action):
        self._steps += 1
        return self._show(), 0.0, False, self._steps == self._length, self._info


@pytest.fixture
def resolve(monkeypatch):
    def resolved(make, stored=None, limit=None, **settings):
        name = f"Tried{next(NUMBERS)}-v0"
        spec = gymnasium.envs.registration.EnvSpec(name, make, max_episode_steps=limit)
        monkeypatch.setitem(gymnasium.registry, name, spec)
        return resolve_env(EnvSettings(id=name, **settings), stored)[1]

    return resolved


def task_of(*parts):
    return Task(parts=parts, action_names=("0", "1"), stepping="host", max_steps=0)


def part(name, *shape):
    kind = "image" if len(shape) == 3 else "numbers"
    return Part(name=name, kind=kind, shape=shape, start=0, is_unit=kind == "image")


@pytest.mark.parametrize(
    "lost", [spaces.Sequence(PAIR), spaces.Graph(PAIR, None), spaces.Tuple([PAIR, spaces.Text(3)])]
)
def test_only_a_stored_run_goes_on_without_a_part(resolve, lost):
    def make():
        return Shown(spaces.Dict(place=PAIR, others=lost))

    with pytest.raises(InputError, match=r"(?s)cannot see 'others'.*FilterObservation"):
        resolve(make)
    assert [one.name for one in resolve(make, task_of(part("place", 2))).parts] == ["place"]


def test_two_parts_of_one_name_are_refused(resolve):
    with pytest.raises(InputError, match="named 'a_b'"):
        resolve(lambda: Shown(spaces.Dict(a=spaces.Dict(b=PAIR), a_b=PAIR)))


@pytest.mark.parametrize(
    ("declared", "given", "problem"), [(255, 0.9, "never exceed 1"), (1, 200, "leave the bounds")]
)
def test_a_picture_must_have_the_range_of_its_space(resolve, declared, given, problem):
    def showing(brightest):
        return lambda: Shown(spaces.Box(0, declared, (8, 8)), lambda: brightest * np.eye(8))

    with pytest.raises(InputError, match=problem):
        resolve(showing(given))
    assert resolve(showing(1.05 * declared)).has_image


@pytest.mark.parametrize(
    ("make", "note"),
    [
        (lambda: Shown(spaces.Dict(place=PAIR, order=spaces.Text(3))), "the text in 'order'"),
        (lambda: Shown(info={"action_mask": np.ones(2)}), "mask is not enforced"),
        (lambda: Shown(spaces.Dict(a=PAIR, action_mask=spaces.MultiBinary(2))), "not enforced"),
        (lambda: Shown(show=np.random.default_rng().random((999, 2)).tolist().pop), "repeated"),
        (lambda: Shown(length=7), "after 7 steps"),
    ],
)
def test_notes_say_what_the_trial_found(resolve, make, note):
    task = resolve(make, max_steps=20)
    assert len(task.notes) == 1 and note in task.notes[0]
    assert Task.model_validate_json(task.model_dump_json()) == task


def test_a_sound_environment_has_no_notes(resolve):
    assert "notes" not in resolve(Shown, max_steps=20).model_dump_json()


def test_a_teams_mask_is_noted(monkeypatch):
    from qrltui.envs.parallel import RulesEnv

    reset, infos = RulesEnv.reset, {"edge_0": {"action_mask": np.ones(4)}}
    monkeypatch.setattr(RulesEnv, "reset", lambda self, **how: (reset(self, **how)[0], infos))
    settings = EnvSettings(id="qrltui/Offloading-v0", kwargs={"max_cycles": 13})
    assert "mask is not enforced" in resolve_env(settings)[1].notes[0]


def test_the_recorded_time_limit_is_the_one_in_force(resolve):
    def make():
        return gymnasium.make("MountainCar-v0")

    assert resolve(make, limit=1000).max_steps == 200
    assert resolve(make, max_steps=50).max_steps == 50
    for longer in (1000, 0):
        with pytest.raises(InputError, match=r"env\.max_steps: .* after 200 steps"):
            resolve(make, max_steps=longer)


def test_minigrid_levels_with_missions():
    pytest.importorskip("minigrid")
    with pytest.raises(InputError, match="only in the mission"):
        resolve_env(EnvSettings(id="MiniGrid-Fetch-5x5-N2-v0"))
    assert "mission varies" in resolve_env(EnvSettings(id="MiniGrid-UnlockPickup-v0"))[1].notes[0]
    assert not resolve_env(EnvSettings(id="MiniGrid-DoorKey-5x5-v0"))[1].notes


@pytest.mark.parametrize(
    ("shape", "low", "high", "as_picture"),
    [
        ((8, 12, 12), 0, 255, np.dstack),
        ((9, 20, 30), 0, 1, np.dstack),
        ((10, 10, 16), 0, 1, np.asarray),
        ((4, 9, 11, 3), 0, 255, np.dstack),
        ((2, 3, 9, 11), 0, 255, lambda frames: np.dstack([*frames[0], *frames[1]])),
        ((9, 11, 3), -1, 1, np.asarray),
    ],
)
def test_pictures_are_read_as_rows_columns_and_channels(shape, low, high, as_picture):
    space = spaces.Box(low, high, shape, np.float64, seed=0)
    seen, flatten = space.sample(), Flattener(space)
    expected = (as_picture(seen) - low) / (high - low)
    assert (flatten.parts[0].kind, flatten.parts[0].shape) == ("image", expected.shape)
    for reader in (flatten, Flattener(space, flatten.parts)):
        np.testing.assert_allclose(reader(seen), expected.ravel())


def test_a_tuple_with_a_picture_is_split():
    space = spaces.Tuple([GREY, PAIR])
    seen, flatten = space.sample(), Flattener(space)
    assert [one.kind for one in flatten.parts] == ["image", "numbers"]
    for reader in (flatten, Flattener(space, flatten.parts)):
        np.testing.assert_allclose(reader(seen), [*seen[0].ravel() / 255, *seen[1]])


@pytest.mark.parametrize(
    ("space", "shape"),
    [
        (spaces.Box(0, 1, (8, 12, 12)), (8, 12, 12)),
        (spaces.Box(0, 255, (2, 8, 8, 3)), (384,)),
        (spaces.Box(-1, 1, (8, 8, 3)), (192,)),
        (spaces.Tuple([GREY, PAIR]), (66,)),
    ],
)
def test_stored_parts_decide_how_a_space_is_read(space, shape):
    seen, flatten = space.sample(), Flattener(space, (part("observation", *shape),))
    assert [one.shape for one in flatten.parts] == [shape]
    np.testing.assert_array_equal(flatten(seen), spaces.flatten(space, seen))
