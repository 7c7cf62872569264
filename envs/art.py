"""Environments drawn as text, from a flat observation.

A `plain` drawing carries its meaning in ASCII characters alone; others also need colour. Drawing
imports neither a user's module nor MiniGrid, so opening someone's run runs no code from it.
"""

import numpy as np
from rich.text import Text

from .canvas import stacked
from .catalogue import entry, load
from .minigrid import is_minigrid
from .observations import Part
from .scenes.cartpole import CartPoleScene
from .scenes.maze import MazeScene
from .scenes.minigrid import MiniGridScene
from .scenes.picture import picture
from .scenes.scene import Scene
from .scenes.values import ValuesScene, numbered_names
from .settings import EnvSettings
from .task import Task

__all__ = ["Art", "picture"]


def _scene_of(settings: EnvSettings, task: Task) -> Scene:
    if own := entry(settings.id).scene:
        return load(own)(settings, task)
    return (MiniGridScene if is_minigrid(settings.id) else ValuesScene)(settings, task)


class Art:
    def __init__(self, settings: EnvSettings, task: Task) -> None:
        self._scene = scene = _scene_of(settings, task)
        self.task = task
        self.has_scene = not isinstance(scene, ValuesScene)
        """The environment has a drawing of its own."""
        self.is_cartpole = isinstance(scene, CartPoleScene)
        self.maze = scene.maze if isinstance(scene, MazeScene) else None
        self.example = scene.example
        """An observation to show before any has been recorded, if one is known."""
        self.steps_per_second = scene.steps_per_second
        """A pace at which people can follow the play."""

    def value_names(self, part: Part) -> list[str]:
        return list(self._scene.value_names) or numbered_names(self.task, part)

    def frame(
        self, observation: np.ndarray, width: int, height: int, plain: bool, rendered: str = ""
    ) -> Text:
        """`rendered` is the environment's own "ansi" text of this moment, if it has one."""
        if rendered and not self.has_scene:
            return stacked(Text.from_ansi(rendered.strip("\n")))
        return self._scene.frame(observation, width, height, plain)

    def frame_after(
        self,
        observations: np.ndarray,
        actions: np.ndarray,
        width: int,
        height: int,
        plain: bool,
        rendered: str = "",
    ) -> Text:
        """The last of T + 1 `observations`, and in some scenes how T `actions` led there."""
        if self.has_scene:
            return self._scene.frame_after(observations, actions, width, height, plain)
        return self.frame(observations[-1], width, height, plain, rendered)

    def caption(self, observation: np.ndarray) -> str:
        """The observation in a line, as far as it fits."""
        return self._scene.caption(observation)
