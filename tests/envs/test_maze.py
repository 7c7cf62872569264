import gymnasium
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env

from qrltui.envs.errors import InputError
from qrltui.envs.layout import read_layout

UP, DOWN, LEFT, RIGHT = range(4)


def make(env="Maze", **settings):
    return gymnasium.make(f"qrltui.envs:qrltui/{env}-v0", **settings)


def walk(env, actions, seed=0):
    env.reset(seed=seed)
    return [env.step(action) for action in actions]


@pytest.mark.parametrize("env", ["Maze", "CuedMaze"])
@pytest.mark.parametrize("random_start", [False, True])
def test_passes_gymnasiums_checks(env, random_start):
    check_env(make(env, random_start=random_start).unwrapped)


def test_picture_has_the_papers_grey_levels():
    picture, _ = make().reset()
    expected = np.full((8, 8), 123)
    expected[0, 0], expected[1, :3], expected[3, 2] = 49, 0, 81
    assert picture.shape == (48, 48, 1)
    np.testing.assert_allclose(picture[..., 0] * 255, np.kron(expected, np.ones((6, 6))), atol=1e-4)


def test_best_path_goes_round_the_wall():
    steps = walk(make(), [RIGHT] * 3 + [DOWN] * 3 + [LEFT])
    assert sum(step[1] for step in steps) == pytest.approx(0.94)
    assert [step[2] for step in steps] == [False] * 6 + [True]
    assert make().unwrapped.table.best_return(100) == 0.94


@pytest.mark.parametrize("action", [UP, LEFT, DOWN])
def test_edges_and_walls_cost_one_and_block(action):
    env = make()
    start, _ = env.reset()
    picture, reward, *_ = env.step(action)
    assert reward == -1
    np.testing.assert_array_equal(picture, start)


def test_drawn_walls_let_the_player_through():
    steps = walk(make(solid_walls=False), [DOWN] * 3 + [RIGHT] * 2)
    assert sum(step[1] for step in steps) == pytest.approx(0.96)
    assert steps[0][0][6, 0, 0] == pytest.approx(49 / 255)


def test_episodes_are_cut_at_100_steps():
    assert [step[3] for step in walk(make(), [UP] * 100)] == [False] * 99 + [True]


def test_random_start_avoids_walls_target_and_closed_rooms():
    env = make(layout="S.T/###/...", random_start=True, render_mode="ansi")
    seen = set()
    for seed in range(40):
        env.reset(seed=seed)
        seen.add(env.render())
    assert seen == {"P.T\n###\n...", ".PT\n###\n..."}


def test_only_the_cued_target_pays():
    env = make("CuedMaze")
    outcomes = set()
    for seed in range(10):
        observation, reward, ended, *_ = walk(env, [LEFT] * 3, seed)[-1]
        outcomes.add((observation["cue"], reward, ended))
    assert outcomes == {(0, 1.0, True), (1, -1.0, True)}


@pytest.mark.parametrize(
    "saved",
    [
        "S.#\n..T\n",
        "\ufeffS.#\r\n..T\r\n\r\n",
        "\n  s.#  \n  ..t",
        "S . #\n. . G\n",
        "S;.;#\n.;.;T\n",
        "sep=;\nS ; . ; # ;\n. ; . ; T ;\n",
        "S\t.\t#\n.\t.\tT\n",
    ],
)
def test_layout_file_as_people_save_it(tmp_path, saved):
    (tmp_path / "maze.txt").write_bytes(saved.encode())
    assert str(read_layout(str(tmp_path / "maze.txt"))) == "S.#/..T"


@pytest.mark.parametrize(
    ("layout", "cause"),
    [
        ("S.#/.T", "row 2 has 2 cells"),
        ("..#/..T", "needs one start"),
        ("S.#/...", "no target"),
        ("S#T", "no path"),
        ("S  #\n...T", "line 1 holds ' '"),
        ("S.#\n.xT", "line 2 holds 'X'"),
        ("absent.txt", "cannot read absent.txt"),
    ],
)
def test_bad_layouts_name_the_cause(layout, cause):
    with pytest.raises(InputError, match=cause):
        make(layout=layout)
