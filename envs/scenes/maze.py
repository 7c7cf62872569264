"""The mazes, with the player found in the picture."""

from typing import Any

import numpy as np
from rich.text import Text

from .. import CUED_MAZE
from ..layout import TARGET, WALL
from ..making import make_env
from ..maze import CELL_PIXELS, COLOUR, GREY, PLAYER, MazeEnv
from ..observations import Flattener
from ..settings import EnvSettings
from ..task import Task
from .board import PLAYER_TILE, Tile, board
from .picture import picture
from .scene import Scene

_OTHER_TARGET = "t"
_TILES = {
    WALL: Tile("#", "bright_black"),
    TARGET: Tile("T", "blue"),
    _OTHER_TARGET: Tile("t", "yellow"),
    PLAYER: PLAYER_TILE,
}
_PALETTE = COLOUR | {_OTHER_TARGET: (230, 180, 40)}


class MazeScene(Scene):
    def __init__(self, settings: EnvSettings, task: Task) -> None:
        super().__init__(settings, task)
        maze: Any = make_env(settings).unwrapped
        self.maze: MazeEnv = maze
        self.example = Flattener(maze.observation_space)(maze.observe(maze.table.starts[0]))
        self._has_cue = settings.id == CUED_MAZE

    def frame(self, observation: np.ndarray, width: int, height: int, plain: bool) -> Text:
        layout, parts = self.maze.layout, {part.kind: part for part in self.task.parts}
        image = observation[parts["image"].span].reshape(parts["image"].shape)
        greys = 255 * image[::CELL_PIXELS, ::CELL_PIXELS, 0]
        y, x = np.unravel_index(abs(greys - GREY[PLAYER]).argmin(), greys.shape)
        cells = np.array([list(row) for row in layout.rows])
        if self._has_cue:
            paying = layout.cells(TARGET)[observation[parts["category"].span].argmax()]
            cells[cells == TARGET] = _OTHER_TARGET
            cells[paying[::-1]] = TARGET
        cells[y, x] = PLAYER
        if not plain and (layout.height > height or 2 * layout.width > width):
            colours = np.array([[_PALETTE[symbol] for symbol in row] for row in cells])
            return picture(colours / 255, width, height, plain)
        return board(cells, _TILES, width, height, plain)
