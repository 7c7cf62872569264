"""The widgets that show drawings. Nothing in them reads markup, so users' text stays text."""

from collections.abc import Callable
from typing import Any, ClassVar

from rich.segment import Segment
from rich.text import Text
from textual import events
from textual.binding import Binding, BindingType
from textual.geometry import Region, Size
from textual.strip import Strip
from textual.widget import Widget

from ..envs.canvas import stacked
from ..text import one_line

Draw = Callable[[int, int], Text]
"""From a width and a height to a drawing."""


class Drawing(Widget):
    """Shows `draw`'s result, which it keeps until `redraw` or a change of size or theme."""

    def __init__(self, draw: Draw, **options: Any) -> None:
        super().__init__(**options)
        self._draw = draw
        self._drawn_for: object = None
        self._lines: list[Text] = []
        self._strips: dict[tuple, Strip] = {}
        self._frame: list[Strip] = []
        self._blank = Strip([])

    def redraw(self) -> None:
        self._drawn_for = None
        is_auto = self.styles.height is not None and self.styles.height.is_auto
        self.refresh(layout=is_auto and self._height_at(self.size.width) != self.size.height)

    @property
    def lines(self) -> list[Text]:
        if self._drawn_for != (self.size, self.app.theme):
            self._drawn_for = (self.size, self.app.theme)
            self._lines = list(stacked(self._draw(*self.size)).split(allow_blank=True))
            for line in self._lines:
                line.plain = one_line(line.plain)
        return self._lines

    @property
    def plain(self) -> str:
        return "\n".join(line.plain for line in self.lines)

    def get_content_height(self, container: Size, viewport: Size, width: int) -> int:
        return self._height_at(width)

    def _height_at(self, width: int) -> int:
        text = self._draw(width, 0).plain
        return text.count("\n") + 1 if text else 0

    def lines_in_sight(self) -> list[Text]:
        return self.lines[: self.size.height]

    def render_lines(self, crop: Region) -> list[Strip]:
        # Size and style are slow to look up, so that is done once for all lines. From one frame
        # to the next most lines stay as they are, and keep their strips.
        style, width, strips = self.rich_style, self.size.width, {}
        keys = []
        for line in self.lines_in_sight():
            keys.append(key := (line.plain, *line.spans, style, width))
            if (strip := self._strips.get(key)) is None:
                segments = Segment.apply_style(line.render(self.app.console), style)
                strip = Strip(segments).extend_cell_length(width, style).crop(0, width)
            strips[key] = strip
        self._strips, self._blank = strips, Strip.blank(width, style)
        self._frame = [strips[key] for key in keys]
        return super().render_lines(crop)

    def render_line(self, y: int) -> Strip:
        return self._frame[y] if y < len(self._frame) else self._blank


class Pane(Drawing, can_focus=True):
    """A titled drawing, which scrolls if it is taller than its room."""

    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("up", "shift(-1)", show=False),
        Binding("down", "shift(1)", "Scroll", show=False, key_display="↑↓"),
        Binding("pageup", "shift(-15)", show=False),
        Binding("pagedown", "shift(15)", show=False),
        Binding("home", "shift(-1000000)", show=False),
        Binding("end", "shift(1000000)", show=False),
    ]

    def __init__(
        self, title: str, draw: Draw, meaning: str = "", from_end: bool = False, **options: Any
    ) -> None:
        """A pane that reads `from_end` stays at its end as it grows, like a log."""
        super().__init__(draw, **options)
        self.meaning = meaning
        self.border_title = Text(one_line(title))
        self._from_end, self._shift = from_end, 0
        self._caption = ""

    def set_caption(self, caption: str) -> None:
        if caption != self._caption:
            self._caption = caption
            self.border_subtitle = Text(caption) if caption else None

    @property
    def _hidden(self) -> int:
        return max(0, len(self.lines) - self.size.height)

    def lines_in_sight(self) -> list[Text]:
        (width, height), hidden = self.size, self._hidden
        shift = min(self._shift, hidden)
        top = hidden - shift if self._from_end else shift
        lines = self.lines[top : top + height]
        if lines and top < hidden:
            lines[-1] = lines[-1].copy()
            lines[-1].truncate(max(width - 2, 0), pad=True)
            lines[-1].append(" ↓", "dim")
        return lines

    def action_shift(self, lines: int) -> None:
        shift = min(self._shift, self._hidden) + (-lines if self._from_end else lines)
        self._shift = max(0, min(shift, self._hidden))
        self.refresh()

    def on_mouse_scroll_down(self, event: events.MouseScrollDown) -> None:
        self.action_shift(3)

    def on_mouse_scroll_up(self, event: events.MouseScrollUp) -> None:
        self.action_shift(-3)


class Links(Drawing):
    """One line of labels, each of which calls its function when it is clicked."""

    def __init__(
        self, links: Callable[[int], list[tuple[Text, Callable[[], object]]]], **options: Any
    ) -> None:
        """`links` gets the width."""
        super().__init__(lambda width, _: Text().join(text for text, _ in links(width)), **options)
        self._links = links

    def on_click(self, event: events.Click) -> None:
        end = self.gutter.left
        for label, follow in self._links(self.size.width):
            end += label.cell_len
            if event.x < end:
                follow()
                return
