"""The dark and light themes, and the terminal colours that drawings get under each."""

from rich.color import parse_rgb_hex
from rich.segment import Segment
from rich.terminal_theme import TerminalTheme
from textual.filter import LineFilter
from textual.theme import Theme

from ..drawing.inert import inert_segment
from ..drawing.look import to_ascii

DARK, LIGHT = "qrltui-dark", "qrltui-light"


def _theme(name: str, greys: str, hues: str) -> tuple[Theme, TerminalTheme]:
    background, surface, panel, faint, text = greys.split()
    red, green, yellow, blue, magenta, cyan = hues.split()
    theme = Theme(
        name,
        primary=cyan,
        secondary=blue,
        accent=magenta,
        warning=yellow,
        error=red,
        success=green,
        foreground=text,
        background=background,
        surface=surface,
        panel=panel,
        dark=name == DARK,
        variables={"faint": faint},
    )
    normal = [parse_rgb_hex(colour[1:]) for colour in (panel, *hues.split(), text)]
    bright = [parse_rgb_hex(faint[1:]), *normal[1:]]
    return theme, TerminalTheme(parse_rgb_hex(background[1:]), normal[-1], [*normal], [*bright])


DARK_THEME, DARK_COLOURS = _theme(
    DARK,
    "#16181d #1e2128 #2b303a #515868 #dde1e8",
    "#f47983 #8fd48a #ecc46f #74a7f7 #cf9bf2 #56d0dc",
)
LIGHT_THEME, LIGHT_COLOURS = _theme(
    LIGHT,
    "#fafafa #eef0f3 #dcdfe5 #a3a9b5 #23272f",
    "#c8303f #2b7d35 #9a6700 #2560c9 #8a3fc4 #087a8a",
)


class Inert(LineFilter):
    """Textual's own widgets are laid out by now, and gave these characters no width."""

    def apply(self, segments: list[Segment], background: object) -> list[Segment]:
        return [inert_segment(segment, "") for segment in segments]


class AsciiOnly(LineFilter):
    """Replaces every other character, those of borders and of Textual's own widgets too."""

    def apply(self, segments: list[Segment], background: object) -> list[Segment]:
        return [segment._replace(text=to_ascii(segment.text)) for segment in segments]
