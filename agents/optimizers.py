"""Update rules on flat weights (seeds, weights), each seed with its own rates.

Keras's optimisers have no stateless form on TensorFlow and no seed axis.
"""

from typing import NamedTuple

import numpy as np
from keras import ops

from .engine import Tensor

_MOST_STEPS = 2**31 - 1
BETA_2, EPSILON = 0.999, 1e-7
# PyTorch's, as in the published DQN.
RMS_SMOOTHING, RMS_EPSILON = 0.99, 1e-8


class Optimizer(NamedTuple):
    """The state of Adam, AMSGrad or RMSprop."""

    steps: Tensor  # (S, 1)
    momentum: Tensor
    velocity: Tensor
    peak: Tensor
    """The highest velocity so far, which only AMSGrad follows."""

    @classmethod
    def start(cls, weights: np.ndarray) -> "Optimizer":
        return cls(np.zeros((len(weights), 1), np.int32), *[np.zeros_like(weights)] * 3)

    def step(
        self, weights: Tensor, gradient: Tensor, rate: Tensor, rule: str = "adam", beta: float = 0.9
    ) -> tuple[Tensor, "Optimizer"]:
        """A weight whose gradient has always been zero does not change at all."""
        smoothing = RMS_SMOOTHING if rule == "rmsprop" else BETA_2
        velocity = self.velocity + (1 - smoothing) * (gradient * gradient - self.velocity)
        # Past int32 the count would be negative, and β to that power infinite. Half is as good.
        steps = ops.where(self.steps < _MOST_STEPS, self.steps + 1, self.steps // 2)
        after = self._replace(steps=steps, velocity=velocity)
        if rule == "rmsprop":
            return weights - rate * gradient / (ops.sqrt(velocity) + RMS_EPSILON), after
        if rule == "amsgrad":
            velocity = ops.maximum(self.peak, velocity)
            after = after._replace(peak=velocity)
        momentum = self.momentum + (1 - beta) * (gradient - self.momentum)
        count = ops.cast(after.steps, weights.dtype)
        correction = ops.sqrt(1 - BETA_2**count) / (1 - beta**count)
        weights = weights - rate * correction * momentum / (ops.sqrt(velocity) + EPSILON)
        return weights, after._replace(momentum=momentum)


def clip_norm(gradient: Tensor, most: Tensor) -> Tensor:
    """Shorten each seed's gradient to `most` (S, 1); a limit of 0 leaves it alone."""
    norm = ops.sqrt(ops.sum(gradient * gradient, axis=1, keepdims=True))
    return gradient * ops.where((most > 0) & (norm > most), most / norm, ops.ones_like(norm))
