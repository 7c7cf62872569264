"""Acrobot: two links, and the height that the tip must pass."""

import numpy as np
from rich.text import Text

from .scene import Scene
from .sketch import Sketch


class AcrobotScene(Scene):
    steps_per_second = 10.0
    value_names = ("cos 1", "sin 1", "cos 2", "sin 2", "spin 1", "spin 2")
    example = np.array([0.8, 0.6, 0.6, 0.8, 0, 0])

    def frame(self, observation: np.ndarray, width: int, height: int, plain: bool) -> Text:
        cos1, sin1, cos2, sin2, _, _ = np.nan_to_num(observation)
        angles = np.cumsum([np.arctan2(sin1, cos1), np.arctan2(sin2, cos2)])
        x, y = np.cumsum([0, *np.sin(angles)]), np.cumsum([0, *-np.cos(angles)])
        sketch = Sketch.around_origin(width, height, 2.05)
        sketch.mark(0, 1, "╌" * sketch.width, "green" if y[2] > 1 else "bright_black")
        sketch.line(x[:2], y[:2], "cyan", thick=True)
        sketch.line(x[1:], y[1:], "yellow", thick=True)
        sketch.mark(0, 0, "○", "cyan")
        sketch.mark(x[1], y[1], "•", "cyan")
        sketch.mark(x[2], y[2], "●", "yellow")
        return sketch.text()
