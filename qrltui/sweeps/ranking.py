"""Scoring a sweep's variants over their seeds, and putting the finished ones in order."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field, replace

import numpy as np

from .. import groups
from ..analysis import tables
from ..analysis.comparison import Recipe, compare
from ..analysis.curves import Curves
from ..analysis.fairness import unequal_terms
from ..analysis.measures import SeedCurve, final_return
from ..analysis.statistics import Estimate, estimate_mean, interquartile_mean
from ..envs.errors import InputError
from ..store.run import Run
from ..store.status import UNREADABLE, Status
from ..text import counted, format_return
from .record import Variant
from .sweep import Sweep, tally


@dataclass(frozen=True)
class Measure:
    key: str
    """Its name in JSON and CSV."""
    title: str
    format: Callable[[float], str]
    sign: int = 1
    """−1 if lower is better."""


FINAL = Measure("final_return", "Final return", format_return)
MEAN = Measure("mean_return", "Mean return", format_return)
WORST = Measure("worst_return", "Worst", format_return)
MEASURES = {
    "final": FINAL,
    "mean": MEAN,
    "aulc": Measure("aulc", "AULC", "{:.3f}".format),
    "episodes": Measure("episodes_to_threshold", "Episodes to threshold", tables.format_count, -1),
    "steps": Measure("steps_to_threshold", "Steps to threshold", tables.format_count, -1),
}


@dataclass(frozen=True)
class Row:
    variant: Variant
    state: str = "new"
    share_done: float = 0.0
    note: str = ""
    curves: Curves | None = None
    """None until every seed has ended an episode."""
    scores: dict[str, Estimate] = field(default_factory=dict)
    rank: int | None = None
    """Only finished variants have one. Equal scores share it; see `_in_order`."""


@dataclass(frozen=True)
class Ranking:
    sweep: Sweep
    by: Measure
    rows: list[Row]
    """The best first, and the unranked last."""
    method: list[str]
    """The sentences that say what the numbers are."""

    @property
    def measures(self) -> list[Measure]:
        return list(dict.fromkeys([self.by, FINAL, WORST, MEAN]))

    @property
    def tally(self) -> str:
        return tally([*(row.state for row in self.rows), *["to come"] * self.sweep.unproposed])

    @property
    def remarks(self) -> list[str]:
        """All that a reader must know before quoting the numbers."""
        labels: dict[str, list[str]] = {}
        for row in filter(lambda row: row.note and row.state != "pruned", self.rows):
            labels.setdefault(row.note, []).append(row.variant.label)
        own = [
            f"{first}{f' and {len(others)} more' if others else ''}: {note}"
            for note, (first, *others) in labels.items()
        ]
        return [*self._cautions(), *own]

    def _cautions(self) -> Iterator[str]:
        ranked = [row for row in self.rows if row.rank]
        runs = [row.curves for row in ranked if row.curves]
        if any(len(curves.seeds) == 1 for curves in runs):
            yield "One seed gives no interval, and the order may be luck: see --seeds."
        yield from unequal_terms(runs)
        if len(ranked) > 1:
            yield "The best of many is flattered by luck: confirm it on fresh seeds."
        if pruned := sum(row.state == "pruned" for row in self.rows):
            yield (
                f"ASHA pruned {counted(pruned, 'variant')} for lagging early on. Those show their "
                "results at the stop and have no rank; a slow starter among them might have won."
            )
        if any(row.scores and not row.rank and row.state != "pruned" for row in self.rows):
            yield "Unfinished variants show their results so far, and have no rank."


class Ranker:
    """Between two looks at a sweep, it reads again only the variants that have changed."""

    def __init__(self, sweep: Sweep, recipe: Recipe | None = None) -> None:
        self._sweep, self._recipe = sweep, recipe or Recipe()
        self._known: dict[str, tuple[Status, Row]] = {}

    def rank(self, by: Measure = FINAL) -> Ranking:
        with suppress(InputError):
            self._sweep = self._sweep.refreshed()
        rows = [self._row(variant) for variant in self._sweep.variants]
        method = [
            f"Final return: the interquartile mean over seeds of the last "
            f"{counted(self._recipe.window, 'episode')}. Worst: that of the lowest seed. "
            "Mean return: over all steps of training.",
            f"Brackets hold {tables.INTERVALS}.",
        ]
        finished = [row.curves for row in rows if row.curves and row.state == "finished"]
        fewest = min((len(seed.returns) for one in finished for seed in one.seeds), default=np.inf)
        if fewest < 2 * self._recipe.window:
            method.append(
                f"Some seeds have only {counted(int(fewest), 'episode')}, so their final return "
                "reaches far back: see --window."
            )
        if finished and by not in (FINAL, MEAN):
            rows, sentences = self._compared(rows, finished, by)
            method += sentences
        return Ranking(self._sweep, by, _in_order(rows, by), method)

    def _row(self, variant: Variant) -> Row:
        if self._sweep.is_link(variant):
            return Row(variant, "damaged", note="Its folder is a link, which is not followed.")
        if not (run := self._sweep.run_of(variant)):
            return Row(variant)
        status, known = run.status, self._known.get(variant.label)
        if known is None or known[0] != status:
            try:
                row = _read_row(variant, run, status, self._recipe.window)
            except InputError as error:
                row = Row(variant, "damaged", note=str(error))
            known = self._known[variant.label] = (status, row)
        return known[1]

    def _compared(
        self, rows: list[Row], finished: list[Curves], by: Measure
    ) -> tuple[list[Row], list[str]]:
        """Add a measure of `qrltui compare`, which depends on all the finished variants."""
        comparison = compare(finished, self._recipe)
        found = {score.name: getattr(score, by.key) for score in comparison.scores}
        rows = [
            replace(row, scores=row.scores | {by.key: estimate})
            if (estimate := found.get(row.variant.label))
            else row
            for row in rows
        ]
        threshold, span, *_ = tables.method(comparison)
        about = span if by.key == "aulc" else f"{by.title}: the median over seeds."
        return rows, [threshold, about, *tables.remarks(comparison)]


def _read_row(variant: Variant, run: Run, status: Status, window: int) -> Row:
    share = groups.share_done(status, variant.settings["run.episodes"])
    if status.state in ("failed", *UNREADABLE):
        return Row(variant, status.state, share, status.message)
    state = groups.member_state(status)
    notes = [status.message * (state in ("pruned", "interrupted")), status.warning]
    if change := groups.first_difference(run.config.as_choices(), variant.settings):
        notes.append(f"It was changed outside the sweep: {change}.")
    curves = groups.member_curves(run)
    if curves.problem:
        return Row(variant, "damaged", share, curves.problem)
    notes += curves.notes if state == "finished" else []
    if not all(len(seed.returns) for seed in curves.seeds):
        notes += ["A seed ended no episode, so there is no score."] * (status.state == "finished")
        return Row(variant, state, share, " ".join(filter(None, notes)))
    finals = [final_return(seed, window) for seed in curves.seeds]
    scores = {
        FINAL.key: estimate_mean(finals, interquartile_mean),
        WORST.key: Estimate(min(finals)),
        MEAN.key: estimate_mean([_mean_over_steps(seed) for seed in curves.seeds]),
    }
    return Row(variant, state, share, " ".join(filter(None, notes)), curves, scores)


def _mean_over_steps(seed: SeedCurve) -> float:
    """The area under the curve of return against steps, divided by the steps."""
    assert seed.steps is not None
    return float(np.average(seed.returns, weights=np.diff(seed.steps, prepend=seed.search_steps)))


def _in_order(rows: list[Row], by: Measure) -> list[Row]:
    """Of equal final returns the better worst seed wins, since their mean has left it out."""

    def is_ranked(row: Row) -> bool:
        return row.state == "finished" and by.key in row.scores

    def shortfall(row: Row, measure: Measure = by) -> float:
        estimate = row.scores.get(measure.key)
        return -measure.sign * estimate.value if estimate else np.inf

    def standing(row: Row) -> tuple[float, float]:
        return shortfall(row), shortfall(row, WORST if by == FINAL else by)

    ranked = sorted(filter(is_ranked, rows), key=lambda row: (standing(row), shortfall(row, MEAN)))
    standings = [standing(row) for row in ranked]
    ranked = [replace(row, rank=standings.index(standing(row)) + 1) for row in ranked]
    return ranked + sorted((row for row in rows if not is_ranked(row)), key=shortfall)
