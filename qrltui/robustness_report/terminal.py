"""A robustness report as charts, tables and sentences."""

import numpy as np
from rich.text import Text

from ..drawing.chart import Series, chart
from ..drawing.look import Look, wrapped
from ..drawing.phrases import noise_title
from ..envs.canvas import side_by_side, stacked
from ..text import counted, format_return
from .results import Interval, Point, Robustness, Scan

_CHART_HEIGHT, _LEAST_CHART_WIDTH = 11, 30


def progress(found: Robustness) -> str:
    return f"Playing point {min(found.measured + 1, found.total)} of {found.total}"


def about(found: Robustness) -> str:
    return (
        f"Each point is {counted(found.episodes, 'episode')} for "
        f"{'each of ' * (len(found.seeds) > 1)}{counted(len(found.seeds), 'seed')}: "
        f"{found.actions} actions, {found.checkpoint} checkpoint."
    )


def scan_title(found: Robustness, name: str) -> str:
    shots = f"at {counted(found.at_shots, 'shot')}" if found.at_shots else "with exact means"
    return "Shots" if name == "shots" else f"{noise_title(name).capitalize()}, {shots}"


def report(
    found: Robustness, width: int, look: Look | None = None, has_charts: bool = True
) -> Text:
    """All of it, for printing. A chart stands beside its table if there is room."""
    look = look or Look(colour=False)
    blocks = [Text(found.name, "bold"), reading(found, width)]
    for name in found.scans:
        block = scan_table(found, name)
        room = width - max(line.cell_len for line in block.split()) - 3
        if has_charts and room >= _LEAST_CHART_WIDTH:
            block = side_by_side(block, scan_chart(found, name, room, _CHART_HEIGHT, look), gap=3)
        elif has_charts:
            block = stacked(scan_chart(found, name, width, _CHART_HEIGHT, look), block)
        blocks += [Text(), Text(scan_title(found, name), "bold"), block]
    return look.finish(stacked(*blocks, Text(), notes(found, width)))


def reading(found: Robustness, width: int) -> Text:
    if not found.exact:
        return wrapped(Text(about(found), "dim"), width)
    exact = f"{format_return(found.exact.mean_return)} ({_span(found.exact.episode_interval)})"
    lines = [wrapped(Text(f"With no shots or noise the return is {exact}.", "bold"), width)]
    for own in found.scans.values():
        if own.reading:
            mark = Text("•", "green" if own.breaks_at is None else "yellow")
            lines.append(side_by_side(mark, wrapped(Text(own.reading), width - 2), gap=1))
    return stacked(*lines)


def notes(found: Robustness, width: int) -> Text:
    texts = [about(found), *found.notes]
    if found.allowed_loss is not None:
        texts.append(
            f"Broken (✗) means surely worse than exact, and by more than "
            f"{format_return(found.allowed_loss)}. Intervals are at 95%."
        )
    return stacked(*(wrapped(Text(text, "dim"), width) for text in texts))


def plotted(scan: Scan) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray | None]:
    """Rising levels, their returns, and the intervals (2, points) over episodes and over seeds."""
    points = sorted(scan.points, key=lambda point: point.level)
    levels, means = np.array([(point.level, point.mean_return) for point in points]).T
    over_seeds = np.array([p.seed_interval for p in points]).T if points[0].seed_interval else None
    return levels, means, np.array([point.episode_interval for point in points]).T, over_seeds


def scan_chart(found: Robustness, name: str, width: int, height: int, look: Look) -> Text:
    """The band is over seeds if there are several, and the dashed line is the exact return."""
    series = []
    if found.scans[name].points:
        levels, means, over_episodes, over_seeds = plotted(found.scans[name])
        low, high = over_episodes if over_seeds is None else over_seeds
        series.append(Series(np.log10(levels) if name == "shots" else levels, means, "", low, high))
    label, goal = (
        "log10 shots" * (name == "shots"),
        found.exact.mean_return if found.exact else None,
    )
    return chart(series, width, height, look, x_label=label, goal=goal, empty="Not played yet")


def scan_table(found: Robustness, name: str) -> Text:
    def cells(level: str, point: Point) -> list[str]:
        spans = [_span(own) for own in (point.episode_interval, point.seed_interval) if own]
        return [level, format_return(point.mean_return), *spans]

    points = [found.exact] * (name == "shots") + list(found.scans[name].points)
    rows = [["level", "return", "over episodes", *["over seeds"] * (len(found.seeds) > 1)]]
    marks = [Text("  ")]
    for point in filter(None, points):
        rows.append(cells("exact" if point is found.exact else f"{point.level:,.10g}", point))
        marks.append(Text(" ✗", "red") if point.is_broken else Text("  "))
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    lines = [Text("  ".join(map(str.rjust, row, widths))) for row in rows]
    lines[0].stylize("dim")
    return stacked(*map(Text.assemble, lines, marks))


def all_tables(found: Robustness) -> list[Text]:
    return [
        stacked(Text(scan_title(found, name), "bold"), scan_table(found, name), Text())
        for name in found.scans
    ]


def _span(interval: Interval) -> str:
    return " to ".join(map(format_return, interval))
