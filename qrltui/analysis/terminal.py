"""A comparison's curves as a terminal chart."""

from collections.abc import Sequence

from rich.text import Text

from ..drawing.chart import Series, chart
from ..drawing.look import Look
from .lines import Axis, Line

# Bands are shown for at most this many runs, since in a terminal they hide each other.
_MOST_BANDS = 3


def draw_lines(
    lines: Sequence[Line], level: float, axis: Axis, width: int, height: int, look: Look
) -> Text:
    has_bands = len(lines) <= _MOST_BANDS
    series = [Series(one.x, one.mean, one.name, *(one.band if has_bands else ())) for one in lines]
    return chart(series, width, height, look, x_label=axis, goal=level)
