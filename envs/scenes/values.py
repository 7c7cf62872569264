"""Any environment, drawn from the parts of its observation."""

import math

import numpy as np
from rich.text import Text

from ..canvas import side_by_side, stacked
from ..observations import WHOLE, Part
from ..task import Task
from .board import PLAYER_TILE, board
from .picture import picture
from .scene import Scene


class ValuesScene(Scene):
    def frame(self, observation: np.ndarray, width: int, height: int, plain: bool) -> Text:
        parts = self.task.parts
        share = width // len(parts) - 1
        return side_by_side(*(self._part(p, observation, share, height, plain) for p in parts))

    def _part(self, part: Part, flat: np.ndarray, width: int, height: int, plain: bool) -> Text:
        values = flat[part.span]
        if part.kind == "image":
            return picture(values.reshape(part.shape), width, height, plain)
        if part.kind == "category":
            return _category(part.name, values, width, height, plain)
        return _numbers(numbered_names(self.task, part), values, width, height)


def numbered_names(task: Task, part: Part) -> list[str]:
    if task.agents:
        each = range(part.size // task.actors)
        return [f"{agent} x{index}" for agent in task.agents for index in each]
    stem = part.name if len(task.parts) > 1 else "x"
    return [f"{stem}{index}" for index in range(part.size)]


def _numbers(names: list[str], values: np.ndarray, width: int, height: int) -> Text:
    side, named = max(map(len, names)), zip(names, values, strict=True)
    lines = [Text.assemble((name.ljust(side), "dim"), f" {value:9.4g}") for name, value in named]
    rows = max(height, 1)
    room = rows * max(1, (width + 2) // (side + 12))
    if len(lines) > room:
        lines[room - 1 :] = [Text(f"{len(lines) - room + 1} more", "dim")]
    return side_by_side(*(stacked(*lines[at : at + rows]) for at in range(0, len(lines), rows)))


def _category(name: str, one_hot: np.ndarray, width: int, height: int, plain: bool) -> Text:
    """A square number of categories is usually a board, and is drawn as one too."""
    which = f"{one_hot.argmax():>{len(str(len(one_hot)))}} of {len(one_hot)}"
    label = Text.assemble((f"{'state' if name == WHOLE else name} ", "dim"), which)
    side = math.isqrt(len(one_hot))
    if side**2 != len(one_hot) or side >= height or 2 * side > width:
        return label
    cells = np.where(np.arange(side**2) == one_hot.argmax(), "@", ".").reshape(side, side)
    return stacked(board(cells, {"@": PLAYER_TILE}, width, height - 1, plain), label)
