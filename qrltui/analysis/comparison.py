"""Comparing runs: the paper's AULC, time to a threshold, final return, and who beats whom."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import combinations

import numpy as np

from ..envs.errors import InputError
from ..text import counted
from .curves import Curves, list_seeds
from .fairness import unequal_terms
from .measures import (
    Scale,
    SeedCurve,
    aulc,
    continued,
    episodes_to,
    final_return,
    first_index_at,
    moving_mean,
    smoothed,
    steps_to,
)
from .statistics import (
    ENOUGH_SEEDS,
    Estimate,
    bootstrap,
    bootstrap_curves,
    estimate_mean,
    estimate_median,
    interquartile_mean,
    probability_of_beating,
    student_margin,
)

_FEW_POINTS = 10


@dataclass(frozen=True)
class Recipe:
    """How to compare. An unset `floor` or `optimum` follows from the environment."""

    window: int = 100
    """This default shrinks to the shortest seed. Any other must fit every seed."""
    threshold: float = 0.9
    floor: float | None = None
    optimum: float | None = None
    top: int | None = None

    def __post_init__(self) -> None:
        if self.window < 1:
            raise InputError(f"{self.window} is no number of episodes. Use 1 or more.", "window")
        if not 0 < self.threshold <= 1:
            raise InputError(
                f"{self.threshold:g} is no share of the way from floor to optimum. "
                "Use a number above 0 and at most 1, such as 0.9.",
                "threshold",
            )
        if self.top is not None and self.top < 1:
            raise InputError(f"{self.top} is no number of seeds. Use 1 or more.", "top")
        for name, value in (("floor", self.floor), ("optimum", self.optimum)):
            if value is not None and not math.isfinite(value):
                raise InputError(f"{value} is not a return. Use a finite number.", name)


@dataclass(frozen=True)
class SeedScore:
    seed: int
    episodes: int
    aulc: float | None
    final_return: float
    episodes_to_threshold: float
    steps_to_threshold: float | None


@dataclass(frozen=True)
class Score:
    """One run's results. Times to the threshold are medians over seeds, and infinite for never."""

    curves: Curves
    seeds: list[SeedScore]
    aulc: Estimate | None
    final_return: Estimate
    episodes_to_threshold: Estimate
    steps_to_threshold: Estimate | None

    @property
    def name(self) -> str:
        return self.curves.name

    @property
    def worst_return(self) -> float:
        """The lowest final return, which the interquartile mean leaves out."""
        return min(seed.final_return for seed in self.seeds)

    @property
    def seeds_reached(self) -> int:
        return sum(math.isfinite(seed.episodes_to_threshold) for seed in self.seeds)


@dataclass(frozen=True)
class Duel:
    """The probability that a seed of `first` beats a seed of `second`."""

    first: Score
    second: Score
    by_final_return: Estimate
    by_aulc: Estimate | None


@dataclass(frozen=True)
class Comparison:
    recipe: Recipe
    """With the window that was used."""
    scale: Scale
    threshold_index: int | None
    """The paper's k, or None if no run's mean curve reaches the threshold."""
    points: int
    """How many points of each curve AULC covers: k, or else the length of the shortest run."""
    scores: list[Score]
    notes: list[str]

    @property
    def level(self) -> float:
        return self.scale.level(self.recipe.threshold)

    def duels(self) -> list[Duel]:
        return [duel(first, second) for first, second in combinations(self.scores, 2)]


def compare(runs: Sequence[Curves], recipe: Recipe | None = None) -> Comparison:
    recipe = recipe or Recipe()
    runs, left_out = _comparable(runs, recipe.window)
    recipe, window_notes = _fitted(runs, recipe)
    runs = [_counted_seeds(curves, recipe) for curves in runs]
    scale, scale_notes = _scale(runs, recipe)
    level = scale.level(recipe.threshold)
    means = [smoothed(curves.seeds, recipe.window).mean(axis=0) for curves in runs]
    reached = [index for mean in means if (index := first_index_at(mean, level)) is not None]
    index = min(reached, default=None)
    points = min(map(len, means)) if index is None else index
    scores = [_score(curves, recipe, scale, points) for curves in runs]
    notes = [*left_out, *window_notes, *scale_notes, *_cautions(runs, recipe, index)]
    return Comparison(recipe, scale, index, points, scores, notes)


def duel(first: Score, second: Score) -> Duel:
    def by(measure: str) -> Estimate:
        sides = [[getattr(seed, measure) for seed in score.seeds] for score in (first, second)]
        return probability_of_beating(*sides)

    return Duel(first, second, by("final_return"), by("aulc") if first.aulc else None)


def _comparable(runs: Sequence[Curves], window: int) -> tuple[list[Curves], list[str]]:
    """A run that failed or is damaged does not keep the others from being compared."""
    kept, notes = [], []
    for curves in runs:
        if curves.problem and (_most_episodes(curves) < window or not _fewest_episodes(curves)):
            notes.append(f"Left out {curves.name}: {curves.problem}")
        else:
            kept.append(curves)
    if notes and not kept:
        raise InputError(f"no run is left to compare. {' '.join(notes)}")
    return kept, notes


def _episodes(seed: SeedCurve) -> int:
    return len(seed.returns) if seed.played is None else seed.played


def _most_episodes(curves: Curves) -> int:
    return max(map(_episodes, curves.seeds), default=0)


def _fewest_episodes(curves: Curves) -> int:
    """A diverged seed is continued, so it is never too short."""
    sound = [len(seed.returns) for seed in curves.seeds if seed.played is None]
    return min(sound, default=_most_episodes(curves))


