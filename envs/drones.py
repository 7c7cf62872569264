"""A stand-in for the drone base stations of Park et al. 2023, arXiv:2302.04445.

It is a covering task of our own, and has nothing of that paper's radio model.
"""

import math
from typing import Any

import numpy as np

from .rules import Array, TeamRules

# NumPy promises that this generator's numbers never change.
USERS = np.random.RandomState(0).uniform(0.05, 0.95, (25, 2))
REACH = 0.2
_MOVES = {"hover": (0, 0), "left": (-1, 0), "right": (1, 0), "down": (0, -1), "up": (0, 1)}
_STRIDE, _NOISE = 0.05, 0.01


class Drones(TeamRules):
    """N drones start in the middle of the unit square, and serve the users within `REACH`.

    A step pays the share of users that are served. A move is off by N(0, 0.01²) in x and in y, and
    so is the position that a drone measures. It sees that position, and the way from there to the
    nearest unserved user, or (0, 0) if there is none. The state is (x, y, measured x, measured y),
    each for all N drones.
    """

    role = "drone"
    action_names = tuple(_MOVES)
    views = dict.fromkeys(("x", "y"), (0.0, 1.0, 0.5, 0.25)) | dict.fromkeys(
        ("user dx", "user dy"), (-1.0, 1.0, 0.0, 0.2)
    )

    def __init__(self, agents: int, arrays: Any = np, dtype: str = "float64") -> None:
        super().__init__(agents, arrays, dtype)
        self.state_size = self.noise_size = 4 * agents

    def reset(self, noise: Array) -> Array:
        _, error = self._errors(noise)
        return self._state(self.arrays.zeros_like(error) + 0.5, error)

    def observe(self, state: Array) -> Array:
        arrays = self.arrays
        x, y, seen_x, seen_y = arrays.split(state, 4, axis=-2)
        served = self.served(x, y)
        # No squared distance in the square exceeds 2.
        ranks = self._squared_distances(seen_x, seen_y) + 4.0 * served[..., None, :, :]
        nearest = arrays.argmin(ranks, axis=-2)
        is_needed = 1.0 - arrays.min(served, axis=-2, keepdims=True)
        to_x = is_needed * (self.look_up(USERS[:, 0], nearest) - seen_x)
        to_y = is_needed * (self.look_up(USERS[:, 1], nearest) - seen_y)
        return self.by_agent(seen_x, seen_y, to_x, to_y)

    def step(self, state: Array, action: Array, noise: Array) -> tuple[Array, Array, Array]:
        arrays = self.arrays
        drift, error = self._errors(noise)
        ways = np.array([*_MOVES.values()]).T
        move = arrays.concatenate([self.look_up(_STRIDE * way, action) for way in ways], axis=-2)
        position = arrays.clip(state[..., : 2 * self.agents, :] + move + drift, 0.0, 1.0)
        reward = arrays.sum(self.served(*arrays.split(position, 2, axis=-2)), axis=-2) / len(USERS)
        return self._state(position, error), reward, self.never(reward)

    def served(self, x: Array, y: Array) -> Array:
        """From positions (…, N, E) to 1 or 0 for each user: (…, users, E)."""
        return self.as_float(self.arrays.min(self._squared_distances(x, y), axis=-3) <= REACH**2)

    def _squared_distances(self, x: Array, y: Array) -> Array:
        """(…, N, users, E)."""
        across = x[..., None, :] - self.column(USERS[:, 0])
        up = y[..., None, :] - self.column(USERS[:, 1])
        return across * across + up * up

    def _errors(self, noise: Array) -> tuple[Array, Array]:
        """Two Gaussian (…, 2N, E) from uniform (…, 4N, E), by the Box–Muller transform."""
        first, second = self.arrays.split(noise, 2, axis=-2)
        size = _NOISE * self.arrays.sqrt(-2.0 * self.arrays.log(1.0 - first))
        return size * self.arrays.cos(math.tau * second), size * self.arrays.sin(math.tau * second)

    def _state(self, position: Array, error: Array) -> Array:
        measured = self.arrays.clip(position + error, 0.0, 1.0)
        return self.arrays.concatenate([position, measured], axis=-2)
