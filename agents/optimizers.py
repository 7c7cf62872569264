"""Update rules on flat weights (seeds, weights), each seed with its own rates.

Keras's optimisers have no stateless form on TensorFlow and no seed axis.
"""

from typing import NamedTuple

import numpy as np
from keras import ops

from .engine import Tensor

BETA_1, BETA_2, EPSILON = 0.9, 0.999, 1e-7


class Adam(NamedTuple):
    steps: Tensor  # (S, 1)
    momentum: Tensor
    velocity: Tensor

    @classmethod
    def start(cls, weights: np.ndarray) -> "Adam":
        return cls(np.zeros((len(weights), 1), np.int32), 0 * weights, 0 * weights)

    def step(self, weights: Tensor, gradient: Tensor, rate: Tensor) -> tuple[Tensor, "Adam"]:
        """A weight whose gradient has always been zero does not change at all."""
        momentum = self.momentum + (1 - BETA_1) * (gradient - self.momentum)
        velocity = self.velocity + (1 - BETA_2) * (gradient * gradient - self.velocity)
        count = ops.cast(self.steps + 1, weights.dtype)
        correction = ops.sqrt(1 - BETA_2**count) / (1 - BETA_1**count)
        weights = weights - rate * correction * momentum / (ops.sqrt(velocity) + EPSILON)
        return weights, Adam(self.steps + 1, momentum, velocity)


def clip_norm(gradient: Tensor, most: Tensor) -> Tensor:
    """Shorten each seed's gradient to `most` (S, 1); a limit of 0 leaves it alone."""
    norm = ops.sqrt(ops.sum(gradient * gradient, axis=1, keepdims=True))
    return gradient * ops.where((most > 0) & (norm > most), most / norm, ops.ones_like(norm))
