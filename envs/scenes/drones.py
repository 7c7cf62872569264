"""The drone stand-in from above, with the drones where they measure themselves to be."""

import numpy as np
from rich.text import Text

from ..drones import REACH, USERS, Drones
from .sketch import Sketch
from .team import TeamScene

_CIRCLE = REACH * np.exp(1j * np.linspace(0, 2 * np.pi, 120))
# On a smaller map, or without colour, the circles would hide everything else.
_FEWEST_ROWS_FOR_CIRCLES = 12


class DronesScene(TeamScene):
    rules_class = Drones

    def frame(self, observation: np.ndarray, width: int, height: int, plain: bool) -> Text:
        x, y = self.by_value(observation)[:2].clip(0, 1)
        rows = max(min(height, width // 2), 3)
        # The border takes one cell on each side.
        across, up = 1 / (2 * rows - 2), 1 / (rows - 2)
        sketch = Sketch(2 * rows, rows, -across, 1 + across, -up, 1 + up)
        has_circles = rows >= _FEWEST_ROWS_FOR_CIRCLES and not plain
        for centre in x + 1j * y if has_circles else ():
            # Only the outline of all that is covered: a NaN breaks the line.
            rim = centre + _CIRCLE
            rim[(abs(rim[:, None] - (x + 1j * y)) < 0.999 * REACH).any(axis=1)] = np.nan
            sketch.line(rim.real, rim.imag, "bright_black")
        sketch.box(0, 0, sketch.width, rows, "bright_black")
        label = f" {self.caption(observation)} "
        sketch.write(rows - len(label) // 2, rows - 1, label)
        for user, is_served in zip(USERS, self._served(observation), strict=True):
            sketch.mark(user[0], user[1], *(("●", "green") if is_served else ("×", "red")))
        for drone, centre in enumerate(zip(x, y, strict=True)):
            sketch.mark(*centre, f"{drone:X}", "bold cyan" if plain else "bold reverse cyan")
        return sketch.text()

    def caption(self, observation: np.ndarray) -> str:
        return f"{self._served(observation).sum():.0f}/{len(USERS)} served"

    def _served(self, observation: np.ndarray) -> np.ndarray:
        x, y = self.by_value(observation)[:2, :, None]
        return Drones(self.task.actors).served(x, y)[:, 0]
