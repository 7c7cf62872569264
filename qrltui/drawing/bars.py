"""Bars and sparklines."""

from collections.abc import Sequence

import numpy as np
from rich.text import Text

from .axes import Axis
from .look import FAINT

# The tallest blocks are left out, so that the rows of a table do not touch.
_HEIGHTS = "▁▂▃▄▅▆"


def bar(share: float, width: int, style: str) -> Text:
    filled = round(float(np.clip(np.nan_to_num(share), 0, 1)) * max(width, 0))
    return Text.assemble(("━" * filled, style), ("─" * (width - filled), FAINT))


def signed_bar(share: float, width: int, style: str) -> Text:
    """A bar that grows from its middle, for a share from −1 to 1."""
    half = max(width - 1, 0) // 2
    filled = round(float(np.clip(np.nan_to_num(share), -1, 1)) * half)
    left, right = max(-filled, 0), max(filled, 0)
    return Text.assemble(
        ("─" * (half - left), FAINT),
        ("━" * left, style),
        ("┼", FAINT),
        ("━" * right, style),
        ("─" * (width - 1 - half - right), FAINT),
    )


def gauge(marks: dict[str, float], width: int, style: str) -> Text:
    """A track with each mark at its share of the way. A later mark covers an earlier one."""
    cells = [("─", FAINT)] * max(width, 1)
    for mark, share in marks.items():
        cells[round(float(np.clip(np.nan_to_num(share), 0, 1)) * (len(cells) - 1))] = mark, style
    return Text.assemble(*cells)


def sparkline(values: Sequence[float], width: int) -> str:
    if not len(values):
        return ""
    picks = np.linspace(len(values) - 1, 0, min(width, len(values))).round().astype(int)[::-1]
    places = Axis.around(np.asarray(values)).place(np.asarray(values)[picks])
    return "".join(
        " " if np.isnan(at) else _HEIGHTS[round(at * (len(_HEIGHTS) - 1))] for at in places
    )
