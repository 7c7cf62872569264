"""A simulator with channels, whose readouts can be sampled.

A run has two halves. `expect` depends on the inputs alone, so it can be put in a table. `sample`
makes one step's readouts from that, with the step's own key.
"""

from abc import ABC, abstractmethod
from typing import Any, NamedTuple

from keras import ops

from ..engine import Tensor, Tree
from .settings import Levels


class Expected(NamedTuple):
    readouts: Tensor  # (S, readouts, B): the means over endless shots
    kept_norm: Tensor  # (S, B)
    law: Tensor  # (S, ·, B): what fixes the distribution of one shot


class NoisySimulator(ABC):
    def __init__(self, inner: Any, levels: Levels, dtype: str) -> None:
        self._inner, self._levels, self._dtype = inner, levels, dtype

    def prepare(self, weights: Tensor) -> Tree:
        return self._inner.prepare(weights)

    def run(self, prepared: Tree, inputs: Tensor) -> tuple[Tensor, Tensor]:
        """As any simulator's: the mean readouts, and the kept norm."""
        return self.expect(prepared, inputs)[:2]

    def sample(self, means: Tensor, law: Tensor, keys: Tensor) -> Tensor:
        """The mean of the shots that `keys` (S, 1, B) pick, with the gradient of `means`."""
        shots, exact = ops.convert_to_tensor(self._levels.shots), ops.stop_gradient(means)
        drawn = self._draw(ops.maximum(shots, 1.0), exact, ops.stop_gradient(law), keys)
        return ops.where(shots > 0, ops.stop_gradient(drawn), exact) + (means - exact)

    @abstractmethod
    def expect(self, prepared: Tree, inputs: Tensor) -> Expected: ...

    @abstractmethod
    def _draw(self, shots: Tensor, means: Tensor, law: Tensor, keys: Tensor) -> Tensor: ...
