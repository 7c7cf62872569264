"""MiniGrid as its agent sees it: from the middle of the bottom row, facing up.

The whole room cannot be drawn, because poses that do not see the goal look alike.
"""

import math

import numpy as np
from rich.text import Text

from ..minigrid import LARGEST_CODE
from .board import Tile, board
from .scene import Scene

# In the order of MiniGrid's codes.
_OBJECTS = ("unseen", "empty", "wall", "floor", "door", "key", "ball", "box", "goal", "lava")
_COLOURS = ("red", "green", "blue", "magenta", "yellow", "bright_black")
_DOOR_MARKS = "/DL"  # open, closed, locked
_MARKS = {"unseen": " ", "wall": "#", "key": "k", "ball": "o", "box": "B", "goal": "G", "lava": "~"}


class MiniGridScene(Scene):
    def frame(self, observation: np.ndarray, width: int, height: int, plain: bool) -> Text:
        view = _view(observation)
        tiles = {str(codes): _tile(*codes) for row in view for codes in row}
        cells = np.array([[str(codes) for codes in row] for row in view])
        cells[-1, len(view) // 2] = "agent"
        drawn = {key: tile for key, tile in tiles.items() if tile}
        drawn["agent"] = Tile("^" if plain else "▲", "red", is_block=False)
        return board(cells, drawn, width, height, plain)

    def caption(self, observation: np.ndarray) -> str:
        view = _view(observation)
        ahead, held = (_OBJECTS[view[row][len(view) // 2][0]] for row in (-2, -1))
        return f"{ahead} ahead" + (f", holding a {held}" if held in ("key", "ball", "box") else "")


def _view(observation: np.ndarray) -> list[list[list[int]]]:
    """The codes by row and column: [object, colour, state]."""
    side = math.isqrt(len(observation) // 3)
    codes = np.rint(LARGEST_CODE * np.nan_to_num(observation)).reshape(side, side, 3)
    highest = [len(names) - 1 for names in (_OBJECTS, _COLOURS, _DOOR_MARKS)]
    return codes.clip(0, highest).astype(int).transpose(1, 0, 2).tolist()


def _tile(kind: int, colour: int, state: int) -> Tile | None:
    name = _OBJECTS[kind]
    mark = _DOOR_MARKS[state] if name == "door" else _MARKS.get(name)
    return Tile(mark, _COLOURS[colour], is_block=name in ("wall", "goal")) if mark else None
