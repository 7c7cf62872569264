"""Styled text as pixels. Blocks and braille are drawn as shapes, so that neighbours join up."""

from functools import cache, lru_cache
from pathlib import Path

import matplotlib
import numpy as np
from PIL import Image, ImageDraw, ImageFont
from rich.cells import cell_len
from rich.color import blend_rgb
from rich.console import Console
from rich.style import Style
from rich.terminal_theme import SVG_EXPORT_THEME as THEME
from rich.text import Text

from ..envs.canvas import BRAILLE

__all__ = ["THEME", "rasterize"]

_WIDTH, _HEIGHT, _BORDER = 10, 20, 12
# (column, row) of the dot for each bit of a braille character.
_DOTS = ((0, 0), (0, 1), (0, 2), (1, 0), (1, 1), (1, 2), (0, 3), (1, 3))
# (left, top, right, bottom), in eighths of a cell.
_BLOCKS = {
    "▀": (0, 0, 8, 4),
    "▐": (4, 0, 8, 8),
    **{mark: (0, 7 - at, 8, 8) for at, mark in enumerate("▁▂▃▄▅▆▇█")},
    **{mark: (0, 0, 1 + at, 8) for at, mark in enumerate("▏▎▍▌▋▊▉")},
}
_CONSOLE = Console(color_system="truecolor")


def rasterize(text: Text, columns: int, rows: int) -> Image.Image:
    size = (columns * _WIDTH + 2 * _BORDER, rows * _HEIGHT + 2 * _BORDER)
    image = Image.new("RGB", size, THEME.background_color)
    column = row = 0
    for segment in text.render(_CONSOLE):
        style = segment.style or Style()
        for mark in segment.text:
            if mark == "\n":
                column, row = 0, row + 1
                continue
            if mark != " " or style.bgcolor:
                corner = (_BORDER + column * _WIDTH, _BORDER + row * _HEIGHT)
                image.paste(_cell(mark, style), corner)
            column += cell_len(mark)
    # A scene has few colours, so the quickest way to a palette loses nothing that shows.
    return image.quantize(method=Image.Quantize.FASTOCTREE, dither=Image.Dither.NONE)


@lru_cache(maxsize=4096)
def _cell(mark: str, style: Style) -> Image.Image:
    ink = style.color.get_truecolor(THEME) if style.color else THEME.foreground_color
    paper = style.bgcolor.get_truecolor(THEME, False) if style.bgcolor else THEME.background_color
    ink, paper = (paper, ink) if style.reverse else (ink, paper)
    mask = _mask(mark, bool(style.bold))
    cell = Image.new("RGB", mask.size, paper)
    cell.paste(blend_rgb(ink, paper, 0.35) if style.dim else ink, mask=mask)
    return cell


@cache
def _mask(mark: str, is_bold: bool) -> Image.Image:
    mask = Image.new("L", (_WIDTH * max(cell_len(mark), 1), _HEIGHT))
    if mark in _BLOCKS:
        box = np.round(np.multiply(_BLOCKS[mark], (_WIDTH, _HEIGHT) * 2) / 8).astype(int)
        mask.paste(255, tuple(box.tolist()))
    elif 0 <= (bits := ord(mark) - BRAILLE) < 256:
        side = _WIDTH // 2
        for x, y in (dot for bit, dot in enumerate(_DOTS) if bits >> bit & 1):
            mask.paste(255, (x * side, y * side, (x + 1) * side, (y + 1) * side))
    else:
        ImageDraw.Draw(mask).text((0, 0), mark, 255, _font(is_bold))
    return mask


@cache
def _font(is_bold: bool) -> ImageFont.FreeTypeFont:
    """It comes with matplotlib, so that every machine draws the same."""
    name = f"DejaVuSansMono{'-Bold' * is_bold}.ttf"
    return ImageFont.truetype(Path(matplotlib.get_data_path(), "fonts", "ttf", name), 17)
