"""How often each kind of 95% interval holds the true value, in simulated studies."""

import math
from collections.abc import Callable

import numpy as np
from scipy import stats

from qrltui.analysis.comparison import estimate_aulc
from qrltui.analysis.measures import Scale, aulc
from qrltui.analysis.statistics import (
    Estimate,
    estimate_mean,
    estimate_median,
    interquartile_mean,
    probability_of_beating,
)

STUDIES, SEEDS = 2000, (3, 5, 8)
RANDOM = np.random.default_rng(1)
SCALE, RAMP = Scale(0, 10), np.linspace(-3, 10, 20)


def normal(seeds: int) -> np.ndarray:
    return RANDOM.normal(size=seeds)


def one_in_four_fails(seeds: int) -> np.ndarray:
    return normal(seeds) + 20 * (RANDOM.random(seeds) < 0.75)


def duel(probability: float) -> Callable[[int], Estimate]:
    lead = math.sqrt(2) * stats.norm.ppf(probability)
    return lambda n: probability_of_beating(normal(n) + lead, normal(n))


# What a study of n seeds reports, and the true value.
CASES: dict[str, tuple[Callable[[int], Estimate], float]] = {
    "Mean, normal": (lambda n: estimate_mean(normal(n)), 0),
    "Mean, exponential": (lambda n: estimate_mean(RANDOM.exponential(size=n)), 1),
    "Mean, one seed in four fails": (lambda n: estimate_mean(one_in_four_fails(n)), 15),
    "AULC, clipped": (
        lambda n: estimate_aulc(RAMP + 2 * normal(n)[:, None], SCALE),
        float(aulc(RAMP, SCALE)),
    ),
    "IQM, normal": (lambda n: estimate_mean(normal(n), interquartile_mean), 0),
    "Median, normal": (lambda n: estimate_median(normal(n)), 0),
    "Probability 0.5": (duel(0.5), 0.5),
    "Probability 0.9": (duel(0.9), 0.9),
}


def coverage(study: Callable[[int], Estimate], truth: float, seeds: int) -> str:
    intervals = [one for _ in range(STUDIES) if (one := study(seeds).interval)]
    held = [low <= truth <= high for low, high in intervals]
    return f"{np.mean(held):.1%}" if held else "none"


def main() -> None:
    print(f"{'Seeds':30}", *(f"{seeds:>7}" for seeds in SEEDS))
    for name, (study, truth) in CASES.items():
        print(f"{name:30}", *(f"{coverage(study, truth, seeds):>7}" for seeds in SEEDS))


if __name__ == "__main__":
    main()
