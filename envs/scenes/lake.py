"""The frozen lake."""

import numpy as np
from rich.text import Text

from ..lake import GOAL, HOLE, SIDE, TILES
from .board import PLAYER_TILE, Tile, board
from .scene import Scene

_TILES = {
    HOLE: Tile("O", "blue"),
    GOAL: Tile("G", "green"),
    "@": PLAYER_TILE,
    "X": Tile("X", "red", is_block=False),
}


class LakeScene(Scene):
    example = np.eye(len(TILES))[0]

    def frame(self, observation: np.ndarray, width: int, height: int, plain: bool) -> Text:
        cells, at = np.array(list(TILES)), observation.argmax()
        cells[at] = "X" if cells[at] == HOLE else "@"
        return board(cells.reshape(SIDE, SIDE), _TILES, width, height, plain)

    def caption(self, observation: np.ndarray) -> str:
        return f"cell {observation.argmax()}"
