"""The Cognitive Radio task of Chen et al. 2020, arXiv:1907.00397."""

from typing import Any, NamedTuple

import numpy as np
from gymnasium import spaces

from .errors import whole_number
from .table import TableEnv, TransitionTable

MOST_CHANNELS = 32
_LAST_COLLISION = 3


class _State(NamedTuple):
    last_busy: int
    busy: int
    collisions: int


class RadioEnv(TableEnv):
    """Pick one of n channels, of which channel t mod n is busy at step t.

    A free channel pays 1 and the busy one costs 1. The third collision ends the episode. The
    observation is n·(last busy channel) + (busy channel), or 0 at first; it hides the collisions.
    """

    def __init__(self, channels: int = 4, render_mode: str | None = None) -> None:
        whole_number(channels, 2, MOST_CHANNELS, "env.kwargs.channels")
        self.render_mode, self.channels = render_mode, channels
        self.action_names = tuple(f"ch{channel}" for channel in range(channels))
        self.action_space = spaces.Discrete(channels)  # type: ignore[assignment]
        self.observation_space = spaces.Discrete(channels**2)
        self._states = [_State(0, 0, 0)] + [
            _State(last, (last + 1) % channels, collisions)
            for collisions in range(_LAST_COLLISION + 1)
            for last in range(channels)
        ]
        self.table = self._build_table()

    def observe(self, state: int) -> int:
        return self.channels * self._states[state].last_busy + self._states[state].busy

    def best_return(self, max_steps: int) -> float | None:
        return max_steps or None

    def render(self) -> Any:
        if self.render_mode != "ansi":
            return None
        now = self._states[self.state]
        band = "".join("#" if channel == now.busy else "." for channel in range(self.channels))
        return f"{band}  collisions {now.collisions}/{_LAST_COLLISION}"

    def _build_table(self) -> TransitionTable:
        """After the first, state 1 + n·collisions + last_busy is that of `_states`."""
        _, busy, collisions = np.array(self._states).T[:, :, None]
        collides = np.arange(self.channels) == busy
        collisions = np.minimum(collisions + collides, _LAST_COLLISION)
        return TransitionTable(
            next_state=1 + self.channels * collisions + busy,
            reward=np.where(collides, -1.0, 1.0),
            terminal=collisions == _LAST_COLLISION,
            starts=np.array([0]),
        )
