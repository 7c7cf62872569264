"""The last step before a terminal, which no escape code from a name or a log gets past."""

from collections.abc import Iterator
from typing import Any

from rich.console import Console
from rich.segment import Segment
from rich.text import Text

from ..text import STAND_IN, inert


def inert_segment(segment: Segment, stand_in: str = STAND_IN) -> Segment:
    """A link goes too: a log may hold one, and its address is printed unseen."""
    text, style, control = segment
    if control:
        return segment
    return Segment(inert(text, stand_in), style.update_link() if style and style.link else style)


class TextConsole(Console):
    """Names and messages are text: never markup, emoji codes, escape codes or highlighted."""

    def __init__(self, **options: Any) -> None:
        super().__init__(markup=False, emoji=False, highlight=False, **options)

    def render_str(self, text: str, **options: Any) -> Text:
        """Before it is measured, so that a table's columns stay straight."""
        return super().render_str(inert(text), **options)

    def render(self, *arguments: Any, **options: Any) -> Iterator[Segment]:
        return map(inert_segment, super().render(*arguments, **options))
