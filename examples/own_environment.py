"""An environment of your own. In the checkout, train it with

qrltui train --env examples.own_environment:Boat-v0 --steps 30k
"""

from typing import Any

import gymnasium
import numpy as np
from gymnasium import spaces


class BoatEnv(gymnasium.Env[np.ndarray, np.ndarray]):
    """Keep a boat at the buoy, against a current that differs in each episode.

    The observation is (position, current). A step pays 1 at the buoy, and 0 at either bank.
    """

    metadata = {"render_modes": ["ansi"], "render_fps": 4}  # noqa: RUF012
    action_names = ("thrust",)

    def __init__(self, strongest_current: float = 0.5, render_mode: str | None = None) -> None:
        self.render_mode = render_mode
        self._reach = np.array([1, strongest_current], np.float32)
        self.observation_space = spaces.Box(-self._reach, self._reach)
        self.action_space = spaces.Box(-1, 1, (1,))

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[np.ndarray, dict[str, Any]]:
        super().reset(seed=seed)
        self._position, self._current = self.np_random.uniform(-self._reach, self._reach)
        return self._observe(), {}

    def step(self, action: np.ndarray) -> tuple[np.ndarray, float, bool, bool, dict[str, Any]]:
        self._position = np.clip(self._position + 0.2 * (action[0] + self._current), -1, 1)
        return self._observe(), float(1 - abs(self._position)), False, False, {}

    def render(self) -> Any:
        water = ["~"] * 21
        water[10] = "o"
        water[round(10 + 10 * self._position)] = "B"
        return f"|{''.join(water)}|\ncurrent {self._current:+.2f}"

    def _observe(self) -> np.ndarray:
        return np.array([self._position, self._current], np.float32)


gymnasium.register("Boat-v0", f"{__name__}:BoatEnv", max_episode_steps=30)
