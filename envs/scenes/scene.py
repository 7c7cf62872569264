"""What every environment's drawing offers."""

from abc import ABC, abstractmethod

import numpy as np
from rich.text import Text

from ..settings import EnvSettings
from ..task import Task

_MOST_IN_A_LINE = 16


class Scene(ABC):
    steps_per_second = 4.0
    value_names: tuple[str, ...] = ()
    example: np.ndarray | None = None
    """An observation to show before any has been recorded."""

    def __init__(self, settings: EnvSettings, task: Task) -> None:
        self.task = task

    @abstractmethod
    def frame(self, observation: np.ndarray, width: int, height: int, plain: bool) -> Text: ...

    def frame_after(
        self, observations: np.ndarray, actions: np.ndarray, width: int, height: int, plain: bool
    ) -> Text:
        """An episode so far: T actions and T + 1 observations. Most scenes need only the last."""
        return self.frame(observations[-1], width, height, plain)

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
