"""Line and scatter charts, in braille dots."""

import posixpath
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from rich.text import Text

from ..envs.canvas import DOTS_ACROSS, DOTS_DOWN, Canvas, braille, centred, joined, stacked
from .axes import Axis, scaled
from .look import FAINT, Look, colour_of, fitted, shortened

_MARKERS = "●○×✚▲■"
_PLAIN_MARKERS = "*ox+^#"
# More points than this are drawn as dots, which are finer than markers.
_CROWD = 150
_SHORTEST_ENTRY = len("━ a")


@dataclass(frozen=True)
class Series:
    x: np.ndarray
    y: np.ndarray
    label: str = ""
    low: np.ndarray | None = None
    high: np.ndarray | None = None
    """With `low`, the edges of a band."""
    colour: str = ""
    """By default each series takes the next of `look.COLOURS`."""
    has_gaps: bool = False
    """Values were missing from what `y` was made of."""


def chart(
    series: Sequence[Series],
    width: int,
    height: int,
    look: Look,
    *,
    x_label: str = "",
    log: bool = False,
    scatter: bool = False,
    goal: float | None = None,
    empty: str = "No data yet",
) -> Text:
    """`goal` is marked with a dashed line. Labelled series get a legend."""
    if not any(len(one.x) for one in series):
        return centred(Text(empty, "dim"), width, height)
    has_markers = (look.is_plain and len(series) > 1) or (
        scatter and sum(len(one.x) for one in series) <= _CROWD
    )
    markers = (_PLAIN_MARKERS if look.ascii else _MARKERS) if has_markers else ""
    legend = _legend(series, markers or ("•" if scatter else "━"), width, max(1, height // 3))
    rows = height - len(legend) - 2
    if rows < 2 or width < 16:
        return centred(Text("Too small", "dim"), width, height)
    edges = [edge for one in series for edge in (one.y, one.low, one.high) if edge is not None]
    y_axis = Axis.around(np.concatenate([*edges, [] if goal is None else [goal]]), log)
    x_axis = Axis.around(np.concatenate([one.x for one in series]))
    plot = _Plot(Canvas(width, rows + 2), x_axis, y_axis, look)
    plot.draw_axes(x_label, _gap_note(series, log))
    colours = [one.colour or colour_of(index) for index, one in enumerate(series)]
    for one, colour in zip(series, colours, strict=True):
        plot.draw_band(one, colour)
    if goal is not None:
        plot.draw_goal(goal)
    for index, (one, colour) in enumerate(zip(series, colours, strict=True)):
        plot.draw_points(one, colour, markers and markers[index % len(markers)], not scatter)
    return stacked(*legend, plot.canvas.text())


def _gap_note(series: Sequence[Series], log: bool) -> str:
    if any(one.has_gaps or not np.isfinite(scaled(one.y, False)).all() for one in series):
        return "values missing"
    return "values ≤ 0 hidden" if log and any((one.y <= 0).any() for one in series) else ""


def _legend(series: Sequence[Series], markers: str, width: int, most: int) -> list[Text]:
    """In `most` lines. To fit, names lose the group that they share; the rest are counted."""
    keys = [
        ((markers[index % len(markers)], one.colour or colour_of(index)), one.label)
        for index, one in enumerate(series)
        if one.label
    ]

    def lines(count: int, group: str = "") -> list[Text]:
        more = [Text(f"+{len(keys) - count} more", "yellow")] * (count < len(keys))
        room = width - 2 - sum(note.cell_len + 2 for note in more)
        entries = [
            Text.assemble(key, f" {shortened(label.removeprefix(group), room)}")
            for key, label in keys[:count]
        ]
        return _flowed(entries + more, width)

    legend, count = lines(len(keys)), min(len(keys), most * width // _SHORTEST_ENTRY)
    shared = posixpath.commonprefix([label for _, label in keys])
    while len(legend) > most and count:
        legend, count = lines(count, shared[: shared.rfind("/") + 1]), count - 1
    return [fitted(line, width, right=True) for line in legend[:most]]


def _flowed(entries: list[Text], width: int) -> list[Text]:
    lines: list[Text] = []
    for entry in entries:
        if lines and lines[-1].cell_len + 2 + entry.cell_len <= width:
            lines[-1].append("  ").append_text(entry)
        else:
            lines.append(entry)
    return lines


class _Plot:
    def __init__(self, canvas: Canvas, x_axis: Axis, y_axis: Axis, look: Look) -> None:
        self.canvas, self.x_axis, self.y_axis, self.look = canvas, x_axis, y_axis, look
        self.rows = canvas.height - 2
        self.y_ticks = y_axis.ticks(max(2, min(7, (self.rows + 1) // 2)))
        self.left = min(max(len(label) for _, label in self.y_ticks) + 1, canvas.width // 2)
        self.columns = canvas.width - self.left
        self.backgrounds: dict[tuple[int, int], str] = {}

    def draw_axes(self, x_label: str, note: str) -> None:
        canvas, left, rows = self.canvas, self.left, self.rows
        canvas.fill(left - 1, 0, 1, rows, "│", FAINT)
        canvas.write(left - 1, rows, "╰" + "─" * self.columns, FAINT)
        for place, label in self.y_ticks:
            row = round((1 - place) * (rows * DOTS_DOWN - 1)) // DOTS_DOWN
            canvas.write(0, row, label.rjust(left - 1), "dim")
            canvas.write(left - 1, row, "┤", FAINT)
        free = 0
        for place, label in self.x_axis.ticks(max(3, min(12, self.columns // 6))):
            column = left + round(place * (self.columns * DOTS_ACROSS - 1)) // DOTS_ACROSS
            start = min(column - len(label) // 2, canvas.width - len(label))
            if start >= free:
                canvas.write(column, rows, "┬", FAINT)
                canvas.write(start, rows + 1, label, "dim")
                free = start + len(label) + 1
        if x_label:
            canvas.write(canvas.width - len(x_label) - 1, rows, f" {x_label}", "dim italic")
        if note:
            canvas.write(min(left, canvas.width - len(note) - 1), rows, f" {note} ", "yellow")

    def draw_band(self, series: Series, colour: str) -> None:
        if series.low is None or series.high is None or not len(series.x):
            return
        middles = (np.arange(self.columns) + 0.5) / self.columns
        x = self.x_axis.place(series.x)
        top, bottom = (
            self.rows * (1 - np.interp(middles, x, self.y_axis.place(edge), np.nan, np.nan))
            for edge in (series.high, series.low)
        )
        row_tops = np.arange(self.rows)[:, None]
        upper, lower = ((top <= row_tops + at) & (row_tops + at <= bottom) for at in (0.25, 0.75))
        tint = self.look.tint(colour, 0.2)
        for row, column in np.argwhere(upper | lower).tolist():
            is_full = upper[row, column] and lower[row, column]
            if tint and is_full:
                self.backgrounds[column, row] = f" on {tint}"
                self.canvas.write(self.left + column, row, " ", f"on {tint}")
            elif tint and (column, row) not in self.backgrounds:
                self.canvas.write(self.left + column, row, "▀" if upper[row, column] else "▄", tint)
            elif is_full:
                self.canvas.write(self.left + column, row, "·", f"dim {colour}")

    def draw_goal(self, goal: float) -> None:
        x = np.arange(0, self.columns * DOTS_ACROSS, 2 * DOTS_ACROSS)
        y = self._dot_rows(np.full(len(x), goal))
        for column, row, mark in braille(np.r_[x, x + 1], np.r_[y, y], self.columns, self.rows):
            self._mark(column, row, "-" if self.look.is_plain else mark, FAINT)

    def draw_points(self, series: Series, colour: str, marker: str, join: bool) -> None:
        x = self.x_axis.place(series.x) * (self.columns * DOTS_ACROSS - 1)
        y = self._dot_rows(series.y)
        if join:
            x, y = joined(x, y)
        for column, row, dots in braille(x, y, self.columns, self.rows):
            self._mark(column, row, marker or dots, f"bold {colour}")

    def _dot_rows(self, values: np.ndarray) -> np.ndarray:
        return (1 - self.y_axis.place(values)) * (self.rows * DOTS_DOWN - 1)

    def _mark(self, column: int, row: int, mark: str, style: str) -> None:
        background = self.backgrounds.get((column, row), "")
        self.canvas.write(self.left + column, row, mark, style + background)
