"""What a figure draws, in the terminal or through matplotlib: each run's mean curve and band."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from ..envs.errors import InputError
from .comparison import Comparison
from .curves import Curves
from .measures import Scale, moving_mean
from .statistics import mean_band

Axis = Literal["episodes", "steps"]
_POINTS = 400


@dataclass(frozen=True)
class Line:
    name: str
    x: np.ndarray  # (points,)
    mean: np.ndarray  # (points,)
    band: np.ndarray  # (2, points)
    seeds: int


def mean_lines(comparison: Comparison, axis: Axis = "episodes") -> list[Line]:
    return [
        _line(score.curves, comparison.recipe.window, comparison.scale, axis)
        for score in comparison.scores
    ]


def _line(curves: Curves, window: int, scale: Scale, axis: Axis) -> Line:
    """A window's mean stands at its last episode. A seed that ends early keeps its last value."""
    places = []
    for seed in curves.seeds:
        counts = seed.steps if axis == "steps" else np.arange(1, len(seed.returns) + 1)
        if counts is None:
            raise InputError(f"'{curves.name}' has no step or length column. Draw it by episodes.")
        places.append(counts[window - 1 :])
    x = np.linspace(max(own[0] for own in places), max(own[-1] for own in places), _POINTS)
    means = np.stack(
        [
            np.interp(x, own, moving_mean(seed.returns, window))
            for own, seed in zip(places, curves.seeds, strict=True)
        ]
    )
    # The band of two or three seeds can be so wide that it would flatten the curves.
    lowest = means.min()
    if curves.floor is None:  # A guessed floor is only the lowest mean, which is no bound.
        lowest = min(seed.returns.min() for seed in curves.seeds)
    band = mean_band(means).clip(min(scale.floor, lowest), max(scale.optimum, means.max()))
    return Line(curves.name, x, means.mean(axis=0), band, len(curves.seeds))
