"""Finite environments as transition tables, shared by the Gymnasium class and the compiled step."""

from dataclasses import dataclass
from typing import Any

import gymnasium
import numpy as np


@dataclass(frozen=True)
class TransitionTable:
    """`next_state`, `reward` and `terminal` are (states, actions). `starts` are equally likely.

    Step t of an episode, counted from 1, pays reward·(1 − fade·t).
    """

    next_state: np.ndarray
    reward: np.ndarray
    terminal: np.ndarray
    starts: np.ndarray
    fade: float = 0.0

    def share_paid(self, elapsed: int) -> float:
        """Of the reward, for the step that follows `elapsed` others."""
        return 1 - self.fade * (elapsed + 1)

    def states_reaching(self, ending: np.ndarray) -> np.ndarray:
        """A mask of the states that can get to a transition in the (states, actions) mask."""
        reaching = np.asarray(ending.any(axis=1))
        while True:
            wider = reaching | (reaching[self.next_state] & ~self.terminal).any(axis=1)
            if (wider == reaching).all():
                return reaching
            reaching = wider

    def best_return(self, horizon: int) -> float:
        """The highest expected return within `horizon` steps, by dynamic programming."""
        value = np.zeros(len(self.reward))
        for elapsed in reversed(range(horizon)):
            reward = self.reward * self.share_paid(elapsed)
            value = (reward + ~self.terminal * value[self.next_state]).max(axis=1)
        return round(float(value[self.starts].mean()), 10)


class TableEnv(gymnasium.Env[Any, int]):
    """A Gymnasium environment that follows `table`. A subclass says what each state looks like."""

    metadata: dict[str, Any] = {"render_modes": ["ansi"], "render_fps": 4}  # noqa: RUF012
    table: TransitionTable
    action_names: tuple[str, ...]
    state: int

    def observe(self, state: int) -> Any:
        raise NotImplementedError

    def time_limit(self, asked: int) -> int:
        """The longest episode, under a limit from outside; 0 is none."""
        return asked

    def best_return(self, max_steps: int) -> float | None:
        """Where going in circles does not pay, no best path is longer than the number of states."""
        states = len(self.table.reward)
        return self.table.best_return(min(max_steps or states, states))

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Any, dict[str, Any]]:
        super().reset(seed=seed)
        self.state = int(self.np_random.choice(self.table.starts))
        self._elapsed = 0
        return self.observe(self.state), {}

    def step(self, action: int) -> tuple[Any, float, bool, bool, dict[str, Any]]:
        if not self.action_space.contains(action):
            raise ValueError(f"{action!r} is not an action of {self.action_space}")
        move = self.state, action
        self.state = int(self.table.next_state[move])
        reward = float(self.table.reward[move]) * self.table.share_paid(self._elapsed)
        self._elapsed += 1
        return self.observe(self.state), reward, bool(self.table.terminal[move]), False, {}
