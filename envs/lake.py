"""The shortest-path FrozenLake of Chen et al. 2020, arXiv:1907.00397."""

from typing import Any

import numpy as np
from gymnasium import spaces

from .table import TableEnv, TransitionTable

SIDE = 4
TILES = "".join(("SFFF", "FHFH", "FFFH", "HFFG"))
HOLE, GOAL = "HG"
_MOVES = {"left": (-1, 0), "down": (0, 1), "right": (1, 0), "up": (0, -1)}
_ENDINGS = {HOLE: -0.2, GOAL: 1.0}
_MOVE_REWARD = -0.01


class LakeEnv(TableEnv):
    """Gymnasium's 4×4 lake with no slipping. The observation is the cell, counted row by row.

    The goal pays 1 and a hole costs 0.2; both end the episode. Any other step costs 0.01.
    """

    action_names = tuple(_MOVES)

    def __init__(self, render_mode: str | None = None) -> None:
        self.render_mode = render_mode
        self.action_space = spaces.Discrete(len(_MOVES))  # type: ignore[assignment]
        self.observation_space = spaces.Discrete(len(TILES))
        after = np.array([[_moved(at, *by) for by in _MOVES.values()] for at in range(len(TILES))])
        reward = np.array([_ENDINGS.get(tile, _MOVE_REWARD) for tile in TILES])
        is_ending = np.array([tile in _ENDINGS for tile in TILES])
        self.table = TransitionTable(after, reward[after], is_ending[after], np.array([0]))

    def observe(self, state: int) -> int:
        return state

    def render(self) -> Any:
        if self.render_mode != "ansi":
            return None
        tiles = f"{TILES[: self.state]}@{TILES[self.state + 1 :]}"
        return "\n".join(tiles[at : at + SIDE] for at in range(0, len(tiles), SIDE))


def _moved(cell: int, right: int, down: int) -> int:
    y, x = divmod(cell, SIDE)
    is_inside = 0 <= x + right < SIDE and 0 <= y + down < SIDE
    return cell + SIDE * down + right if is_inside else cell
