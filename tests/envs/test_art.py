import numpy as np
import pytest

from qrltui.envs.art import Art, picture
from qrltui.envs.observations import Flattener
from qrltui.envs.settings import EnvSettings
from qrltui.envs.task import make_env, resolve_env


def art_of(**settings):
    return Art(*resolve_env(EnvSettings(**settings)))


def lines(text):
    return [line.rstrip() for line in text.plain.split("\n")]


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
    car = art_of(id="MountainCar-v0").frame(np.array([-0.5, 0.01]), 40, 8, True)
    assert car.plain.split() == ["x0", "-0.5", "x1", "0.01"]


def test_pictures_keep_their_proportions_and_colours():
    image = np.zeros((8, 16, 3))
    image[:, 8:] = [1, 0, 0]
    drawn = picture(image, 8, 20, False)
    assert lines(drawn) == ["▀" * 8] * 2
    assert [span.style.color.triplet for span in drawn.spans[:2]] == [(0, 0, 0), (255, 0, 0)]
    assert lines(picture(image[..., :1], 4, 9, True)) == ["  @@"]
