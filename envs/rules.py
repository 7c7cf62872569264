"""Dynamics that are written once, for the Python class and for the compiled step."""

from abc import ABC, abstractmethod
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from .errors import whole_number

Array = Any
FEWEST_AGENTS, USUAL_AGENTS, MOST_AGENTS = 2, 4, 16


class Rules(ABC):
    """A stepper's functions, with the shapes that `steppers` gives. `arrays` is NumPy or keras.ops.

    `low` and `high` bound the observation, and `centre` and `spread` give its usual range.
    A constructor takes `arrays`, `dtype` and the settings that the catalogue lists, by name.
    """

    state_size: int
    noise_size = 0
    action_names: tuple[str, ...]
    low: np.ndarray
    high: np.ndarray
    centre: np.ndarray
    spread: np.ndarray

    def __init__(self, arrays: Any, dtype: str) -> None:
        self.arrays, self.dtype = arrays, dtype

    @abstractmethod
    def reset(self, noise: Array) -> Array: ...

    @abstractmethod
    def observe(self, state: Array) -> Array: ...

    @abstractmethod
    def step(self, state: Array, action: Array, noise: Array) -> tuple[Array, Array, Array]: ...

    def column(self, values: ArrayLike) -> np.ndarray:
        """Constants that are the same for every environment: (…, 1)."""
        return np.asarray(values, self.dtype)[..., None]

    def as_float(self, values: Array) -> Array:
        is_numpy = self.arrays is np
        return values.astype(self.dtype) if is_numpy else self.arrays.cast(values, self.dtype)

    def look_up(self, table: ArrayLike, index: Array) -> Array:
        return self.arrays.take(np.asarray(table, self.dtype), index, axis=0)


class TeamRules(Rules):
    """N agents that share a reward, and play until the time limit. An action is (S, N, E).

    `action_names` are one agent's, and the observation holds one agent's after another's.
    """

    role: str
    views: dict[str, tuple[float, float, float, float]]
    """What each agent sees: by name, a value's (low, high, centre, spread)."""

    def __init__(self, agents: int, arrays: Any = np, dtype: str = "float64") -> None:
        super().__init__(arrays, dtype)
        self.agents = whole_number(agents, FEWEST_AGENTS, MOST_AGENTS, "env.agents")
        self.low, self.high, self.centre, self.spread = np.array([*self.views.values()] * agents).T

    def by_agent(self, *values: Array) -> Array:
        """From one (…, N, E) for each of d values to (…, N·d, E)."""
        stack = self.arrays.stack(values, axis=-2)
        shape = (*stack.shape[:-3], self.agents * len(values), stack.shape[-1])
        return self.arrays.reshape(stack, shape)

    def never(self, reward: Array) -> Array:
        return self.arrays.zeros_like(reward, dtype="bool")
