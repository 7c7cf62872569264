"""Pendulum: a rod on a pivot, and a mark where it should stand."""

import numpy as np
from rich.text import Text

from .scene import Scene
from .sketch import Sketch

_NEARLY_UP = 0.2


class PendulumScene(Scene):
    steps_per_second = 20.0
    value_names = ("cos", "sin", "spin")
    example = np.array([0.8, -0.6, 0])

    def frame(self, observation: np.ndarray, width: int, height: int, plain: bool) -> Text:
        cos, sin, _ = np.nan_to_num(observation)
        # As in Gymnasium's picture, angles run anticlockwise from upright.
        angle = np.arctan2(sin, cos)
        x, y = -np.sin(angle), np.cos(angle)
        sketch = Sketch.around_origin(width, height, 1.25)
        sketch.mark(0, 1.25, "▾", "green" if abs(angle) < _NEARLY_UP else "bright_black")
        sketch.line([0, x], [0, y], "yellow", thick=True)
        sketch.mark(0, 0, "○", "cyan")
        sketch.mark(x, y, "●", "yellow")
        return sketch.text()
