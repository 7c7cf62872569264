"""What is measured on learning curves. A seed's curve is its episodes' returns, in order."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

# A mean of equal returns may come out a rounding error below them.
_ROUNDING = 1e-9


@dataclass(frozen=True)
class SeedCurve:
    seed: int
    returns: np.ndarray
    steps: np.ndarray | None = None
    """The seed's environment steps at the end of each episode, if they are known."""
    played: int | None = None
    """The episodes of a seed that diverged. Later entries hold what it counts as from there."""
    search_episodes: int = 0
    """Played by a search's candidates before the curve starts. They cost time, and do not score."""
    search_steps: int = 0


@dataclass(frozen=True)
class Scale:
    """The returns that count as 0 and as 1."""

    floor: float
    optimum: float

    def normalize(self, returns: np.ndarray) -> np.ndarray:
        return np.clip((returns - self.floor) / (self.optimum - self.floor), 0, 1)

    def level(self, share: float) -> float:
        """The return that lies `share` of the way from floor to optimum."""
        return self.floor + share * (self.optimum - self.floor)


def moving_mean(returns: np.ndarray, window: int) -> np.ndarray:
    """Full windows only: index 0 is the mean of the first `window` episodes."""
    sums = np.concatenate([[0.0], np.cumsum(returns)])
    return (sums[window:] - sums[:-window]) / window


def smoothed(seeds: Sequence[SeedCurve], window: int, points: int | None = None) -> np.ndarray:
    """Every seed's moving mean: (seeds, points), by default as long as the longest.

    A seed that ends early keeps its last value. Dropping it instead would flatter a run whose
    failed seeds were cut short.
    """
    means = [moving_mean(seed.returns, window) for seed in seeds]
    indices = np.arange(max(map(len, means)) if points is None else points)
    return np.stack([curve.take(indices, mode="clip") for curve in means])


def first_index_at(curve: np.ndarray, level: float) -> int | None:
    reached = np.flatnonzero(curve >= level - _ROUNDING)
    return int(reached[0]) if len(reached) else None


def aulc(curves: np.ndarray, scale: Scale) -> np.ndarray:
    """The normalised area under (..., k) smoothed curves: the trapezoid area, divided by k."""
    return np.trapezoid(scale.normalize(curves), axis=-1) / curves.shape[-1]


def final_return(seed: SeedCurve, window: int) -> float:
    """The mean of the last `window` episodes, or of all if there are fewer."""
    return float(seed.returns[-window if seed.played is None else -1 :].mean())


def continued(seed: SeedCurve, episodes: int, window: int) -> SeedCurve:
    """A diverged seed's last entry, repeated for a whole window and up to `episodes` in all."""
    if seed.played is None:
        return seed
    assert seed.steps is not None
    more = max(episodes - len(seed.returns) + 1, window)
    steps = np.linspace(np.r_[seed.search_steps, seed.steps][-2], seed.steps[-1], more + 1)[1:]
    returns = np.r_[seed.returns[:-1], np.full(more, seed.returns[-1])]
    return replace(seed, returns=returns, steps=np.r_[seed.steps[:-1], steps])


def episodes_to(seed: SeedCurve, level: float, window: int) -> float:
    """Episodes played when the moving mean first reached `level`; infinity if it never did."""
    index = first_index_at(moving_mean(seed.returns[: seed.played], window), level)
    return math.inf if index is None else seed.search_episodes + index + window


def steps_to(seed: SeedCurve, level: float, window: int) -> float:
    """As `episodes_to`, in environment steps, which `seed` must have."""
    assert seed.steps is not None
    episodes = episodes_to(seed, level, window) - seed.search_episodes
    return episodes if math.isinf(episodes) else float(seed.steps[int(episodes) - 1])
