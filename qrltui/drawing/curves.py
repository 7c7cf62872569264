"""From a run's logs to smoothed curves, at a cost that does not grow with the logs."""

from dataclasses import dataclass
from typing import Literal

import numpy as np
from rich.text import Text

from ..agents.learners.catalog import DRAWN_METRICS
from ..plan import Plan
from ..store.files import Arrays
from ..store.logs import LogReader
from ..store.run import Run
from ..store.status import SCORE_WINDOW
from .chart import Series, chart
from .look import Look, colour_of

XAxis = Literal["step", "episode", "seconds"]
X_AXES: tuple[XAxis, ...] = ("step", "episode", "seconds")
X_LABELS = {"step": "steps", "episode": "episodes", "seconds": "seconds"}
METRIC_TITLES = {name: metric.title for name, metric in DRAWN_METRICS.items()}
_POINTS = 240
# A seed's track is thinned out whenever it has more rows than this.
_MOST_ROWS, _SPREAD_ROWS = 4096, 1000


def drawn_metrics(plan: Plan) -> list[str]:
    """Those of METRIC_TITLES that say something about this agent."""
    applies = {"ae_loss": plan.blueprint.has_autoencoder, "kept_norm": plan.blueprint.is_photonic}
    return [name for name in plan.config.metrics if applies.get(name, name in METRIC_TITLES)]


@dataclass(frozen=True)
class Framing:
    """How to look at a curve."""

    axis: XAxis = "step"
    window: int = SCORE_WINDOW
    """Values in the moving mean."""
    share: float = 1.0
    """How much of the curve to show, from its end."""


@dataclass(frozen=True)
class _Track:
    """Some of one seed's rows. Running totals, which start at 0, give the mean between any two."""

    x: Arrays
    counts: np.ndarray
    """The rows so far, whether kept or not."""
    totals: Arrays
    gaps: Arrays
    """The values so far that were not finite."""

    def extended(self, rows: Arrays) -> "_Track":
        def running(before: np.ndarray, values: np.ndarray) -> np.ndarray:
            return np.append(before, before[-1] + np.cumsum(values, dtype=before.dtype))

        totals, gaps = {}, {}
        for name, before in self.totals.items():
            is_finite = np.isfinite(rows[name])
            totals[name] = running(before, np.where(is_finite, rows[name], 0))
            gaps[name] = running(self.gaps[name], ~is_finite)
        x = {axis: np.append(before, rows[axis]) for axis, before in self.x.items()}
        track = _Track(x, running(self.counts, np.ones(len(rows["step"]))), totals, gaps)
        return track._thinned() if len(track.counts) > _MOST_ROWS else track

    def _thinned(self) -> "_Track":
        """The rows that stay are spread evenly along each axis, and the last are all kept."""
        last = len(self.counts) - 2
        spread = [x.searchsorted(np.linspace(x[0], x[-1], _SPREAD_ROWS)) for x in self.x.values()]
        ends = np.r_[0, last - SCORE_WINDOW : last + 1]
        kept = np.unique(np.concatenate([*spread, ends]).clip(0, last))
        sums = np.r_[0, kept + 1]
        return _Track(
            {axis: x[kept] for axis, x in self.x.items()},
            self.counts[sums],
            {name: totals[sums] for name, totals in self.totals.items()},
            {name: gaps[sums] for name, gaps in self.gaps.items()},
        )

    def means(self, name: str, axis: str, grid: np.ndarray, window: int) -> np.ndarray:
        """At each point, the mean of the last `window` values or of all since the point before.

        Where rows have been thinned out, a window reaches back to the next one that is kept.
        """
        counts, gaps, totals = self.counts, self.gaps[name], self.totals[name]
        ends = np.searchsorted(self.x[axis], grid, side="right")
        starts = np.searchsorted(counts, counts[ends] - window, side="right") - 1
        starts = np.maximum(0, np.minimum(starts, np.r_[ends[0], ends[:-1]]))
        means = (totals[ends] - totals[starts]) / np.maximum(counts[ends] - counts[starts], 1)
        return np.where((ends > 0) & (gaps[ends] == gaps[starts]), means, np.nan)


