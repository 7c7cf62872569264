"""Comparisons as PNG, SVG or PDF figures, through matplotlib."""

import io
import math
import textwrap
import warnings
from collections.abc import Callable, Mapping

import matplotlib
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.font_manager import findfont, get_font
from matplotlib.text import Text

from ..text import counted, inert
from .comparison import Comparison
from .lines import Axis, mean_lines
from .tables import figure_notes

# Okabe and Ito's colours, which colour-blind readers can tell apart.
_COLOURS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000")
_DASHES = ("-", "--", "-.", ":")
_STYLE = {
    "text.parse_math": False,
    "text.usetex": False,
    "svg.fonttype": "none",
    # Publishers refuse the Type 3 fonts of the default.
    "pdf.fonttype": 42,
    "font.size": 9,
    "axes.spines.top": False,
    "axes.spines.right": False,
}
_PANEL_INCHES = (5.6, 3.4)
_LINE_INCHES = 0.15
# Print needs 300 dots an inch. A figure of very many runs or cells gets fewer, to fit in memory.
_DPI, _MOST_PIXELS = 300, 25e6


def render_figure(
    panels: Mapping[str, Comparison], kind: str, axis: Axis = "episodes", notes: bool = True
) -> bytes:
    """A `kind` file (png, svg or pdf) with one panel for each title."""
    columns = min(2, len(panels))
    rows = math.ceil(len(panels) / columns)
    caption = figure_notes(*panels.values()) if notes else []
    caption = [line for note in caption for line in textwrap.wrap(note, 100 * columns)]
    legend_lines = max(len(comparison.scores) for comparison in panels.values())
    panel_height = _PANEL_INCHES[1] + _LINE_INCHES * legend_lines
    size = (_PANEL_INCHES[0] * columns, panel_height * rows + _LINE_INCHES * len(caption))

    def draw(figure: Figure) -> None:
        for place, (title, comparison) in enumerate(panels.items(), 1):
            _draw_panel(figure.add_subplot(rows, columns, place), title, comparison, axis)

    return figure_file(draw, size, caption, kind)


def figure_file(
    draw: Callable[[Figure], None], inches: tuple[float, float], caption: list[str], kind: str
) -> bytes:
    """What `draw` puts on a figure, over the lines of `caption`, as a `kind` file."""
    file = io.BytesIO()
    with matplotlib.rc_context(_STYLE), warnings.catch_warnings():  # type: ignore[arg-type]
        warnings.filterwarnings("ignore", "Glyph .* missing")
        figure = Figure(figsize=inches, layout="constrained")
        draw(figure)
        footer = figure.supxlabel("\n".join(caption), x=0.01, ha="left", fontsize=7, color="0.3")
        for label in figure.findobj(Text):
            label.set_text(inert(label.get_text()))
        if kind != "svg" and any(map(_lacks_glyphs, figure.findobj(Text))):
            advice = "Boxes stand for characters that the font lacks. An SVG file keeps them."
            footer.set_text(f"{footer.get_text()}\n{advice}")
        dpi = min(_DPI, math.sqrt(_MOST_PIXELS / math.prod(inches)))
        figure.savefig(file, format=kind, dpi=dpi)
    # The labels of ticks are made anew while saving, and XML can hold no control character.
    return inert(file.getvalue().decode()).encode() if kind == "svg" else file.getvalue()


def _lacks_glyphs(label: Text) -> bool:
    font = get_font(findfont(label.get_fontproperties()))
    return not all(font.get_char_index(ord(one)) for one in "".join(label.get_text().split()))


def _draw_panel(axes: Axes, title: str, comparison: Comparison, axis: Axis) -> None:
    handles, labels = [], []
    lines = mean_lines(comparison, axis)
    for number, (line, score) in enumerate(zip(lines, comparison.scores, strict=True)):
        lap, place = divmod(number, len(_COLOURS))
        colour = _COLOURS[place]
        handles += axes.plot(line.x, line.mean, _DASHES[lap % len(_DASHES)], color=colour, lw=1.3)
        axes.fill_between(line.x, *line.band, color=colour, alpha=0.18, lw=0)
        area = f", AULC {score.aulc.value:.3f}" if score.aulc else ""
        labels.append(f"{line.name} ({counted(line.seeds, 'seed')}{area})")
    recipe, index = comparison.recipe, comparison.threshold_index
    handles.append(axes.axhline(comparison.level, color="0.4", ls=":", lw=1))
    outcome = "never reached" if index is None else f"k = {index}"
    labels.append(f"{100 * recipe.threshold:g}% threshold ({outcome})")
    if index is not None and axis == "episodes":
        axes.axvline(index + recipe.window, color="0.4", ls=":", lw=1)
    axes.set(title=title, xlabel=axis.capitalize(), ylabel=f"Return ({recipe.window}-episode mean)")
    axes.set_xlim(left=0)
    axes.grid(alpha=0.2)
    axes.legend(handles, labels, loc="upper left", bbox_to_anchor=(0, -0.16), frameon=False)
