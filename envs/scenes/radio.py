"""The radio's channels, one to a row, with the steps to come running to the right."""

import numpy as np
from rich.text import Text

from ..canvas import Canvas
from ..settings import EnvSettings
from ..task import Task
from .scene import Scene

_LABEL, _STEP = 10, 3


class RadioScene(Scene):
    def __init__(self, settings: EnvSettings, task: Task) -> None:
        super().__init__(settings, task)
        self.example = np.eye(1, task.observation_size)[0]

    def frame(self, observation: np.ndarray, width: int, height: int, plain: bool) -> Text:
        channels, busy = self.task.num_actions, self._busy(observation)
        if channels >= height or width < _LABEL + _STEP:
            return Text(self.caption(observation), no_wrap=True, overflow="crop")
        steps = min((width - _LABEL) // _STEP, 2 * channels + 1)
        canvas = Canvas(_LABEL + _STEP * steps, channels + 1)
        canvas.write(_LABEL, 0, "now", "bold")
        canvas.write(_LABEL + _STEP + 1, 0, "later →" if steps > 3 else "", "dim")
        for channel, name in enumerate(self.task.action_names):
            word, colour = ("busy", "red") if channel == busy else ("free", "green")
            canvas.write(0, channel + 1, name, "dim")
            canvas.write(5, channel + 1, word, colour)
            for step in range(steps):
                is_busy = (busy + step) % channels == channel
                mark = ("#" if plain else "█") * _STEP if is_busy else " ·"
                style = "red" if is_busy and not step else "bright_black"
                canvas.write(_LABEL + _STEP * step, channel + 1, mark, style)
        return canvas.text()

    def caption(self, observation: np.ndarray) -> str:
        return f"{self.task.action_names[self._busy(observation)]} busy"

    def _busy(self, observation: np.ndarray) -> int:
        return int(observation.argmax()) % self.task.num_actions
