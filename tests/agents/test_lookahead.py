from contextlib import closing

import pytest

from qrltui.agents.lookahead import Lookahead


@pytest.fixture
def calls():
    return []


@pytest.fixture
def ahead(calls):
    def step(state, count):
        calls.append((state[0], count))
        return [state[0] + count], f"{count} from {state[0]}"

    with closing(Lookahead(step)) as lookahead:
        yield lookahead


def test_steady_calls_are_each_made_once_and_one_in_advance(ahead, calls):
    state = [0]
    for _ in range(4):
        state, _ = ahead(state, 2)
    ahead.close()
    assert state == [8]
    assert calls == [(0, 2), (2, 2), (4, 2), (6, 2), (8, 2)]


def test_a_wrong_guess_is_dropped(ahead):
    state = ahead(ahead([0], 2)[0], 2)[0]
    assert ahead([100], 2) == ([102], "2 from 100")
    assert ahead(state, 1) == ([5], "1 from 4")
    state = ahead(ahead([0], 2)[0], 2)[0]
    assert ahead(state, 3) == ([7], "3 from 4")
