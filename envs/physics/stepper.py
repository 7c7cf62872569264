"""What the steppers of all physical systems have in common."""

from abc import ABC, abstractmethod
from typing import Any

import numpy as np
from keras import ops

Tensor = Any
Outcome = tuple[Tensor, Tensor, Tensor]


class PhysicsStepper(ABC):
    """The state is the observation. (state − centre)/spread is of order 1 in ordinary play."""

    observations = None
    centre: np.ndarray
    spread: np.ndarray

    @property
    def state_size(self) -> int:
        return len(self.spread)

    @abstractmethod
    def reset(self, noise: Tensor) -> Tensor:
        """First states, from `noise` that is uniform in [0, 1). Both are (…, state_size, E)."""

    @abstractmethod
    def step(self, state: Tensor, action: Tensor, elapsed: Tensor) -> Outcome:
        """(state, reward, terminated), with the shapes that `steppers` gives."""


def values_of(state: Tensor) -> list[Tensor]:
    """From (…, state_size, E) to one (…, E) for each value."""
    return [state[..., row, :] for row in range(state.shape[-2])]


def state_of(*values: Tensor) -> Tensor:
    return ops.stack(values, axis=-2)
