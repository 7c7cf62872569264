"""A report as it comes in, on tabs of panes. A command does the work, since it loads an engine."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from functools import partial
from typing import ClassVar, Generic, TypeVar

from pydantic import BaseModel, ValidationError
from rich.text import Text
from textual.app import ComposeResult

from ..drawing.look import wrapped
from ..envs.canvas import stacked
from .board import Board, Rows
from .dialogs import Choice, Menu, Prompt
from .drawing import Links, Pane
from .page import BoardPage
from .tabs import tab_links

Report = TypeVar("Report", bound=BaseModel)


class ReportPage(BoardPage, Generic[Report]):
    """Its BINDINGS hold `tab_keys`, and keys for the actions stop, measure and options."""

    TABS: ClassVar[Sequence[str]]
    BUSY: ClassVar[str]
    """The state while the command runs."""
    SWITCHES: ClassVar[Mapping[str, str]]
    """The command's flags, and what each means."""

    def __init__(
        self, name: str, kind: type[Report], meanings: Mapping[str, str], *panes: Pane
    ) -> None:
        """`meanings` is for the command's options that take a value."""
        super().__init__()
        self._subject, self._kind, self._meanings = name, kind, meanings
        self.options: dict[str, str] = {}
        self.switches: set[str] = set()
        self.found: Report | None = None
        self.state, self.problem, self.tab = self.BUSY, "", self.TABS[0]
        self.board = Board(*panes)
        self.tabs = Links(
            lambda width: tab_links(self.TABS, self.tab, self.action_tab, width), id="tabs"
        )

    async def command(self, flags: list[str], on_line: Callable[[str], None]) -> int:
        """Run the command, and return its exit status."""
        raise NotImplementedError

    def check_option(self, name: str, text: str) -> None:
        """Raises InputError."""
        raise NotImplementedError

    def progress(self, found: Report) -> str:
        raise NotImplementedError

    def rows(self) -> Rows:
        """The panes of the current tab."""
        raise NotImplementedError

    def compose_body(self) -> ComposeResult:
        yield from (self.tabs, self.board)

    def on_mount(self) -> None:
        self.action_measure()

    def on_resize(self) -> None:
        self.show()

    @property
    def is_busy(self) -> bool:
        return self.state == self.BUSY

    def subject(self) -> str:
        return self._subject

    def aside(self) -> Text:
        if self.is_busy:
            return Text(self.progress(self.found) if self.found else "Starting", "yellow")
        return Text(self.state, "red" if self.problem else "dim")

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        return {"stop": self.is_busy, "measure": not self.is_busy}.get(action, True)

    def action_turn(self, by: int) -> None:
        self.action_tab(self.TABS[(self.TABS.index(self.tab) + by) % len(self.TABS)])

    def action_tab(self, tab: str) -> None:
        self.tab = tab
        self.show()

    def action_measure(self) -> None:
        self.found, self.state, self.problem = None, self.BUSY, ""
        self.run_worker(self._measure, exclusive=True)  # type: ignore[arg-type]
        self.show()

    def action_stop(self) -> None:
        self.workers.cancel_node(self)
        self.state = "stopped"
        self.show()

    def action_options(self) -> None:
        values = {name: self.options.get(name, "auto") for name in self._meanings}
        values |= {name: "on" if name in self.switches else "off" for name in self.SWITCHES}
        meanings = {**self._meanings, **self.SWITCHES}
        choices = [
            Choice(name, f"{name.replace('_', ' ')} {value}", meanings[name])
            for name, value in values.items()
        ]
        self.app.push_screen(Menu("Options", choices), self._change)

    def show(self) -> None:
        self.board.show(self.rows())
        for drawing in (self.board, self.tabs, self.title_bar):
            drawing.redraw()
        self.refresh_bindings()

    def reading(self, lines: list[Text], has_result: bool, width: int) -> Text:
        """`lines` under any problem, and over a note while the first result is awaited."""
        problem = [wrapped(Text(self.problem, "red"), width)] * bool(self.problem)
        waiting = [Text("Loading the engine and compiling…", "yellow")]
        return stacked(*problem, *lines, *waiting * (self.is_busy and not has_result))

    def _change(self, name: str | None) -> None:
        if name in self.SWITCHES:
            self.switches ^= {str(name)}
            self.action_measure()
        elif name:
            title, text = name.replace("_", " "), f"{self._meanings[name]}. Empty: automatic."
            now, accept = self.options.get(name, ""), partial(self._set, name)
            self.app.push_screen(Prompt(title.capitalize(), text, now, accept))

    def _set(self, name: str, text: str) -> None:
        if text := text.strip():
            self.check_option(name, text)
            self.options[name] = text
        else:
            self.options.pop(name, None)
        self.action_measure()

    async def _measure(self) -> None:
        flags = [f"--{name.replace('_', '-')}={value}" for name, value in self.options.items()]
        flags += [f"--{name}" for name in sorted(self.switches)]
        last_words = ""

        def take(line: str) -> None:
            nonlocal last_words
            with suppress(ValidationError):
                self.found = self._kind.model_validate_json(line)
                self.show()
                return
            last_words = line or last_words

        if status := await self.command([*flags, "--json", "--stream"], take):
            self.problem = last_words if status > 0 else f"It was killed by signal {-status}."
            self.tab = self.TABS[0]
        self.state = "failed" if status else "done"
        self.show()
