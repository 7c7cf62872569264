"""Returns and advantages along a rollout."""

from keras import ops

from .. import engine
from ..engine import Tensor, Tree


def accumulate(values: Tensor, decay: Tensor, reverse: bool = True) -> Tensor:
    """x_t = values_t + decay_t·x_{t+1} along the leading axis; without `reverse`, x_{t−1}."""

    def add(neighbour: Tensor, row: Tree) -> tuple[Tensor, Tensor]:
        total = row[0] + row[1] * neighbour
        return total, total

    return engine.scan(add, ops.zeros_like(values[0]), (values, decay), reverse=reverse)[1]


def estimate_advantages(
    reward: Tensor,
    value: Tensor,
    next_value: Tensor,
    terminated: Tensor,
    ended: Tensor,
    gamma: Tensor,
    gae_lambda: Tensor,
) -> Tensor:
    """GAE over (T, S, E). Only termination drops the next value; any ending cuts the trace.

    δ = r + γ·(1 − terminated)·V(s′) − V(s),  A = δ + γλ·(1 − ended)·A′
    """
    error = reward + gamma * ops.cast(~terminated, reward.dtype) * next_value - value
    return accumulate(error, gamma * gae_lambda * ops.cast(~ended, reward.dtype))


def standardized_by_episode(values: Tensor, ended: Tensor, length: Tensor, floor: Tensor) -> Tensor:
    """(T, S, E), with mean 0 and spread 1 within each episode. `length` is 1 at its first step."""
    goes_on, has_past = ops.cast(~ended, values.dtype), ops.cast(length > 1, values.dtype)

    def total(terms: Tensor) -> Tensor:
        return accumulate(terms, goes_on) + accumulate(terms, has_past, reverse=False) - terms

    count = total(ops.ones_like(values))
    centred = values - total(values) / count
    return centred / ops.maximum(ops.sqrt(total(centred * centred) / count), floor)


def standardized(values: Tensor, share: Tensor, floor: Tensor) -> Tensor:
    """(S, B), with mean 0 and spread 1 in each seed when weighed by `share`."""
    centred = values - ops.sum(values * share, axis=1, keepdims=True)
    spread = ops.sqrt(ops.sum(centred * centred * share, axis=1, keepdims=True))
    return centred / ops.maximum(spread, floor)
