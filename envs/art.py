"""Environments drawn as text, from a flat observation.

A `plain` drawing carries its meaning in ASCII characters alone; others also need colour.
"""

import math
from typing import Any

import numpy as np
from rich.color import Color
from rich.style import Style
from rich.text import Text

from . import CUED_MAZE
from .canvas import DOTS_ACROSS, DOTS_DOWN, Canvas, braille, joined, side_by_side, stacked
from .layout import FLOOR, TARGET, WALL
from .maze import CELL_PIXELS, COLOUR, GREY, PLAYER, MazeEnv
from .observations import WHOLE, Part
from .settings import EnvSettings
from .task import CARTPOLES, MAZES, Task, make_env

_CARTPOLE_VALUES = ("position", "velocity", "angle", "spin")
_MOST_IN_A_LINE = 16
_TRACK_END = 2.4
# The true lean, at most 12°, would hardly show in so few cells.
_LEAN_GAIN = 2.5
_SHADES = " .:-=+*#%@"
_OTHER_TARGET = "t"
_MAZE_MARKS = {WALL: "#", TARGET: "T", _OTHER_TARGET: "t", PLAYER: "@"}
_MAZE_COLOURS = {WALL: "bright_black", TARGET: "blue", _OTHER_TARGET: "yellow", PLAYER: "red"}


