import gymnasium
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env

from qrltui.envs import LAKE, RADIO
from qrltui.envs.errors import InputError
from qrltui.envs.resolving import resolve_env
from qrltui.envs.settings import EnvSettings


def play(env_id, actions, **kwargs):
    env = gymnasium.make(env_id, render_mode="ansi", **kwargs)
    assert env.reset(seed=0)[0] == 0
    seen, rewards, terminated, truncated, _ = zip(*map(env.step, actions), strict=True)
    return seen, rewards, terminated, truncated, env.render()


@pytest.mark.parametrize("env_id", [LAKE, RADIO])
def test_passes_gymnasiums_checks(env_id):
    check_env(gymnasium.make(env_id).unwrapped)


def test_the_lake_moves_as_gymnasiums_without_slipping():
    ours = gymnasium.make(LAKE).unwrapped.table
    theirs = gymnasium.make("FrozenLake-v1", is_slippery=False).unwrapped
    for cell in np.flatnonzero(np.isin(theirs.desc.ravel(), [b"S", b"F"])):
        for action, [(_, after, won, ended)] in theirs.P[cell].items():
            assert (ours.next_state[cell, action], ours.terminal[cell, action]) == (after, ended)
            assert ours.reward[cell, action] == (1 if won else -0.2 if ended else -0.01)


def test_the_shortest_way_over_the_lake():
    _, rewards, terminated, _, text = play(LAKE, [1, 1, 2, 1, 2, 2])
    assert sum(rewards) == pytest.approx(0.95) and terminated == (False,) * 5 + (True,)
    assert text == "SFFF\nFHFH\nFFFH\nHFF@"


@pytest.mark.parametrize(("channels", "cycle"), [(4, (1, 6, 11, 12)), (2, (1, 2))])
def test_a_radio_that_dodges_earns_100(channels, cycle):
    actions = [(step + 1) % channels for step in range(100)]
    seen, rewards, terminated, truncated, _ = play(RADIO, actions, channels=channels)
    assert seen == cycle * (100 // channels)
    assert (sum(rewards), any(terminated), truncated.index(True)) == (100, False, 99)


def test_the_third_collision_ends_the_episode():
    seen, rewards, terminated, _, text = play(RADIO, [0] * 9)
    assert seen == (1, 6, 11, 12, 1, 6, 11, 12, 1)
    assert rewards == (-1, 1, 1, 1, -1, 1, 1, 1, -1)
    assert terminated == (False,) * 8 + (True,)
    assert text == ".#..  collisions 3/3"


@pytest.mark.parametrize(
    ("chosen", "max_steps", "best"),
    [
        ({"id": LAKE}, 100, 0.95),
        ({"id": LAKE, "max_steps": 2500}, 2500, 0.95),
        ({"id": LAKE, "max_steps": 5}, 5, -0.05),
        ({"id": RADIO}, 100, 100),
        ({"id": RADIO, "max_steps": 30, "kwargs": {"channels": 2}}, 30, 30),
        ({"id": RADIO, "max_steps": 0}, 0, None),
    ],
)
def test_best_returns(chosen, max_steps, best):
    _, task = resolve_env(EnvSettings(**chosen))
    assert (task.stepping, task.max_steps, task.best_return) == ("table", max_steps, best)


@pytest.mark.parametrize("channels", [1, 33, 2.5, "four"])
def test_bad_channel_counts_are_refused(channels):
    with pytest.raises(InputError, match=r"env\.kwargs\.channels: .* from 2 to 32"):
        resolve_env(EnvSettings(id=RADIO, kwargs={"channels": channels}))
