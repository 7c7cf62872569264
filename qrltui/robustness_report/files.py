"""Saving a robustness report. A file's suffix says in which form."""

import csv
import io
import textwrap
from pathlib import Path
from typing import TYPE_CHECKING

from ..analysis import export
from ..text import inert
from .results import Robustness
from .terminal import about, plotted, report, scan_title

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

SUFFIXES = (*export.FIGURE_SUFFIXES, ".csv", ".json", ".txt")
_COLOUR = "#0072B2"


def save(found: Robustness, path: Path) -> None:
    """Replaces `path`, so call `check_destination` first."""
    match path.suffix.lower():
        case ".csv":
            content = as_csv(found).encode()
        case ".json":
            content = f"{found.model_dump_json(indent=2)}\n".encode()
        case ".txt":
            content = f"{inert(report(found, 100, has_charts=False).plain)}\n".encode()
        case suffix:
            content = _figure(found, suffix[1:])
    export.write_file(path, content)


def as_csv(found: Robustness) -> str:
    file = io.StringIO()
    writer = csv.writer(file, lineterminator="\n")
    intervals = [f"{over}_{end}" for over in ("episodes", "seeds") for end in ("low", "high")]
    seeds = [f"seed_{seed}" for seed in found.seeds]
    writer.writerow(["scan", "level", "shots", "broken", "mean_return", *intervals, *seeds])
    points = [("exact", found.exact)] if found.exact else []
    points += [(name, point) for name, own in found.scans.items() for point in own.points]
    for name, point in points:
        shots = int(point.level) if name in ("exact", "shots") else found.at_shots
        figures = [point.mean_return, *point.episode_interval, *(point.seed_interval or [None] * 2)]
        cells = ["" if one is None else f"{one:.6g}" for one in [*figures, *point.seed_returns]]
        writer.writerow([name, f"{point.level:.10g}", shots, int(point.is_broken), *cells])
    return file.getvalue()


def _figure(found: Robustness, kind: str) -> bytes:
    from ..analysis.figures import figure_file

    columns = min(2, len(found.scans))
    rows = -(-len(found.scans) // columns)
    key = "Bars: 95% interval over episodes. Dotted: exact. Crosses: broken down."
    key += " Band: 95% interval over seeds." * (len(found.seeds) > 1)
    notes = [f"{found.name}. {about(found)}", key, *found.notes]
    caption = [line for note in notes for line in textwrap.wrap(note, 80 * columns)]

    def draw(figure: "Figure") -> None:
        axes = None
        for place, name in enumerate(found.scans, 1):
            axes = figure.add_subplot(rows, columns, place, sharey=axes)
            _draw_panel(axes, found, name)

    return figure_file(draw, (4.6 * columns, 3 * rows + 0.15 * len(caption)), caption, kind)


def _draw_panel(axes: "Axes", found: Robustness, name: str) -> None:
    axes.set(xlabel=scan_title(found, name), ylabel="Return")
    if name == "shots":
        axes.set_xscale("log")
        # Figures parse no mathematics, which the usual labels of a log axis are.
        axes.xaxis.set_major_formatter("{x:,.0f}")
        axes.xaxis.set_minor_formatter("")
    axes.grid(alpha=0.2)
    if not (found.exact and found.scans[name].points):
        return
    levels, means, over_episodes, over_seeds = plotted(found.scans[name])
    axes.axhline(found.exact.mean_return, color="0.4", ls=":", lw=1)
    axes.plot(levels, means, "o-", color=_COLOUR, lw=1.3, ms=3)
    axes.vlines(levels, over_episodes[0], over_episodes[1], color=_COLOUR, lw=1)
    if over_seeds is not None:
        axes.fill_between(levels, *over_seeds, color=_COLOUR, alpha=0.18, lw=0)
    broken = [point for point in found.scans[name].points if point.is_broken]
    axes.plot([p.level for p in broken], [p.mean_return for p in broken], "x", color="#D55E00")
