"""Small windows over a page. Escape closes each of them with the result None."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar, Generic, TypeVar

from rich.cells import cell_len
from rich.text import Text
from textual import events
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Vertical
from textual.screen import ModalScreen
from textual.widgets import Input

from ..drawing.look import fitted, wrapped
from ..envs.errors import InputError
from .drawing import Draw, Drawing, Pane
from .keys import KeyBar, key
from .rows import RowList

Result = TypeVar("Result")
# A menu whose rows are longer than this repeats the current one's detail in full.
_ROW = 65
# A menu with more rows than this can be filtered.
_FEW = 13


class LineEditor(Input):
    BINDINGS: ClassVar[list[BindingType]] = [key("enter", "submit", "Accept", "Take this text")]

    def __init__(self, value: str = "", **options: Any) -> None:
        super().__init__(value, compact=True, **options)
        # A blinking cursor would keep an idle terminal redrawing.
        self.cursor_blink = False


class Dialog(ModalScreen[Result | None]):
    BINDINGS: ClassVar[list[BindingType]] = [key("escape", "close", "Close", "Close this window")]

    def __init__(self, title: str, text: str = "") -> None:
        super().__init__()
        self._title, self._text = title, text

    def compose(self) -> ComposeResult:
        with Vertical(id="dialog") as frame:
            frame.border_title = Text(self._title)
            if self._text:
                yield Drawing(lambda width, _: wrapped(Text(self._text), width), id="lead")
            yield from self.compose_body()
        yield KeyBar()

    def compose_body(self) -> ComposeResult:
        yield from ()

    def action_close(self) -> None:
        self.dismiss(None)

    def on_click(self, event: events.Click) -> None:
        if event.widget is self:
            self.action_close()


class Confirm(Dialog[bool]):
    BINDINGS: ClassVar[list[BindingType]] = [
        key("y", "agree", "Yes", "Go ahead"),
        key("n", "close", "No", "Leave things as they are"),
    ]

    def compose_body(self) -> ComposeResult:
        answers = Text.assemble(("y", "bold red"), " yes    ", ("n", "bold cyan"), " no")
        yield Drawing(lambda *_: answers)

    def action_agree(self) -> None:
        self.dismiss(True)


class Prompt(Dialog[Result]):
    """Asks for a line of text. It stays open, with the reason, while `accept` refuses the text."""

    def __init__(self, title: str, text: str, value: str, accept: Callable[[str], Result]) -> None:
        super().__init__(title, text)
        self._value, self._accept = value, accept
        self.problem = ""
        self._note = Drawing(lambda width, _: wrapped(Text(self.problem, "red"), width))

    def compose_body(self) -> ComposeResult:
        yield LineEditor(self._value)
        yield self._note

    def on_input_submitted(self, event: Input.Submitted) -> None:
        try:
            result = self._accept(event.value)
        except (InputError, OSError) as error:
            self.problem = str(error)
            self._note.redraw()
        else:
            self.dismiss(result)


@dataclass(frozen=True)
class Choice(Generic[Result]):
    value: Result
    label: str
    detail: str = ""


class Menu(Dialog[Result]):
    BINDINGS: ClassVar[list[BindingType]] = [
        key("enter", "choose", "Choose", "Take this one"),
        key("slash", "filter", "Filter", "Show only the rows that hold every word typed"),
        Binding("up", "move(-1)", show=False),
        Binding("down", "move(1)", show=False),
    ]
    AUTO_FOCUS = "RowList"

    def __init__(
        self,
        title: str,
        choices: Sequence[Choice[Result] | Text],
        current: Result | None = None,
        text: str = "",
    ) -> None:
        super().__init__(title, text)
        real = [choice for choice in choices if isinstance(choice, Choice)]
        self._side = max(cell_len(choice.label) for choice in real) + 2
        self._choices = choices
        self._first = next((choice for choice in real if choice.value == current), real[0])
        self._is_long = len(choices) > _FEW
        self.list = RowList(self._draw_choice, classes="-long" * self._is_long)
        self._detail = Drawing(self._draw_detail, id="chosen")
        self._filter = LineEditor(placeholder="Words to look for", id="filter")

    def compose_body(self) -> ComposeResult:
        if self._is_long:
            yield self._filter
        yield self.list
        if any(isinstance(c, Choice) and self._side + len(c.detail) > _ROW for c in self._choices):
            yield self._detail

    def on_mount(self) -> None:
        self.list.show(self._choices, self._first)

    def _draw_choice(self, choice: Choice[Result], width: int) -> Text:
        return Text.assemble(fitted(Text(choice.label), self._side), (choice.detail, "dim"))

    def _draw_detail(self, width: int, height: int) -> Text:
        return wrapped(Text(self.list.current.detail if self.list.current else ""), width)

    def on_row_list_moved(self) -> None:
        self._detail.redraw()

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        return action != "filter" or self._is_long

    def action_filter(self) -> None:
        self._filter.display = True
        self.set_focus(self._filter)

    def action_move(self, by: int) -> None:
        self.list.action_move(by)

    def on_input_changed(self) -> None:
        words = self._filter.value.casefold().split()
        real = [choice for choice in self._choices if isinstance(choice, Choice)]
        found = [c for c in real if all(w in f"{c.label} {c.detail}".casefold() for w in words)]
        # Rows that match by name come before those that match by their detail.
        found.sort(key=lambda choice: not all(word in choice.label.casefold() for word in words))
        if words:
            self.list.show(found or [Text("Nothing matches.", "dim")], next(iter(found), None))
        else:
            self.list.show(self._choices, self._first)
        self._detail.redraw()

    def on_input_submitted(self) -> None:
        self.action_choose()

    def action_choose(self) -> None:
        if self.list.current:
            self.dismiss(self.list.current.value)

    def on_row_list_clicked(self) -> None:
        self.action_choose()


class Reader(Dialog[None]):
    """Shows a drawing that may need scrolling."""

    BINDINGS: ClassVar[list[BindingType]] = [Binding("q,enter,question_mark", "close", show=False)]

    def __init__(self, title: str, draw: Draw, from_end: bool = False) -> None:
        super().__init__(title)
        self.pane = Pane(title, draw, from_end=from_end, id="reader")

    def compose(self) -> ComposeResult:
        yield self.pane
        yield KeyBar()
