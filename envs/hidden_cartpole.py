"""CartPole with part of its state hidden, so that an agent must remember how it has moved."""

from typing import Any

import numpy as np
from gymnasium import spaces
from gymnasium.envs.classic_control import CartPoleEnv

from .catalogue import CARTPOLE_VIEWS


class HiddenCartPoleEnv(CartPoleEnv):
    """Gymnasium's CartPole, showing only those of (x, ẋ, φ, φ̇) that `view`, an id, stands for."""

    def __init__(self, view: str, render_mode: str | None = None, **options: Any) -> None:
        super().__init__(render_mode=render_mode, **options)
        self._shown = list(CARTPOLE_VIEWS[view])
        whole: Any = self.observation_space
        self.observation_space = spaces.Box(whole.low[self._shown], whole.high[self._shown])

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[np.ndarray, dict[str, Any]]:
        state, info = super().reset(seed=seed, options=options)
        return state[self._shown], info

    def step(self, action: Any) -> tuple[np.ndarray, float, bool, bool, dict[str, Any]]:
        state, reward, terminated, truncated, info = super().step(action)
        return state[self._shown], reward, terminated, truncated, info
