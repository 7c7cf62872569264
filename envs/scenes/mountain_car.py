"""MountainCar: the valley, the flag and the car."""

import math

import numpy as np
from rich.text import Text

from .scene import Scene
from .sketch import Sketch

_LEFT_END, _RIGHT_END = -1.2, 0.6


class MountainCarScene(Scene):
    steps_per_second = 30.0
    value_names = ("position", "velocity")
    example = np.array([-0.5, 0])

    def frame(self, observation: np.ndarray, width: int, height: int, plain: bool) -> Text:
        position = np.clip(np.nan_to_num(observation[0]), _LEFT_END, _RIGHT_END)
        goal = 0.45 if self.task.is_continuous else 0.5
        rows = max(3, min(height, 2 + width // 5))
        # The hills span 2, and two rows stay free above them for the flag.
        row = 2 / (rows - 2)
        sketch = Sketch(width, rows, _LEFT_END - 0.05, _RIGHT_END + 0.05, -1, 1 + 2 * row)
        road = np.linspace(_LEFT_END, _RIGHT_END, 60)
        sketch.line(road, [_height(x) for x in road], "bright_black")
        sketch.mark(goal, _height(goal) + row, "│", "green")
        sketch.mark(goal, _height(goal) + 2 * row, "▶", "green")
        sketch.mark(position, _height(position) + row, "●█●", "cyan")
        return sketch.text()


def _height(position: float) -> float:
    return math.sin(3 * position)
