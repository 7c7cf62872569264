"""A heat map as a PNG, SVG or PDF figure, through matplotlib."""

import textwrap

import numpy as np
from matplotlib.figure import Figure

from ..analysis.figures import figure_file
from .heat_map import HeatMap

_CELL_INCHES = (0.85, 0.42)
_LONGEST_LABEL = 32
# Beyond this many cells along a side, they shrink and lose their numbers.
_MOST_CELLS = 32


def render_heat_map(heat_map: HeatMap, title: str, sentences: list[str], kind: str) -> bytes:
    """A `kind` file (png, svg or pdf), with `sentences` under the map."""
    across, down = heat_map.across.labels, heat_map.down.labels
    width = max(3.2 + _CELL_INCHES[0] * min(len(across), _MOST_CELLS), 5.6)
    text = " ".join([*heat_map.notes, *sentences])
    caption = textwrap.wrap(text, int(16 * width))
    height = 1.6 + _CELL_INCHES[1] * min(len(down), _MOST_CELLS) + 0.13 * len(caption)
    return figure_file(
        lambda figure: _draw(figure, heat_map, title), (width, height), caption, kind
    )


def _draw(figure: Figure, heat_map: HeatMap, title: str) -> None:
    across, down = heat_map.across, heat_map.down
    axes = figure.add_subplot(title=title, xlabel=across.title, ylabel=down.title, facecolor="0.92")
    values = np.array([[cell.value for cell in row] for row in heat_map.cells], float)
    colours = "viridis" if heat_map.measure.sign > 0 else "viridis_r"
    mesh = axes.pcolormesh(np.ma.masked_invalid(values), cmap=colours, edgecolors="white", lw=0.5)
    if heat_map.span:
        figure.colorbar(mesh, label=heat_map.measure.title)
    for ruler, labels in ((axes.xaxis, across.labels), (axes.yaxis, down.labels)):
        every = -(-len(labels) // _MOST_CELLS)
        shown = [label[:_LONGEST_LABEL] for label in labels[::every]]
        ruler.set_ticks(np.arange(0, len(labels), every) + 0.5, shown)
    if max(map(len, across.labels)) > 10:
        axes.set_xticklabels(axes.get_xticklabels(), rotation=30, ha="right")
    axes.invert_yaxis()
    axes.tick_params(length=0)
    axes.spines[:].set_visible(False)
    for y, row in enumerate(heat_map.cells if max(values.shape) <= _MOST_CELLS else []):
        for x, cell in enumerate(row):
            is_dark = cell.value is not None and heat_map.heat(cell.value) < 0.55
            colour = "white" if is_dark else "black"
            axes.text(x + 0.5, y + 0.5, cell.text, ha="center", va="center", color=colour)