class Curves:
    """Follows a log. One thread may `refresh` while another draws."""

    def __init__(
        self, log: LogReader, axes: tuple[str, ...], names: tuple[str, ...], run: Run | None = None
    ) -> None:
        """With a `run`, seeds that have diverged in it are drawn as its score counts them."""
        self._log, self.names, self._run = log, names, run
        self._empty = _Track(
            dict.fromkeys(axes, np.empty(0)),
            np.zeros(1, int),
            dict.fromkeys(names, np.zeros(1)),
            dict.fromkeys(names, np.zeros(1, np.int32)),
        )
        self._tracks: dict[float, _Track] = {}
        self._diverged: tuple[list[int], float] = [], np.nan
        """Those seeds, and the value that they count as after their last row."""

    @classmethod
    def of_returns(cls, run: Run) -> "Curves":
        return cls(run.episode_log(), X_AXES, ("return",), run)

    @classmethod
    def of_metrics(cls, run: Run) -> "Curves":
        return cls(run.metric_log(), ("step", "seconds"), run.config.metrics)

    def refresh(self) -> bool:
        """Take in the new lines. Returns whether anything changed."""
        if self._run and (status := self._run.status).lowest_return is not None:
            self._diverged = list(status.diverged), status.lowest_return
        return sum(self._take(*block) for block in self._log.read_blocks()) > 0

    def _take(self, was_replaced: bool, rows: Arrays) -> bool:
        tracks = {} if was_replaced else dict(self._tracks)
        order = np.argsort(rows["seed"], kind="stable")
        seeds, starts = np.unique(rows["seed"][order], return_index=True)
        wanted = [*self._empty.x, *self._empty.totals]
        for seed, own in zip(seeds, np.split(order, starts[1:]), strict=False):
            track = tracks.get(seed, self._empty)
            tracks[seed] = track.extended({name: rows[name][own] for name in wanted})
        self._tracks = tracks
        return was_replaced or bool(len(order))

    def series(self, name: str, framing: Framing, label: str = "", colour: str = "") -> Series:
        """The mean over seeds, in a band from the lowest seed to the highest.

        A seed that has fewer episodes than others keeps its last value, unless it diverged.
        """
        by_seed, (diverged, lowest), axis = self._tracks, self._diverged, framing.axis
        tracks = list(by_seed.values())
        ends = np.array([track.x[axis][[0, -1]] for track in tracks])
        if not np.isfinite(ends).any():
            return Series(np.empty(0), np.empty(0), label, colour=colour)
        first, last = np.nanmin(ends), np.nanmax(ends)
        first += (1 - framing.share) * (last - first)
        longest = max(len(track.x[axis]) for track in tracks)
        grid = np.linspace(first, last, min(_POINTS, longest * len(tracks)))
        if longest <= _POINTS and len(tracks) == 1:
            grid = tracks[0].x[axis][tracks[0].x[axis] >= first]
        lines = {seed: own.means(name, axis, grid, framing.window) for seed, own in by_seed.items()}
        for seed in diverged:
            end = by_seed[seed].x[axis][-1] if seed in by_seed else -np.inf
            lines[seed] = np.where(grid > end, lowest, lines.get(seed, lowest))
        means = np.array(list(lines.values()))
        known = np.isfinite(means).sum(axis=0)
        mean = np.nansum(means, axis=0) / np.where(known, known, np.nan)
        low, high = np.fmin.reduce(means), np.fmax.reduce(means)
        has_gaps = any(track.gaps[name][-1] for track in tracks)
        if len(lines) == 1:
            return Series(grid, mean, label, colour=colour, has_gaps=has_gaps)
        return Series(grid, mean, label, low, high, colour, has_gaps)


def learning_curve(
    returns: dict[str, Curves],
    width: int,
    height: int,
    look: Look,
    framing: Framing,
    goal: float | None = None,
) -> Text:
    """The returns of one run or several, by label."""
    series = [curves.series("return", framing, label) for label, curves in returns.items()]
    label, empty = X_LABELS[framing.axis], "No episode has ended yet"
    return chart(series, width, height, look, x_label=label, goal=goal, empty=empty)


def metric_curve(
    metrics: Curves,
    name: str,
    width: int,
    height: int,
    look: Look,
    framing: Framing,
    log: bool = False,
) -> Text:
    """One of METRIC_TITLES. `framing` is that of the learning curve beside it."""
    # Updates have no episode number, and there are far fewer of them than episodes.
    axis = "step" if framing.axis == "episode" else framing.axis
    colour = colour_of(1 + metrics.names.index(name))
    series = metrics.series(
        name, Framing(axis, 1 + framing.window // 30, framing.share), "", colour
    )
    label = X_LABELS[axis] if width > 30 else ""
    return chart([series], width, height, look, x_label=label, log=log)