class Art:
    def __init__(self, settings: EnvSettings, task: Task) -> None:
        self.task = task
        self.is_cartpole = settings.id in CARTPOLES
        self._has_cue = settings.id == CUED_MAZE
        maze: Any = make_env(settings).unwrapped if settings.id in MAZES else None
        self.maze: MazeEnv | None = maze

    @property
    def steps_per_second(self) -> float:
        """A pace at which people can follow the play."""
        return 50.0 if self.is_cartpole else 4.0

    def value_names(self, part: Part) -> list[str]:
        if self.is_cartpole:
            return list(_CARTPOLE_VALUES)
        stem = part.name if len(self.task.parts) > 1 else "x"
        return [f"{stem}{index}" for index in range(part.size)]

    def frame(
        self, observation: np.ndarray, width: int, height: int, plain: bool, rendered: str = ""
    ) -> Text:
        """`rendered` is the environment's own "ansi" text of this moment, if it has one."""
        if self.is_cartpole:
            return _cartpole(observation, width, height)
        if self.maze:
            return self._maze(self.maze, observation, width, height, plain)
        if rendered:
            return stacked(Text.from_ansi(rendered.strip("\n")))
        share = width // len(self.task.parts) - 1
        parts = self.task.parts
        return side_by_side(*(self._part(p, observation, share, height, plain) for p in parts))

    def caption(self, observation: np.ndarray) -> str:
        """The parts of an observation that fit in a line."""
        words = []
        for part in self.task.parts:
            values = observation[part.span]
            if part.kind == "category":
                words.append(f"{part.name} {values.argmax()}")
            elif part.size <= _MOST_IN_A_LINE:
                words.append(f"[{', '.join(f'{value:.3f}' for value in values)}]")
        return " ".join(words)

    def _part(self, part: Part, flat: np.ndarray, width: int, height: int, plain: bool) -> Text:
        values = flat[part.span]
        if part.kind == "image":
            return picture(values.reshape(part.shape), width, height, plain)
        if part.kind == "category":
            return _category(part.name, values, width, height, plain)
        named = list(zip(self.value_names(part), values, strict=True))
        side = max(len(name) for name, _ in named)
        lines = [Text.assemble((name.ljust(side), "dim"), f" {v:9.4g}") for name, v in named]
        rows = max(height, 1)
        room = rows * max(1, (width + 2) // (side + 12))
        if len(lines) > room:
            lines[room - 1 :] = [Text(f"{len(lines) - room + 1} more", "dim")]
        return side_by_side(*(stacked(*lines[at : at + rows]) for at in range(0, len(lines), rows)))

    def _maze(self, maze: MazeEnv, flat: np.ndarray, width: int, height: int, plain: bool) -> Text:
        parts = {part.kind: part for part in self.task.parts}
        image = flat[parts["image"].span].reshape(parts["image"].shape)
        greys = 255 * image[::CELL_PIXELS, ::CELL_PIXELS, 0]
        y, x = np.unravel_index(abs(greys - GREY[PLAYER]).argmin(), greys.shape)
        cells = np.array([list(row) for row in maze.layout.rows])
        if self._has_cue:
            paying = maze.layout.cells(TARGET)[flat[parts["category"].span].argmax()]
            cells[cells == TARGET] = _OTHER_TARGET
            cells[paying[::-1]] = TARGET
        cells[y, x] = PLAYER
        return _grid(cells, width, height, plain)


def _category(name: str, one_hot: np.ndarray, width: int, height: int, plain: bool) -> Text:
    """A square number of categories is usually a board, and is drawn as one too."""
    which = f"{one_hot.argmax():>{len(str(len(one_hot)))}} of {len(one_hot)}"
    label = Text.assemble((f"{'state' if name == WHOLE else name} ", "dim"), which)
    side = math.isqrt(len(one_hot))
    if side**2 != len(one_hot) or side >= height or 2 * side > width:
        return label
    cells = np.where(np.arange(side**2) == one_hot.argmax(), PLAYER, FLOOR).reshape(side, side)
    return stacked(_grid(cells, width, height - 1, plain), label)


def _grid(cells: np.ndarray, width: int, height: int, plain: bool) -> Text:
    rows, columns = cells.shape
    if not plain and (rows > height or 2 * columns > width):
        palette = COLOUR | {_OTHER_TARGET: (230, 180, 40)}
        colours = np.array([[palette[symbol] for symbol in row] for row in cells])
        return picture(colours / 255, width, height, plain)
    tall = max(1, min(height // rows, width // (2 * columns)))
    wide = 2 * tall if 2 * columns <= width else 1
    edge = int(rows * tall + 2 <= height and columns * wide + 2 <= width)
    canvas = Canvas(columns * wide + 2 * edge, rows * tall + 2 * edge)
    if edge:
        canvas.box(0, 0, canvas.width, canvas.height, "bright_black")
    for (row, column), symbol in np.ndenumerate(cells):
        x, y = edge + column * wide, edge + row * tall
        if symbol in _MAZE_MARKS:
            mark = _MAZE_MARKS[symbol] if plain else "█"
            canvas.fill(x, y, wide, tall, mark, _MAZE_COLOURS[symbol])
        else:
            canvas.write(x + (wide - 1) // 2, y + (tall - 1) // 2, "·", "bright_black")
    return canvas.text()


def _cartpole(observation: np.ndarray, width: int, height: int) -> Text:
    position, _, angle, _ = np.clip(np.nan_to_num(observation), -1e3, 1e3)
    canvas = Canvas(max(width, 12), max(4, min(height, 4 + width // 6)))
    track, half_cart = canvas.height - 1, max(2, canvas.width // 16)
    reach = canvas.width / 2 - half_cart - 1
    centre = round((canvas.width - 1) / 2 + reach * np.clip(position / _TRACK_END, -1, 1))
    canvas.write(0, track, f"├{'─' * (canvas.width - 2)}┤", "bright_black")
    canvas.write(canvas.width // 2, track, "┴", "bright_black")
    canvas.write(centre - half_cart, track - 1, "█" * (2 * half_cart + 1), "cyan")
    for wheel in (centre - half_cart + 1, centre + half_cart - 1):
        canvas.write(wheel, track, "●", "cyan")
    length, lean = (track - 1) * DOTS_DOWN - 1, np.clip(_LEAN_GAIN * angle, -1.5, 1.5)
    x, y = joined(
        centre * DOTS_ACROSS + np.array([0, length * math.sin(lean)]),
        length - np.array([0, length * math.cos(lean)]),
    )
    colour = "red" if abs(angle) > math.radians(12) else "yellow"
    for column, row, mark in braille(np.r_[x, x + 1], np.r_[y, y], canvas.width, track - 1):
        canvas.write(column, row, mark, colour)
    return canvas.text()


def picture(image: np.ndarray, width: int, height: int, plain: bool) -> Text:
    """An image (rows, columns, channels) with values in [0, 1], as large as fits."""
    image = np.clip(np.nan_to_num(image), 0, 1)
    if image.shape[2] != 3:
        image = image.mean(axis=2, keepdims=True).repeat(3, axis=2)
    scale = min(width / image.shape[1], 2 * height / image.shape[0])
    scale = math.floor(scale) or scale
    columns = max(1, round(image.shape[1] * scale))
    rows = max(1, math.ceil(image.shape[0] * scale / 2 - 1e-9))
    canvas = Canvas(columns, rows)
    if plain:
        levels = _resized(image, rows, columns).mean(axis=2) * (len(_SHADES) - 1)
        for y, row in enumerate(levels.round().astype(int)):
            canvas.write(0, y, "".join(_SHADES[level] for level in row))
        return canvas.text()
    # Few distinct colours keep the terminal's output short.
    pixels = ((_resized(image, 2 * rows, columns) * 31).round() * 255 / 31).astype(int)
    pairs, which = np.unique(
        np.dstack([pixels[::2], pixels[1::2]]).reshape(-1, 6), axis=0, return_inverse=True
    )
    styles = [
        Style(color=Color.from_rgb(*pair[:3]), bgcolor=Color.from_rgb(*pair[3:]))
        for pair in pairs.tolist()
    ]
    for (y, x), index in np.ndenumerate(which.reshape(rows, columns)):
        canvas.write(x, y, "▀", styles[index])
    return canvas.text()


def _resized(image: np.ndarray, rows: int, columns: int) -> np.ndarray:
    """Each new pixel is the mean of the old ones that it covers."""
    for axis, size in enumerate((rows, columns)):
        starts = np.arange(size) * image.shape[axis] // size
        counts = np.maximum(np.diff(starts, append=image.shape[axis]), 1)
        image = np.add.reduceat(image, starts, axis) / np.expand_dims(counts, (1 - axis, 2))
    return image
