"""A ranking as a grid of cells over two of the sweep's axes."""

import math
from dataclasses import dataclass
from statistics import fmean
from typing import Any

from ..envs.errors import InputError
from .axes import Axis, Range, short_keys, short_value
from .ranking import Measure, Ranking, Row

_MOST_BINS = 8


@dataclass(frozen=True)
class Cell:
    text: str
    value: float | None = None
    """None if nothing in the cell has a finite, final score."""


@dataclass(frozen=True)
class Side:
    title: str
    labels: list[str]


@dataclass(frozen=True)
class HeatMap:
    measure: Measure
    across: Side
    down: Side
    cells: list[list[Cell]]
    notes: list[str]

    @property
    def span(self) -> tuple[float, float] | None:
        """The worst and the best value."""
        values = [cell.value for row in self.cells for cell in row if cell.value is not None]
        values.sort(reverse=self.measure.sign < 0)
        return (values[0], values[-1]) if values else None

    def heat(self, value: float) -> float:
        """From 0 for the worst cell to 1 for the best."""
        worst, best = self.span or (value, value)
        return (value - worst) / (best - worst) if best != worst else 0.5


def map_axes(axes: list[Axis], words: list[str]) -> list[Axis]:
    """The one or two axes that `words` name, across then down; by default the first two."""
    short = short_keys([axis.key for axis in axes])
    named = {word: axis for axis in axes for word in (axis.key, short[axis.key])}
    for word in words:
        if word not in named:
            raise InputError(f"'{word}' is not varied. Use {', '.join(short.values())}.", "--map")
    if len(words) > 2 or len({named[word].key for word in words}) < len(words):
        raise InputError("a map has one axis, or two different ones. Write X,Y.", "--map")
    varying = [one for one in axes if isinstance(one.values, Range) or len(one.values) > 1]
    return [named[word] for word in words] or (varying or axes)[:2]


def heat_map(ranking: Ranking, axes: list[Axis]) -> HeatMap:
    """`axes` come from `map_axes`."""
    rows, titles = ranking.rows, short_keys([*ranking.sweep.record.vary])
    # About two variants to a cell.
    bins = min(max(round((len(rows) / 2) ** (1 / len(axes))), 2), _MOST_BINS)
    sides, places = [], []
    for axis in axes:
        labels, own = _binned(axis, [row.variant.values[axis.key] for row in rows], bins)
        sides.append(Side(titles[axis.key], labels))
        places.append(own)
    if len(axes) == 1:
        # A column, because a long list of values fits better down a terminal than across it.
        sides.insert(0, Side("", [""]))
        places.insert(0, [0] * len(rows))
    across, down = sides
    members: list[list[list[Row]]] = [[[] for _ in across.labels] for _ in down.labels]
    for row, x, y in zip(rows, *places, strict=True):
        members[y][x].append(row)
    cells = [[_cell(own, ranking.by) for own in line] for line in members]
    texts = [cell.text for line in cells for cell in line]
    notes = {
        "A cell is the mean of its variants.": any(len(o) > 1 for line in members for o in line),
        "* leaves out variants with no final score.": any(text.endswith("*") for text in texts),
        "(…) is not final.": any(text.startswith("(") for text in texts),
    }
    return HeatMap(ranking.by, across, down, cells, [note for note in notes if notes[note]])


def _binned(axis: Axis, values: list[Any], bins: int) -> tuple[list[str], list[int]]:
    """The labels along an axis, and where each value falls."""
    span = axis.values
    if not isinstance(span, Range):
        return [short_value(value) for value in span], [span.index(value) for value in values]
    distinct = sorted(set(values))
    if span.is_whole and len(distinct) <= 2 * _MOST_BINS:
        return [str(value) for value in distinct], [distinct.index(value) for value in values]
    edges = [span.at(edge / bins) for edge in range(bins + 1)]
    # Short labels let more columns fit.
    shorter = [edges[0], *(float(f"{edge:.3g}") for edge in edges[1:-1]), edges[-1]]
    edges = shorter if shorter == sorted(set(shorter)) else edges
    labels = [f"{short_value(edges[at])}–{short_value(edges[at + 1])}" for at in range(bins)]
    return labels, [sum(value >= edge for edge in edges[1:-1]) for value in values]


def _cell(rows: list[Row], by: Measure) -> Cell:
    if final := [row.scores[by.key].value for row in rows if row.rank]:
        value = fmean(final)
        text = by.format(value) + "*" * (len(final) < len(rows))
        return Cell(text, value if math.isfinite(value) else None)
    if so_far := [row.scores[by.key].value for row in rows if by.key in row.scores]:
        return Cell(f"({by.format(fmean(so_far))})")
    if not rows:
        return Cell("")
    return Cell("no score" if rows[0].state == "finished" else rows[0].state)
