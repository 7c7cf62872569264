"""Finite environments as transition tables, shared by the Gymnasium class and the compiled step."""

from dataclasses import dataclass
from typing import Any

import gymnasium
import numpy as np


@dataclass(frozen=True)
class TransitionTable:
    """`next_state`, `reward` and `terminal` are (states, actions). `starts` are equally likely."""

    next_state: np.ndarray
    reward: np.ndarray
    terminal: np.ndarray
    starts: np.ndarray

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
        for _ in range(horizon):
            value = (self.reward + ~self.terminal * value[self.next_state]).max(axis=1)
        return round(float(value[self.starts].mean()), 10)


class TableEnv(gymnasium.Env[Any, int]):
    """A Gymnasium environment that follows `table`. A subclass says what each state looks like."""

    table: TransitionTable
    action_names: tuple[str, ...]
    state: int

    def observe(self, state: int) -> Any:
        raise NotImplementedError

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Any, dict[str, Any]]:
        super().reset(seed=seed)
        self.state = int(self.np_random.choice(self.table.starts))
        return self.observe(self.state), {}

    def step(self, action: int) -> tuple[Any, float, bool, bool, dict[str, Any]]:
        if not self.action_space.contains(action):
            raise ValueError(f"{action!r} is not an action of {self.action_space}")
        move = self.state, action
        self.state = int(self.table.next_state[move])
        reward, terminated = float(self.table.reward[move]), bool(self.table.terminal[move])
        return self.observe(self.state), reward, terminated, False, {}
