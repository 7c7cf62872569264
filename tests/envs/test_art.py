import sys

import numpy as np
import pytest

from qrltui.envs.art import Art, picture
from qrltui.envs.catalogue import BUILT_IN
from qrltui.envs.making import make_env
from qrltui.envs.observations import Flattener
from qrltui.envs.resolving import resolve_env
from qrltui.envs.settings import EnvSettings


def art_of(**settings):
    return Art(*resolve_env(EnvSettings(**settings)))


def lines(text):
    return [line.rstrip() for line in text.plain.split("\n")]


def place(text, mark):
    """(column, row) of the first `mark`."""
    return next((line.index(mark), row) for row, line in enumerate(lines(text)) if mark in line)


@pytest.mark.parametrize("env_id", BUILT_IN)
def test_built_in_frames_fit_their_pane(env_id):
    if env_id.startswith("MiniGrid"):
        pytest.importorskip("minigrid")
    art, env = art_of(id=env_id), make_env(EnvSettings(id=env_id))
    observation = Flattener(env.observation_space)(env.reset(seed=0)[0])
    assert art.has_scene
    assert len(art.value_names(art.task.parts[0])) == art.task.parts[0].size
    for plain in (False, True):
        assert art.frame(observation, 3, 1, plain).plain
        for width, height in [(21, 8), (38, 10), (78, 20)]:
            rows = lines(art.frame(observation, width, height, plain))
            assert 4 <= len(rows) <= height and 8 <= max(map(len, rows)) <= width


def test_drawing_leaves_a_runs_module_folder_off_the_path(tmp_path):
    settings, task = resolve_env(EnvSettings(id="qrltui/Maze-v0"))
    Art(settings.model_copy(update={"module_folder": str(tmp_path)}), task)
    assert str(tmp_path) not in sys.path


def test_the_lake_shows_the_player_and_a_fall():
    art = art_of(id="qrltui/FrozenLake-v0")
    assert lines(art.frame(np.eye(16)[6], 4, 4, True)) == ["····", "·O@O", "···O", "O··G"]
    assert lines(art.frame(np.eye(16)[12], 4, 4, True))[3] == "X··G"


def test_the_radio_marks_the_channel_that_would_collide():
    art, env = art_of(id="qrltui/Radio-v0"), make_env(EnvSettings(id="qrltui/Radio-v0"))
    for steps in range(3):
        seen = [env.reset()[0]] + [env.step(3)[0] for _ in range(steps)]
        _, row = place(art.frame(np.eye(16)[seen[-1]], 38, 10, True), "busy ###")
        assert env.step(row - 1)[1] == -1


@pytest.mark.parametrize(
    ("env_id", "observation", "way"),
    [
        ("Pendulum-v1", [1, 0, 0], (0, -1)),
        ("Pendulum-v1", [0, 1, 0], (-1, 0)),
        ("Acrobot-v1", [1, 0, 1, 0, 0, 0], (0, 1)),
        ("Acrobot-v1", [0, 1, 0, 1, 0, 0], (1, -1)),
    ],
)
def test_a_pendulums_tip_lies_where_its_angles_point(env_id, observation, way):
    frame = art_of(id=env_id).frame(np.array(observation, float), 78, 20, True)
    offset = np.subtract(place(frame, "●"), place(frame, "○"))
    assert tuple(np.sign(offset) * (abs(offset) > 1)) == way


def test_the_car_climbs_from_the_valley_to_the_flag():
    art = art_of(id="MountainCar-v0")
    low, high = (art.frame(np.array([x, 0]), 78, 20, True) for x in (-0.52, 0.5))
    assert place(low, "█")[1] >= len(lines(low)) - 3
    assert place(high, "█") == place(low, "│")


def test_the_maze_follows_the_player():
    settings, task = resolve_env(EnvSettings(id="qrltui/Maze-v0", layout="S../#.T"))
    env = make_env(settings)
    env.reset(seed=0)
    observation = Flattener(env.observation_space)(env.step(3)[0])
    assert lines(Art(settings, task).frame(observation, 6, 2, True)) == ["· @@·", "##· TT"]
    coloured = Art(settings, task).frame(observation, 6, 2, False)
    assert [(span.start, span.end) for span in coloured.spans if span.style == "red"] == [(2, 4)]


@pytest.mark.parametrize(("cue", "expected"), [(0, "TT@@tt"), (1, "tt@@TT")])
def test_the_cue_marks_the_target_that_pays(cue, expected):
    art = art_of(id="qrltui/CuedMaze-v0", layout="TST/...")
    state = art.maze.states.index(((1, 0), cue))
    observation = Flattener(art.maze.observation_space)(art.maze.observe(state))
    assert lines(art.frame(observation, 6, 2, True))[0] == expected


@pytest.mark.parametrize("side", [-1, 1])
def test_cart_and_pole_go_the_way_of_the_observation(side):
    rows = lines(art_of(id="CartPole-v1").frame(np.array([side, 0, 0.2 * side, 0]), 61, 12, False))
    cart = (rows[-2].index("█") + rows[-2].rindex("█")) / 2
    tip = next(len(row) - 1 for row in rows if row)
    assert side * (cart - 30) > 5 and side * (tip - cart) > 5


def test_other_environments_show_their_own_text_or_their_values():
    lake = art_of(id="FrozenLake-v1")
    board = lines(lake.frame(np.eye(16)[6], 40, 5, True))
    assert (board[1], board[-1]) == ("· · @@·", "state  6 of 16")
    assert lake.caption(np.eye(16)[6]) == "observation 6"
    assert lines(lake.frame(np.eye(16)[5], 40, 8, True, "\n\x1b[41mS\x1b[0mF\nFG\n")) == [
        "SF",
        "FG",
    ]
    _, car = resolve_env(EnvSettings(id="MountainCar-v0"))
    values = Art(EnvSettings(id="absent:Car-v0"), car).frame(np.array([-0.5, 0.01]), 40, 8, True)
    assert values.plain.split() == ["x0", "-0.5", "x1", "0.01"]


def test_pictures_keep_their_proportions_and_colours():
    image = np.zeros((8, 16, 3))
    image[:, 8:] = [1, 0, 0]
    drawn = picture(image, 8, 20, False)
    assert lines(drawn) == ["▀" * 8] * 2
    assert [span.style.color.triplet for span in drawn.spans[:2]] == [(0, 0, 0), (255, 0, 0)]
    assert lines(picture(image[..., :1], 4, 9, True)) == ["  @@"]
