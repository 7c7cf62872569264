"""What the terminal can show.

Drawings name only the terminal's own colours, so they follow its theme. They are drawn in
Unicode, and `to_ascii` replaces character by character, so a layout is the same either way.
"""

import unicodedata
from dataclasses import dataclass
from functools import lru_cache

from rich.cells import cell_len, set_cell_size
from rich.color import Color, blend_rgb
from rich.console import Console
from rich.terminal_theme import TerminalTheme
from rich.text import Text

from ..envs.canvas import BRAILLE
from ..text import one_line

COLOURS = ("cyan", "magenta", "yellow", "green", "blue", "red")
FAINT = "bright_black"
_STAND_INS = {
    "-": "─╌−–—▔",
    "=": "━▅═",
    "|": "│┃▏▕▎▊▌▐",
    "+": "╭╮╰╯┌┐└┘├┤┬┴┼┏┓┗┛✚",
    "#": "█▒■▇▉▆",
    ".": "·░…▂",
    "_": "▁",
    ":": "▃▄▀",
    "*": "●•",
    "o": "○◌",
    "%": "◆",
    "x": "×✗",
    "v": "↓▼▾✓",
    "^": "↑▲",
    "<": "←⟨≤◀",
    ">": "→⟩≥▶▸",
    "e": "ε",
    "g": "γ",
    "l": "λ",
    "p": "π",
}
_ASCII = {mark: plain for plain, marks in _STAND_INS.items() for mark in marks}
_MEASURER = Console()


@dataclass(frozen=True)
class Look:
    ascii: bool = False
    colour: bool = True
    theme: TerminalTheme | None = None
    """The real colours, where they are known. They allow tints."""

    @classmethod
    def of(cls, console: Console, ascii: bool = False) -> "Look":
        has_colour = console.color_system is not None and not console.no_color
        return cls(ascii or console.options.ascii_only, has_colour)

    @property
    def is_plain(self) -> bool:
        """Whether coloured blocks are out, so that shapes must carry the meaning."""
        return self.ascii or not self.colour

    def tint(self, colour: str, strength: float) -> str | None:
        """A little of `colour` on the background, if this terminal allows that."""
        if self.theme is None or self.is_plain:
            return None
        full = Color.parse(colour).get_truecolor(self.theme)
        return blend_rgb(self.theme.background_color, full, strength).hex

    def finish(self, drawing: Text) -> Text:
        """`drawing` as it should be printed."""
        drawing = drawing.copy()
        if self.ascii:
            drawing.plain = to_ascii(drawing.plain)
        lines = drawing.split(allow_blank=True)
        for line in lines if not self.colour else ():
            line.rstrip()
        return Text("\n", no_wrap=True, overflow="crop").join(lines)


def colour_of(index: int) -> str:
    return COLOURS[index % len(COLOURS)]


def to_ascii(text: str) -> str:
    return text if text.isascii() else "".join(map(_stand_in, text))


@lru_cache(maxsize=1024)
def _stand_in(character: str) -> str:
    if BRAILLE <= ord(character) < BRAILLE + 256:
        return "*"
    if character in _ASCII:
        return _ASCII[character]
    base = unicodedata.normalize("NFKD", character)[0]
    return (
        character
        if character.isascii()
        else (base if base.isascii() else "?") * cell_len(character)
    )


def wrapped(text: Text, width: int) -> Text:
    return Text("\n").join(text.wrap(_MEASURER, max(width, 1), overflow="fold", no_wrap=False))


def fitted(text: Text, width: int, right: bool = False) -> Text:
    """One line of exactly `width` cells."""
    text = text.copy()
    text.plain = one_line(text.plain)
    text.truncate(max(width, 1), overflow="ellipsis")
    text.align("right" if right else "left", max(width, 0))
    return text


def shortened(name: str, width: int) -> str:
    """Cut in the middle to `width` cells, since related names differ at their ends."""
    if cell_len(name := one_line(name)) <= width:
        return name
    head = set_cell_size(name, max(width - 1, 0) // 2).rstrip()
    room = width - 1 - cell_len(head)
    tails = (name[start:] for start in range(len(name)))
    return f"{head}…{next((tail for tail in tails if cell_len(tail) <= room), '')}"


def spread(left: Text, right: Text, width: int) -> Text:
    """One line with `right` at its end."""
    return Text.assemble(fitted(left, width - right.cell_len), right)