def _fitted(runs: Sequence[Curves], recipe: Recipe) -> tuple[Recipe, list[str]]:
    """With a window that every seed fills.

    Leaving short seeds out would bias the result: they are a maze's worst, and CartPole's best.
    """
    curves = min(runs, key=_fewest_episodes)
    if (fewest := _fewest_episodes(curves)) >= recipe.window:
        return recipe, []
    seed = next((seed for seed in curves.seeds if _episodes(seed) == fewest), None)
    who = f"seed {seed.seed} of '{curves.name}'" if seed else f"'{curves.name}'"
    if not fewest:
        after = " after its search" if seed and seed.search_steps else ""
        raise InputError(
            f"{who} has ended no episode{after}. Compare it once it has, or pick seeds as NAME:0,1."
        )
    if recipe.window != Recipe.window:
        raise InputError(
            f"{who} has {counted(fewest, 'episode')}, fewer than the window of {recipe.window}. "
            f"Use a window of {fewest} or less."
        )
    note = f"The window is {fewest}, not {recipe.window}, since {who} has no more episodes."
    return replace(recipe, window=fewest), [note]


def _counted_seeds(curves: Curves, recipe: Recipe) -> Curves:
    window, everyone, most = recipe.window, len(curves.seeds), _most_episodes(curves)
    curves = replace(curves, seeds=tuple(continued(seed, most, window) for seed in curves.seeds))
    if recipe.top is None or recipe.top >= len(curves.seeds):
        return curves
    ranked = sorted(curves.seeds, key=lambda seed: -final_return(seed, window))
    best = sorted(ranked[: recipe.top], key=lambda seed: seed.seed)
    return curves.keeping(best, f"Top {recipe.top} of {everyone} seeds only: {list_seeds(best)}.")


def _scale(runs: Sequence[Curves], recipe: Recipe) -> tuple[Scale, list[str]]:
    """What was asked for, else what the environments give, else a guess from the returns."""
    seeds = [seed for curves in runs for seed in curves.seeds]
    floors = [curves.floor for curves in runs if curves.floor is not None]
    optima = [curves.optimum for curves in runs if curves.optimum is not None]
    floor = min(floors, default=None) if recipe.floor is None else recipe.floor
    optimum = max(optima, default=None) if recipe.optimum is None else recipe.optimum
    notes = []
    if recipe.optimum is None and len(set(optima)) > 1:
        notes.append(f"The runs' best possible returns differ; the optimum is {optimum:g}.")
    if optimum is None:
        optimum = max(float(seed.returns.max()) for seed in seeds)
        notes.append(f"Assumed an optimum of {optimum:g}, the best return seen; see --optimum.")
    if floor is None:
        lowest = min(float(moving_mean(seed.returns, recipe.window).min()) for seed in seeds)
        floor = min(0.0, lowest)
        basis = "the lowest smoothed return" if floor else "as no smoothed return is negative"
        notes.append(f"Assumed a floor of {floor:.4g}, {basis}; see --floor.")
    if floor >= optimum:
        raise InputError(
            f"the floor ({floor:g}) must lie below the optimum ({optimum:g}). "
            "Give both --floor and --optimum."
        )
    return Scale(floor, optimum), notes


def _score(curves: Curves, recipe: Recipe, scale: Scale, points: int) -> Score:
    window, level = recipe.window, scale.level(recipe.threshold)
    if early := [seed for seed in curves.seeds if len(seed.returns) - window + 1 < points]:
        note = f"Ended early, and held at the last mean for AULC: seed {list_seeds(early)}."
        curves = curves.keeping(curves.seeds, note)
    means = smoothed(curves.seeds, window, points)
    seeds = [
        SeedScore(
            seed.seed,
            _episodes(seed),
            float(aulc(mean, scale)) if points else None,
            final_return(seed, window),
            episodes_to(seed, level, window),
            None if seed.steps is None else steps_to(seed, level, window),
        )
        for seed, mean in zip(curves.seeds, means, strict=True)
    ]
    steps = [seed.steps_to_threshold for seed in seeds if seed.steps_to_threshold is not None]
    return Score(
        curves,
        seeds,
        estimate_aulc(means, scale) if points else None,
        estimate_mean([seed.final_return for seed in seeds], interquartile_mean),
        estimate_median([seed.episodes_to_threshold for seed in seeds]),
        estimate_median(steps) if steps else None,
    )


def estimate_aulc(means: np.ndarray, scale: Scale) -> Estimate:
    """The AULC of the mean of the smoothed curves `means` (seeds, points)."""
    if 1 < len(means) < ENOUGH_SEEDS:
        value = float(aulc(means.mean(axis=0), scale))
        margin = float(student_margin(aulc(means, scale)))
        return Estimate(value, (max(value - margin, 0.0), min(value + margin, 1.0)))
    if scale.floor <= means.min() and means.max() <= scale.optimum:
        # With nothing clipped it is the mean of the seeds' own, which is far quicker to resample.
        return bootstrap(aulc(means, scale))
    return bootstrap_curves(means, lambda mean: aulc(mean, scale))


def _cautions(runs: Sequence[Curves], recipe: Recipe, index: int | None) -> Iterator[str]:
    if recipe.top is not None:
        yield f"At most the top {recipe.top} seeds by final return count, which flatters every run."
    yield from unequal_terms(runs)
    if index is not None and index < _FEW_POINTS:
        verdict = "says little" if index else "is undefined"
        yield f"With k = {index}, AULC {verdict}. Use a smaller --window or a higher --threshold."
    fewest = min(len(curves.seeds) for curves in runs)
    if fewest == 1:
        yield "One seed gives no interval."
