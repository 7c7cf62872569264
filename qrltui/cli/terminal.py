"""Printing drawings."""

from typing import TYPE_CHECKING, Annotated

import typer
from rich.text import Text

from .common import out

if TYPE_CHECKING:
    from ..drawing.look import Look

Ascii = Annotated[
    bool, typer.Option("--ascii", envvar="QRLTUI_ASCII", help="Draw with ASCII characters only.")
]


def terminal_look(ascii: bool) -> "Look":
    from ..drawing.look import Look

    return Look.of(out, ascii)


def print_drawing(drawing: Text, look: "Look") -> None:
    out.print(look.finish(drawing), soft_wrap=True)
