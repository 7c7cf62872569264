"""A PettingZoo parallel environment as one Gymnasium environment, in which a team acts at once."""

from collections.abc import Mapping
from typing import Any

import gymnasium
import numpy as np
from gymnasium import spaces

from .actions import names_of_actions
from .errors import InputError


class TeamEnv(gymnasium.Env[np.ndarray, np.ndarray]):
    """Observations and actions are flat, agent after agent. The reward is the agents' mean.

    An agent that has finished, or has yet to join, is seen as zeros, earns 0, and its action is
    dropped. The episode ends when no agent is left, or after `max_steps` unless that is 0.
    """

    def __init__(self, parallel: Any, max_steps: int) -> None:
        self.parallel, self.max_steps = parallel, max_steps
        self.agents = tuple(parallel.possible_agents)
        self.metadata = {"render_modes": []} | getattr(parallel, "metadata", {})
        self.render_mode = getattr(parallel, "render_mode", None)
        self._views = {agent: parallel.observation_space(agent) for agent in self.agents}
        self._moves = {agent: parallel.action_space(agent) for agent in self.agents}
        low, high = _joined_bounds(map(spaces.flatten_space, self._views.values()))
        self.observation_space = spaces.Box(np.minimum(low, 0), np.maximum(high, 0))
        first = self._moves[self.agents[0]]
        if isinstance(first, spaces.Discrete):
            self.action_space = spaces.MultiDiscrete([int(first.n)] * len(self.agents))
        else:
            self.action_space = spaces.Box(*_joined_bounds(self._moves.values()))
        names = names_of_actions(first, getattr(parallel.unwrapped, "action_names", None))
        self.action_names = tuple(f"{agent} {name}" for agent in self.agents for name in names)
        self._size = len(low) // len(self.agents)

    def join(self, observations: Mapping[Any, Any]) -> np.ndarray:
        """The team's observation, from those of the agents that have one."""
        rows = np.zeros((len(self.agents), self._size), np.float32)
        for row, (agent, space) in zip(rows, self._views.items(), strict=True):
            if agent in observations:
                flat = np.asarray(spaces.flatten(space, observations[agent]))
                if flat.shape != row.shape:
                    raise InputError(f"what '{agent}' sees is not an observation of {space}.")
                row[:] = flat
        return rows.ravel()

    def split(self, action: Any) -> dict[Any, Any]:
        """Every agent's action, as an element of its own space."""
        rows = np.reshape(action, (len(self.agents), -1))
        return {
            agent: _element(space, row)
            for (agent, space), row in zip(self._moves.items(), rows, strict=True)
        }

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[np.ndarray, dict[str, Any]]:
        super().reset(seed=seed)
        observations, infos = self.parallel.reset(seed=seed, options=options)
        self._elapsed = 0
        given = (*observations.values(), *(infos or {}).values())
        masks = [one.get("action_mask") for one in given if isinstance(one, Mapping)]
        has_mask = any(mask is not None for mask in masks)
        return self.join(observations), {"action_mask": masks} if has_mask else {}

    def step(self, action: Any) -> tuple[np.ndarray, float, bool, bool, dict[str, Any]]:
        actions, playing = self.split(action), list(self.parallel.agents)
        seen, paid, ended, _, _ = self.parallel.step({agent: actions[agent] for agent in playing})
        self._elapsed += 1
        rewards = np.array([paid.get(agent, 0.0) for agent in self.agents], float)
        is_over = not self.parallel.agents
        # If any of the last agents was only cut off, the team had more to come.
        terminated = is_over and all(ended.get(agent, False) for agent in playing)
        truncated = not terminated and (is_over or 0 < self.max_steps <= self._elapsed)
        return self.join(seen), float(rewards.mean()), terminated, truncated, {"rewards": rewards}

    def render(self) -> Any:
        return self.parallel.render()

    def close(self) -> None:
        self.parallel.close()


def _joined_bounds(boxes: Any) -> tuple[np.ndarray, np.ndarray]:
    low, high = np.hstack([[box.low.ravel(), box.high.ravel()] for box in boxes], dtype=float)
    largest = np.finfo(np.float32).max
    return tuple(ends.clip(-largest, largest).astype(np.float32) for ends in (low, high))


def _element(space: Any, values: np.ndarray) -> Any:
    if isinstance(space, spaces.Discrete):
        return int(space.start + values[0])
    # The team's bounds are rounded to float32, so a value may lie just outside the agent's.
    return np.clip(values.reshape(space.shape).astype(space.dtype), space.low, space.high)
