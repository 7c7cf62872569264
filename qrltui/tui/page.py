"""What every screen has: a title line, a footer, help, and a way to follow files."""

import asyncio
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import TYPE_CHECKING, Any, cast

from rich.text import Text
from textual import events
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.screen import Screen

from ..drawing.look import FAINT, Look, spread
from ..envs.errors import InputError
from .board import Board
from .drawing import Drawing, Pane
from .keys import KeyBar, key

if TYPE_CHECKING:
    from .app import Workbench

BACK = key("escape", "back", "Back", "Go back")
BOARD_KEYS: list[BindingType] = [
    key("f,enter", "zoom", "Full", "Let this pane fill the screen, or put it back"),
    key("tab", "pane(1)", "Pane", "Go to the next pane"),
    Binding("shift+tab", "pane(-1)", show=False),
]


class Page(Screen[None]):
    """To add a screen: set TITLE, HELP and BINDINGS, write `compose_body`, and push it.

    A page that follows files sets `poll_seconds`, reads in `poll` and shows in `polled`.
    """

    poll_seconds: float | None = None

    def __init__(self) -> None:
        super().__init__()
        self.title_bar = Drawing(self._draw_title, id="title")
        self._wake = asyncio.Event()

    @property
    def workbench(self) -> "Workbench":
        return cast("Workbench", self.app)

    @property
    def look(self) -> Look:
        return self.workbench.look

    def compose(self) -> ComposeResult:
        yield self.title_bar
        yield from self.compose_body()
        yield KeyBar()

    def compose_body(self) -> ComposeResult:
        yield from ()

    def subject(self) -> str:
        """What the page is about, for its title line."""
        return ""

    def aside(self) -> Text:
        """For the end of the title line."""
        return Text()

    def explain(self) -> tuple[str, str]:
        """A title and a text on the focused thing, which the help starts with."""
        if isinstance(self.focused, Pane):
            return str(self.focused.border_title), self.focused.meaning
        return "", ""

    def poll(self) -> Any:
        """Read files. This runs in a thread, so it must not touch widgets."""

    def polled(self, result: Any) -> None:
        """Show what `poll` found."""

    def poll_now(self) -> None:
        self._wake.set()

    @contextmanager
    def reporting(self) -> Iterator[None]:
        """Turn a refusal into a notice."""
        try:
            yield
        except (InputError, OSError) as error:
            self.notify(str(error), severity="error", markup=False)

    def action_back(self) -> None:
        self.app.pop_screen()

    def on_mount(self) -> None:
        if self.poll_seconds:
            self.run_worker(self._follow())

    def on_screen_resume(self) -> None:
        self.poll_now()

    async def _follow(self) -> None:
        while True:
            self._wake.clear()
            if self.is_current:
                result = await asyncio.to_thread(self.poll)
                if self.is_attached:
                    self.polled(result)
            with suppress(TimeoutError):
                await asyncio.wait_for(self._wake.wait(), self.poll_seconds)

    def _draw_title(self, width: int, height: int) -> Text:
        title = Text.assemble(("qrltui", "bold cyan"), (" │ ", FAINT), (self.TITLE or "", "bold"))
        title.append(f"  {self.subject()}")
        aside = self.aside()
        return spread(title, aside if title.cell_len + aside.cell_len < width else Text(), width)


class BoardPage(Page):
    """A page of panes, with BOARD_KEYS among its BINDINGS."""

    AUTO_FOCUS = ""
    board: Board

    def action_pane(self, by: int) -> None:
        self.board.step(by)

    def action_zoom(self) -> None:
        self.board.toggle_zoom()

    def action_back(self) -> None:
        if self.board.is_zoomed:
            self.board.toggle_zoom()
        else:
            super().action_back()

    def on_click(self, event: events.Click) -> None:
        if event.chain == 2 and isinstance(event.widget, Pane):
            self.board.toggle_zoom()
