"""What the steppers of all environments that are no tables have in common."""

from abc import ABC, abstractmethod
from typing import Any

import numpy as np
from keras import ops

from ..settings import EnvSettings

Tensor = Any
Outcome = tuple[Tensor, Tensor, Tensor]


class PhysicsStepper(ABC):
    """(observation − centre)/spread is of order 1 in ordinary play.

    The state is the observation, unless a subclass has its own `state_size` and `observe`.
    """

    observations = None
    noise_size = 0
    centre: np.ndarray
    spread: np.ndarray

    def __init__(self, settings: EnvSettings, dtype: str) -> None:  # noqa: B027
        """Most need neither."""

    @property
    def state_size(self) -> int:
        return len(self.spread)

    def observe(self, state: Tensor) -> Tensor:
        """What the agent sees: from (…, state_size, E) to (…, observation size, E)."""
        return state

    @abstractmethod
    def reset(self, noise: Tensor) -> Tensor:
        """First states, from `noise` that is uniform in [0, 1). Both are (…, state_size, E)."""

    @abstractmethod
    def step(self, state: Tensor, action: Tensor, elapsed: Tensor, noise: Tensor = None) -> Outcome:
        """(state, reward, terminated), with the shapes that `steppers` gives."""


def values_of(state: Tensor) -> list[Tensor]:
    """From (…, state_size, E) to one (…, E) for each value."""
    return [state[..., row, :] for row in range(state.shape[-2])]


def state_of(*values: Tensor) -> Tensor:
    return ops.stack(values, axis=-2)
