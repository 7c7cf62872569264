"""The policy and its values in each cell of a maze or of the frozen lake."""

from dataclasses import dataclass

import numpy as np
from rich.text import Text

from ..envs import LAKE, lake
from ..envs.canvas import Canvas, centred, side_by_side, stacked
from ..envs.catalogue import MAZES
from ..envs.layout import TARGET, WALL
from ..envs.maze import MazeEnv
from ..store.recordings import Views
from .agent_art import AgentArt
from .axes import Axis
from .look import FAINT, Look, fitted

Cell = tuple[int, int]
MAPPED = (*MAZES, LAKE)
_ARROWS = {"up": "↑", "down": "↓", "left": "←", "right": "→"}
# What fills a cell in which the agent never acts: the filling, a letter on it, and the style.
_WALL, _TARGET = ("▒", "", "dim"), (" ", "T", "reverse blue")
_LAKE_TILES = {lake.HOLE: (" ", "O", "reverse blue"), lake.GOAL: (" ", "G", "reverse green")}


@dataclass(frozen=True)
class _Grid:
    width: int
    height: int
    states: dict[Cell, int]
    tiles: dict[Cell, tuple[str, str, str]]
    shaded: frozenset[Cell] = frozenset()
    """Walls that can be walked through."""


def policy_map(art: AgentArt, views: Views, row: int, width: int, height: int, look: Look) -> Text:
    """The preferred move and the estimated value in each cell; one map for each cue."""
    if art.blueprint.settings.env.id not in MAPPED:
        return centred(Text("Only the mazes and the lake have a map", "dim"), width, height)
    grids = _maze_grids(art.maze) if art.maze else [_lake_grid()]
    arrows = [_ARROWS[art.task.action_names[best]] for best in views.outputs[row].argmax(axis=1)]
    values, cues = views.values[row], len(grids)
    if cues == 1:
        return centred(_map(grids[0], arrows, values, width, height, look), width, height)
    is_wide = width // cues >= 5 * grids[0].width or height // cues <= grids[0].height
    size = ((width + 2) // cues - 2, height - 1) if is_wide else (width, height // cues - 1)
    maps = [
        stacked(Text(f"cue {cue}", "dim"), _map(grid, arrows, values, *size, look))
        for cue, grid in enumerate(grids)
    ]
    return centred(side_by_side(*maps) if is_wide else stacked(*maps), width, height)


def _maze_grids(maze: MazeEnv) -> list[_Grid]:
    layout, walls = maze.layout, frozenset(maze.layout.cells(WALL))
    tiles = dict.fromkeys(walls - {cell for cell, _ in maze.states}, _WALL)
    tiles |= dict.fromkeys(layout.cells(TARGET), _TARGET)
    by_cue: dict[int, dict[Cell, int]] = {}
    for state, (cell, cue) in enumerate(maze.states):
        by_cue.setdefault(cue, {})[cell] = state
    return [_Grid(layout.width, layout.height, own, tiles, walls) for own in by_cue.values()]


def _lake_grid() -> _Grid:
    cells = {(at % lake.SIDE, at // lake.SIDE): at for at in range(len(lake.TILES))}
    tiles = {
        c: _LAKE_TILES[lake.TILES[at]] for c, at in cells.items() if lake.TILES[at] in _LAKE_TILES
    }
    return _Grid(lake.SIDE, lake.SIDE, cells, tiles)


def _map(
    grid: _Grid, arrows: list[str], values: np.ndarray, width: int, height: int, look: Look
) -> Text:
    wide = max(1, min(8, width // grid.width))
    tall = max(1, min(height // grid.height, wide // 2))
    canvas = Canvas(wide * grid.width, tall * grid.height)
    strengths = np.nan_to_num(Axis.around(values).place(values))
    for (x, y), state in grid.states.items():
        tint = look.tint("cyan", 0.02 + 0.38 * round(strengths[state], 1))
        ground = f"on {FAINT}" if (x, y) in grid.shaded else f"on {tint}" if tint else ""
        arrow, value = arrows[state], _brief(values[state], wide - 1 if tall > 1 else wide - 2)
        lines = [arrow, value] if tall > 1 and value else [arrow + value if wide >= 5 else arrow]
        canvas.fill(x * wide, y * tall, wide, tall, " ", ground)
        for down, line in enumerate(lines, y * tall + (tall - len(lines)) // 2):
            shown = fitted(Text(line.center(wide) if tall > 1 or not value else line), wide).plain
            canvas.write(x * wide, down, shown, ground)
            if arrow in shown:
                canvas.write(x * wide + shown.index(arrow), down, arrow, f"bold {ground}")
    for (x, y), (filling, letter, style) in grid.tiles.items():
        canvas.fill(x * wide, y * tall, wide, tall, filling, style)
        canvas.write(
            x * wide + (wide - 1) // 2, y * tall + (tall - 1) // 2, letter, f"bold {style}"
        )
    return canvas.text()


def _brief(value: float, room: int) -> str:
    """`value` with as many decimals, up to 2, as `room` allows; nothing if there is none."""
    if np.isnan(value):
        return ""
    forms = (f"{value:z.{decimals}f}" for decimals in (2, 1, 0))
    short = [f.replace("0.", ".", 1) if f.startswith(("0.", "-0.")) else f for f in forms]
    return next((form for form in short if len(form) <= room), short[-1])
