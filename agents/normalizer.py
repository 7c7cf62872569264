"""Centring and scaling observations: (x − offset)·scale, with both of shape (seeds, size)."""

from typing import Any, NamedTuple

import numpy as np

from qrltui.envs.task import Task


class Normalizer(NamedTuple):
    offset: Any
    scale: Any


class Moments(NamedTuple):
    """Of the observations seen so far: `count` is (seeds, 1), the others (seeds, size)."""

    count: np.ndarray  # type: ignore[assignment]
    mean: np.ndarray
    variance: np.ndarray

    @classmethod
    def of(cls, observations: np.ndarray) -> "Moments":
        """`observations` is (seeds, size, n)."""
        count = np.full((len(observations), 1), float(observations.shape[2]))
        return cls(count, observations.mean(2, np.float64), observations.var(2, np.float64))

    def merged(self, other: "Moments") -> "Moments":
        count = self.count + other.count
        share, shift = other.count / count, other.mean - self.mean
        variance = (1 - share) * (self.variance + share * shift**2) + share * other.variance
        return Moments(count, self.mean + share * shift, variance)


def identity(task: Task, seeds: int) -> Normalizer:
    shape = (seeds, task.observation_size)
    return Normalizer(np.zeros(shape), np.ones(shape))


def fit(task: Task, observations: np.ndarray) -> Normalizer:
    """From a sample (seeds, size, n). A picture loses its mean and its largest change becomes 1."""
    moments = Moments.of(observations)
    offset, scale = follow(task, identity(task, len(observations)), moments)
    for part in task.parts:
        if part.kind == "image":
            change = np.ptp(observations[:, part.span], axis=2).max(axis=1, keepdims=True)
            offset[:, part.span] = moments.mean[:, part.span]
            scale[:, part.span] = 1 / np.maximum(change, 0.1)
    return Normalizer(offset, scale)


def follow(task: Task, normalizer: Normalizer, moments: Moments) -> Normalizer:
    """`normalizer`, with the numbers that are not already within [0, 1] standardised."""
    offset, scale = (np.array(column) for column in normalizer)
    for span in (part.span for part in task.parts if not part.is_unit):
        spread = np.sqrt(moments.variance[:, span])
        is_constant = spread <= 1e-6 * np.abs(moments.mean[:, span])
        offset[:, span] = moments.mean[:, span]
        scale[:, span] = 1 / np.where(is_constant, 1, spread)
    return Normalizer(offset, scale)
