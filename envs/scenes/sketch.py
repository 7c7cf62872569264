"""Line drawings in an environment's own coordinates."""

import numpy as np
from numpy.typing import ArrayLike

from ..canvas import DOTS_ACROSS, DOTS_DOWN, Canvas, braille, joined


class Sketch(Canvas):
    """Shows x from `left` to `right`, and y from `bottom` up to `top`."""

    def __init__(
        self, width: int, height: int, left: float, right: float, bottom: float, top: float
    ) -> None:
        super().__init__(max(width, 1), max(height, 1))
        self._left, self._top = left, top
        self._across = (self.width * DOTS_ACROSS - 1) / (right - left)
        self._down = (self.height * DOTS_DOWN - 1) / (top - bottom)

    @classmethod
    def around_origin(cls, width: int, height: int, reach: float) -> "Sketch":
        """The largest that looks square."""
        rows = min(height, width // 2)
        return cls(2 * rows, rows, -reach, reach, -reach, reach)

    def line(self, x: ArrayLike, y: ArrayLike, colour: str, thick: bool = False) -> None:
        across, down = joined(*self._dots(x, y))
        if thick:
            across, down = np.r_[across, across + 1, across], np.r_[down, down, down + 1]
        for column, row, mark in braille(across, down, self.width, self.height):
            self.write(column, row, mark, colour)

    def mark(self, x: float, y: float, text: str, colour: str) -> None:
        """`text`, centred on a point."""
        across, down = (round(float(dot)) for dot in self._dots(x, y))
        self.write(across // DOTS_ACROSS - len(text) // 2, down // DOTS_DOWN, text, colour)

    def _dots(self, x: ArrayLike, y: ArrayLike) -> tuple[np.ndarray, np.ndarray]:
        return np.subtract(x, self._left) * self._across, np.subtract(self._top, y) * self._down
