"""Statistics over seeds. Resampling has a fixed seed, so the same data give the same intervals."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache

import numpy as np
from numpy.typing import ArrayLike

CONFIDENCE = 0.95
RESAMPLES = 4000
# A bootstrap stays within the seeds' range. With fewer than this, that misses over 5% of the time.
ENOUGH_SEEDS = 6
_PROBABILITIES = np.linspace(0, 1, 10_001)

Statistic = Callable[[np.ndarray], np.ndarray]
"""From (..., seeds) to (...)."""


@dataclass(frozen=True)
class Estimate:
    """A value with its interval, if there are seeds enough for one. Infinity stands for "never"."""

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


def estimate_mean(values: ArrayLike, statistic: Statistic = mean) -> Estimate:
    """The mean, or the interquartile mean, of one value for each seed."""
    values = np.asarray(values, float)
    if not 1 < len(values) < ENOUGH_SEEDS:
        return bootstrap(values, statistic)
    value, margin = float(statistic(values)), float(student_margin(values))
    return Estimate(value, (value - margin, value + margin))


def estimate_median(values: ArrayLike) -> Estimate:
    """Few seeds give no interval: Student's needs finite values, and times may be "never"."""
    values = np.asarray(values, float)
    is_few = len(values) < ENOUGH_SEEDS
    return Estimate(float(median(values))) if is_few else bootstrap(values, median)


def student_margin(values: np.ndarray) -> np.ndarray:
    """Half the width of Student's interval for the mean of `values` (seeds, ...)."""
    return _student_quantile(len(values)) * values.std(axis=0, ddof=1) / math.sqrt(len(values))


def bootstrap(values: ArrayLike, statistic: Statistic = mean) -> Estimate:
    """`statistic` of `values`, with an interval that needs ENOUGH_SEEDS of them to hold."""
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
    if len(curves) == 1:
        return curves[[0, 0]]
    if len(curves) < ENOUGH_SEEDS:
        return curves.mean(axis=0) + np.outer([-1, 1], student_margin(curves))
    return _bounds(_shares(len(curves)) @ curves, len(curves))


def probability_of_beating(first: ArrayLike, second: ArrayLike) -> Estimate:
    """The chance that a random seed of `first` scores above one of `second`; a tie counts half.

    The interval is Newcombe's, with a continuity correction: every probability from which the
    observed share is no surprise. A bootstrap would collapse when one side wins every pair.
    """
    from scipy.special import ndtri

    wins = (1 + np.sign(np.subtract.outer(first, second).round(9))) / 2
    share, p = float(wins.mean()), _PROBABILITIES
    if min(wins.shape) < 2:
        return Estimate(share)
    others = sum(wins.shape) / 2 - 1
    variance = p * (1 - p) * (1 + others * ((1 - p) / (2 - p) + p / (1 + p))) / wins.size
    margin = ndtri((1 + CONFIDENCE) / 2) * np.sqrt(variance) + 0.5 / wins.size
    low, high = p[abs(share - p) <= margin][[0, -1]].round(4).tolist()
    return Estimate(share, (low, high))


@lru_cache(maxsize=4)
def _draws(seeds: int) -> np.ndarray:
    """(RESAMPLES, seeds) indices, drawn with replacement."""
    return np.random.default_rng(0).integers(seeds, size=(RESAMPLES, seeds))


@lru_cache(maxsize=4)
def _shares(seeds: int) -> np.ndarray:
    """(RESAMPLES, seeds): each seed's share of each resample."""
    places = _draws(seeds) + seeds * np.arange(RESAMPLES)[:, None]
    return np.bincount(places.ravel(), minlength=RESAMPLES * seeds).reshape(-1, seeds) / seeds


def _student_quantile(seeds: int) -> float:
    from scipy.special import stdtrit

    return float(stdtrit(seeds - 1, (1 + CONFIDENCE) / 2))


def _estimate(value: float, resampled: np.ndarray, seeds: int) -> Estimate:
    if seeds < 2:
        return Estimate(value)
    low, high = _bounds(resampled, seeds)
    return Estimate(value, (float(low), float(high)))


def _bounds(resampled: np.ndarray, seeds: int) -> np.ndarray:
    """The expanded percentile interval: each tail is Φ(−√(n/(n−1))·t), with t Student's quantile.

    Plain percentiles are too narrow for the few seeds that a study has.
    """
    from scipy.special import ndtr

    tail = ndtr(-math.sqrt(seeds / (seeds - 1)) * _student_quantile(seeds))
    # Interpolating would turn "never" into NaN.
    return np.quantile(resampled, [tail, 1 - tail], axis=0, method="nearest")
