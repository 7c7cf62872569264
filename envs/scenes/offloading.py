"""Offloading: how full the edges and the clouds are, and where each edge last sent."""

import numpy as np
from rich.text import Text

from ..canvas import Canvas
from ..offloading import AMOUNTS, CLOUDS, Offloading
from .team import TeamScene

_CLOUDS = {"A": "cyan", "B": "magenta"}
_LABEL, _LONGEST_TANK = len("cloud A "), 40


class OffloadingScene(TeamScene):
    rules_class = Offloading

    def frame(self, observation: np.ndarray, width: int, height: int, plain: bool) -> Text:
        return self.frame_after(observation[None], np.zeros(0, int), width, height, plain)

    def frame_after(
        self, observations: np.ndarray, actions: np.ndarray, width: int, height: int, plain: bool
    ) -> Text:
        _, queues, *clouds = self.by_value(observations[-1]).clip(0, 1)
        pitch = 2 if height >= 2 * (len(queues) + CLOUDS) else 1
        # The clouds decide the reward, so the last edges give way to them.
        edges = min(len(queues), max(height - CLOUDS, 0))
        gap = int(pitch * (edges + CLOUDS - 1) + 1 < height)
        tail = len(" 0.00 empty") if width >= 30 else len(" ▸▸A")
        tank = max(min(width - _LABEL - tail, _LONGEST_TANK), 1)
        canvas = Canvas(_LABEL + tank + tail, pitch * (edges + CLOUDS - 1) + 1 + gap)

        def row(y: int, name: str, level: float, colour: str, note: str, style: str) -> None:
            canvas.write(0, y, name, "dim")
            canvas.write(_LABEL, y, "░" * tank, "bright_black")
            canvas.write(_LABEL, y, "█" * round(level * tank), colour)
            figure = f" {level:.2f}" if width >= 30 else ""
            canvas.write(_LABEL + tank, y, figure)
            canvas.write(_LABEL + tank + len(figure) + 1, y, note, style)

        for edge in range(edges):
            sent = _sent(actions[-1, edge]) if len(actions) else ("", "")
            row(pitch * edge, f"edge {edge}", queues[edge], "yellow", *sent)
        for index, (name, colour) in enumerate(_CLOUDS.items()):
            level = clouds[index][0]
            alarm = {0: "empty", 1: "full"}.get(level, "")
            alarm = "!" if alarm and width < 30 else alarm
            row(pitch * (edges + index) + gap, f"cloud {name}", level, colour, alarm, "bold red")
        return canvas.text()

    def caption(self, observation: np.ndarray) -> str:
        _, queues, *clouds = self.by_value(observation)
        levels = (" ".join(f"{one:.2f}" for one in row) for row in (queues, np.array(clouds)[:, 0]))
        return "edges {}, clouds {}".format(*levels)


def _sent(action: int) -> tuple[str, str]:
    """An arrow for each 0.1, and the cloud's colour."""
    cloud, amount = divmod(int(action), len(AMOUNTS))
    name = list(_CLOUDS)[cloud]
    return f"{'▸' * (amount + 1):>2}{name}", _CLOUDS[name]
