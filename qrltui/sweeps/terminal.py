"""A heat map for the terminal."""

from rich.cells import cell_len
from rich.color import blend_rgb, parse_rgb_hex
from rich.text import Text

from ..drawing.look import Look, fitted, wrapped
from ..envs.canvas import stacked
from .heat_map import Cell, HeatMap

# Stops along viridis, the figure's colours, which rise evenly in lightness.
_COLOURS = [parse_rgb_hex(one) for one in ("440154", "3b528b", "21918c", "5ec962", "fde725")]
_SHADES, _ASCII_SHADES = "·░▒▓█", ".:+%#"
_LONGEST_LABEL = 22


def draw_heat_map(heat_map: HeatMap, width: int, look: Look) -> Text:
    """Columns that do not fit in `width` go on in a block below."""
    across, down = heat_map.across, heat_map.down
    side = min(max(map(cell_len, [down.title, *down.labels])), _LONGEST_LABEL, width // 3)
    shade = 3 if look.is_plain else 0
    values = max(cell_len(cell.text) for row in heat_map.cells for cell in row) + shade
    column = max(values, min(max(map(cell_len, across.labels)), _LONGEST_LABEL)) + 2
    fitting = max((width - side - 1) // column, 1)
    lines = []
    for first in range(0, len(across.labels), fitting):
        shown = slice(first, first + fitting)
        if across.title:
            lines.append(Text(" " * (side + 2) + across.title, "bold"))
        labels = [_padded(Text(label), column) for label in across.labels[shown]]
        lines.append(Text.assemble(fitted(Text(down.title, "bold"), side, True), " ", *labels))
        for label, row in zip(down.labels, heat_map.cells, strict=True):
            cells = [_draw_cell(heat_map, cell, column, look) for cell in row[shown]]
            lines.append(Text.assemble(fitted(Text(label), side, True), " ", *cells))
        lines.append(Text())
    lines.append(wrapped(_legend(heat_map, look), width))
    if heat_map.notes:
        lines.append(wrapped(Text(" ".join(heat_map.notes), "dim"), width))
    return stacked(*lines)


def _draw_cell(heat_map: HeatMap, cell: Cell, width: int, look: Look) -> Text:
    if cell.value is None:
        return _padded(Text(cell.text, "red" if cell.text == "failed" else "dim"), width)
    heat = heat_map.heat(cell.value)
    if look.is_plain:
        return _padded(Text(f"{cell.text} {_shade(heat, look) * 2}"), width)
    drawn = _padded(Text(cell.text), width)
    drawn.stylize(f"{'#000000' if heat > 0.55 else '#ffffff'} on {_colour(heat)}")
    return drawn


def _legend(heat_map: HeatMap, look: Look) -> Text:
    measure = heat_map.measure
    if heat_map.span is None:
        return Text(f"{measure.title}: no final score yet.", "dim")
    heats = [step / 9 for step in range(10)]
    scale = [
        Text(_shade(heat, look)) if look.is_plain else Text("█", _colour(heat)) for heat in heats
    ]
    worst, best = map(measure.format, heat_map.span)
    return Text.assemble(f"{measure.title}: worst {worst} ", *scale, f" {best} best")


def _padded(text: Text, width: int) -> Text:
    return Text.assemble(" ", fitted(text, width - 2, right=True), " ")


def _shade(heat: float, look: Look) -> str:
    shades = _ASCII_SHADES if look.ascii else _SHADES
    return shades[min(int(heat * len(shades)), len(shades) - 1)]


def _colour(heat: float) -> str:
    place = heat * (len(_COLOURS) - 1)
    below = min(int(place), len(_COLOURS) - 2)
    return blend_rgb(_COLOURS[below], _COLOURS[below + 1], place - below).hex
