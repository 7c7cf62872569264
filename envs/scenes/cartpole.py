"""CartPole: the track, the cart and the pole."""

import math

import numpy as np
from rich.text import Text

from ..canvas import DOTS_ACROSS, DOTS_DOWN, Canvas, braille, joined
from ..catalogue import CARTPOLE_VIEWS
from ..settings import EnvSettings
from ..task import Task
from .scene import Scene

_NAMES = ("position", "velocity", "angle", "spin")
_TRACK_END = 2.4
# The true lean, at most 12°, would hardly show in so few cells.
_LEAN_GAIN = 2.5


class CartPoleScene(Scene):
    steps_per_second = 50.0

    def __init__(self, settings: EnvSettings, task: Task) -> None:
        super().__init__(settings, task)
        self.value_names = tuple(_NAMES[row] for row in CARTPOLE_VIEWS[settings.id])
        self.example = np.zeros(len(self.value_names))

    def frame(self, observation: np.ndarray, width: int, height: int, plain: bool) -> Text:
        values = np.clip(np.nan_to_num(observation), -1e3, 1e3)
        position, angle = values[0], values[self.value_names.index("angle")]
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
