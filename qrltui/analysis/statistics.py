"""Statistics over seeds. Resampling has a fixed seed, so the same data give the same intervals."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache

import numpy as np
from numpy.typing import ArrayLike

CONFIDENCE = 0.95
RESAMPLES = 4000
# With fewer seeds than this, even their whole range misses the mean well over 5% of the time.
ENOUGH_SEEDS = 6

Statistic = Callable[[np.ndarray], np.ndarray]
"""From (..., seeds) to (...)."""


@dataclass(frozen=True)
class Estimate:
    """A value with its bootstrap interval; one seed gives none. Infinity stands for "never"."""

    value: float
    interval: tuple[float, float] | None = None


def mean(values: np.ndarray) -> np.ndarray:
    return np.mean(values, axis=-1)


def median(values: np.ndarray) -> np.ndarray:
    return np.median(values, axis=-1)


def interquartile_mean(values: np.ndarray) -> np.ndarray:
    """The mean without the lowest and the highest ⌊seeds/4⌋ values."""
    seeds = values.shape[-1]
    return mean(np.sort(values, axis=-1)[..., seeds // 4 : seeds - seeds // 4])


def bootstrap(values: ArrayLike, statistic: Statistic = mean) -> Estimate:
    """`statistic` of one value for each seed, with its interval."""
    values = np.asarray(values, float)
    resampled = statistic(values[_draws(len(values))])
    return _estimate(float(statistic(values)), resampled, len(values))


def bootstrap_curves(curves: np.ndarray, statistic: Statistic) -> Estimate:
    """`statistic`, from (..., points) to (...), of the mean of `curves` (seeds, points)."""
    # In pieces, because all the resampled means of long curves would not fit in memory.
    pieces = np.array_split(_shares(len(curves)), 40)
    resampled = np.concatenate([statistic(shares @ curves) for shares in pieces])
    return _estimate(float(statistic(curves.mean(axis=0))), resampled, len(curves))


def mean_band(curves: np.ndarray) -> np.ndarray:
    """The interval (2, points) of the mean of `curves` (seeds, points), point by point."""
    return (
        _bounds(_shares(len(curves)) @ curves, len(curves)) if len(curves) > 1 else curves[[0, 0]]
    )


def probability_of_beating(first: ArrayLike, second: ArrayLike) -> Estimate:
    """The chance that a random seed of `first` scores above one of `second`; a tie counts half."""
    margins = np.subtract.outer(first, second)
    wins = (1 + np.sign(margins.round(9))) / 2
    rows, columns = wins.shape
    resampled = np.sum((_shares(rows) @ wins) * _shares(columns, stream=1), axis=1)
    return _estimate(float(wins.mean()), resampled, min(rows, columns))


@lru_cache(maxsize=4)
def _draws(seeds: int, stream: int = 0) -> np.ndarray:
    """(RESAMPLES, seeds) indices, drawn with replacement."""
    return np.random.default_rng(stream).integers(seeds, size=(RESAMPLES, seeds))


@lru_cache(maxsize=4)
def _shares(seeds: int, stream: int = 0) -> np.ndarray:
    """(RESAMPLES, seeds): each seed's share of each resample."""
    places = _draws(seeds, stream) + seeds * np.arange(RESAMPLES)[:, None]
    return np.bincount(places.ravel(), minlength=RESAMPLES * seeds).reshape(-1, seeds) / seeds


def _estimate(value: float, resampled: np.ndarray, seeds: int) -> Estimate:
    if seeds < 2:
        return Estimate(value)
    low, high = _bounds(resampled, seeds)
    return Estimate(value, (float(low), float(high)))


def _bounds(resampled: np.ndarray, seeds: int) -> np.ndarray:
    """The expanded percentile interval: each tail is Φ(−√(n/(n−1))·t), with t Student's quantile.

    Plain percentiles are too narrow for the few seeds that a study has.
    """
    from scipy.special import ndtr, stdtrit

    tail = ndtr(math.sqrt(seeds / (seeds - 1)) * stdtrit(seeds - 1, (1 - CONFIDENCE) / 2))
    # Interpolating would turn "never" into NaN.
    return np.quantile(resampled, [tail, 1 - tail], axis=0, method="nearest")
