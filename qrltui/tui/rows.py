"""A list with a cursor. It draws only the rows in sight, so its length costs nothing."""

from collections.abc import Callable, Sequence
from typing import Any, ClassVar, Generic, TypeVar

from rich.text import Text
from textual import events
from textual.binding import Binding, BindingType
from textual.message import Message

from ..drawing.look import FAINT, fitted
from ..envs.canvas import stacked
from .drawing import Drawing

Row = TypeVar("Row")


class RowList(Drawing, Generic[Row], can_focus=True):
    """Rows that are `Text` are headings and notes: the cursor skips them."""

    COMPONENT_CLASSES: ClassVar[set[str]] = {"row-list--cursor"}
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("up,k", "move(-1)", show=False),
        Binding("down,j", "move(1)", "Move", show=False, key_display="↑↓"),
        Binding("pageup", "move(-15)", show=False),
        Binding("pagedown", "move(15)", show=False),
        Binding("home", "move(-1000000)", show=False),
        Binding("end", "move(1000000)", show=False),
    ]

    class Moved(Message):
        """The cursor is on another row."""

    class Clicked(Message):
        """The row under the cursor was clicked, which stands for Enter."""

    def __init__(self, draw_row: Callable[[Row, int], Text], **options: Any) -> None:
        super().__init__(self._draw_rows, **options)
        self._draw_row = draw_row
        self.rows: Sequence[Row | Text] = ()
        self.cursor = self.top = 0

    @property
    def current(self) -> Row | None:
        row = self.rows[self.cursor] if self.rows else None
        return None if isinstance(row, Text) else row

    def show(self, rows: Sequence[Row | Text], current: Row | None = None) -> None:
        """The cursor goes to `current` or stays on its row, if that is among the new rows."""
        current = self.current if current is None else current
        self.rows = rows
        self.cursor = rows.index(current) if current in rows else self._nearest(self.cursor, 1)
        self.redraw()

    def action_move(self, by: int) -> None:
        self.cursor = self._nearest(self.cursor + by, by)
        self.redraw()
        self.post_message(self.Moved())

    def on_click(self, event: events.Click) -> None:
        offset = event.get_content_offset(self)
        if offset is None or (row := self.top + offset.y) >= len(self.rows):
            return
        if row == self.cursor:
            self.post_message(self.Clicked())
        else:
            self.action_move(row - self.cursor)

    def on_mouse_scroll_down(self, event: events.MouseScrollDown) -> None:
        self.action_move(1)

    def on_mouse_scroll_up(self, event: events.MouseScrollUp) -> None:
        self.action_move(-1)

    def _nearest(self, wanted: int, direction: int) -> int:
        wanted = max(0, min(wanted, len(self.rows) - 1))
        ahead, behind = range(wanted, len(self.rows)), range(wanted, -1, -1)
        for stretch in (ahead, behind) if direction > 0 else (behind, ahead):
            for at in stretch if self.rows else ():
                if not isinstance(self.rows[at], Text):
                    return at
        return 0

    def _height_at(self, width: int) -> int:
        return len(self.rows)

    def _draw_rows(self, width: int, height: int) -> Text:
        # A few rows beyond the cursor stay in sight, because notes follow their row.
        ahead = min(4, height // 3)
        self.top = max(min(self.top, self.cursor - ahead), self.cursor + ahead + 1 - height)
        self.top = max(0, min(self.top, len(self.rows) - height))
        hidden = len(self.rows) - height
        thumb = round(self.top / hidden * (height - 1)) if hidden > 0 else None
        ground = self.get_component_rich_style("row-list--cursor").background_style
        lines = []
        for y, row in enumerate(self.rows[self.top : self.top + height]):
            is_current = self.top + y == self.cursor and not isinstance(row, Text)
            drawn = row if isinstance(row, Text) else self._draw_row(row, width - 3)
            line = Text.assemble(("▸ " if is_current else "  ", "cyan"), fitted(drawn, width - 3))
            line.append("┃" if y == thumb else " ", FAINT)
            if is_current:
                line.stylize_before(ground)
            lines.append(line)
        return stacked(*lines)
