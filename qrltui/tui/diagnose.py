"""A diagnosis as it comes in. `qrltui diagnose` does the work, since it loads an engine."""

from collections.abc import Sequence
from contextlib import suppress
from functools import partial
from typing import ClassVar

from pydantic import ValidationError
from rich.text import Text
from textual.app import ComposeResult
from textual.binding import Binding, BindingType

from ..config import parse_value, validate
from ..diagnosis.options import parse_options
from ..diagnosis.results import Diagnosis
from ..drawing import diagnosis as draw
from ..drawing.look import wrapped
from ..envs.canvas import centred, stacked
from .board import Board
from .commands import run_command
from .diagnose_layout import CHARTS, PANES, TABS, tab_rows
from .dialogs import Choice, Menu, Prompt
from .drawing import Links, Pane
from .keys import key
from .page import BACK, BOARD_KEYS, BoardPage
from .tabs import tab_links

# None of these changes the agent, so none makes the environment that a run names.
_OPTIONS = {
    "draws": "Random draws at each size",
    "widths": "Qubits or modes to scan, such as 2,4,6, or none",
    "depths": "Layers to scan, such as 1,4,16, or none",
    "states": "Inputs that one Fisher matrix averages over",
    "actions": "Of the Born policies: a power of two",
    "seed": "Of the random draws",
}
_SWITCHES = {
    "two-design": "Also try Born policies on the simplified two-design",
    "floor": "Raise Born policies' probabilities to 1/n²",
}


class DiagnoseScreen(BoardPage):
    TITLE = "Diagnose"
    HELP = (
        "Whether this circuit will train, from its gradients at random angles and inputs. The "
        "reading comes first, and the other sizes follow one by one. Leaving ends the measuring."
    )
    BINDINGS: ClassVar[list[BindingType]] = [
        key("right", "turn(1)", "Tabs", "Go to the next tab; 1 to 5 go directly", display="←→"),
        Binding("left", "turn(-1)", show=False),
        *(Binding(str(n), f"tab({tab!r})", show=False) for n, tab in enumerate(TABS, 1)),
        key("s", "stop", "Stop", "Stop measuring, and keep what has come"),
        key("r", "measure", "Again", "Measure again from the start"),
        key("o", "options", "Options", "Change the draws, sizes or seed, or add the two-design"),
        *BOARD_KEYS,
        BACK,
    ]

    def __init__(self, name: str, arguments: Sequence[str]) -> None:
        """`arguments` name the run or the config to `qrltui diagnose`."""
        super().__init__()
        self._subject, self._arguments = name, arguments
        self.options: dict[str, str] = {}
        self.switches: set[str] = set()
        self.found: Diagnosis | None = None
        self.state, self.problem, self.tab = "measuring", "", TABS[0]
        self.board = Board(
            *(
                Pane(title, partial(self._draw, name), meaning, id=name)
                for name, (title, meaning) in PANES.items()
            )
        )
        self.tabs = Links(
            lambda width: tab_links(TABS, self.tab, self.action_tab, width), id="tabs"
        )

    def compose_body(self) -> ComposeResult:
        yield from (self.tabs, self.board)

    def on_mount(self) -> None:
        self.action_measure()

    def on_resize(self) -> None:
        self._show()

    def subject(self) -> str:
        return self._subject

    def aside(self) -> Text:
        if self.state == "measuring":
            return Text(draw.progress(self.found) if self.found else "Starting", "yellow")
        return Text(self.state, "red" if self.problem else "dim")

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        is_measuring = self.state == "measuring"
        return {"stop": is_measuring, "measure": not is_measuring}.get(action, True)

    def action_turn(self, by: int) -> None:
        self.action_tab(TABS[(TABS.index(self.tab) + by) % len(TABS)])

    def action_tab(self, tab: str) -> None:
        self.tab = tab
        self._show()

    def action_measure(self) -> None:
        self.found, self.state, self.problem = None, "measuring", ""
        self.run_worker(self._measure, exclusive=True)  # type: ignore[arg-type]
        self._show()

    def action_stop(self) -> None:
        self.workers.cancel_node(self)
        self.state = "stopped"
        self._show()

    def action_options(self) -> None:
        values = {name: self.options.get(name, "auto") for name in _OPTIONS}
        values |= {name: "on" if name in self.switches else "off" for name in _SWITCHES}
        meanings = _OPTIONS | _SWITCHES
        choices = [
            Choice(name, f"{name} {value}", meanings[name]) for name, value in values.items()
        ]
        self.app.push_screen(Menu("Options", choices), self._change)

    def _change(self, name: str | None) -> None:
        if name in _SWITCHES:
            self.switches ^= {str(name)}
            self.action_measure()
        elif name:
            text, accept = f"{_OPTIONS[name]}. Empty: automatic.", partial(self._set, name)
            self.app.push_screen(
                Prompt(name.capitalize(), text, self.options.get(name, ""), accept)
            )

    def _set(self, name: str, text: str) -> None:
        if not (text := text.strip()):
            self.options.pop(name, None)
        else:
            if name == "seed":
                validate({"run.seed": parse_value("run.seed", text)})
            else:
                parse_options({name: text})
            self.options[name] = text
        self.action_measure()

    async def _measure(self) -> None:
        chosen = [f"--{name}={value}" for name, value in self.options.items()]
        chosen += [f"--{name}" for name in sorted(self.switches)]
        words = ["diagnose", *self._arguments, *chosen, "--json", "--stream"]
        last_words = ""

        def take(line: str) -> None:
            nonlocal last_words
            with suppress(ValidationError):
                self.found = Diagnosis.model_validate_json(line)
                self._show()
                return
            last_words = line or last_words

        if status := await run_command(words, self.workbench.runs, take):
            self.problem = last_words if status > 0 else f"It was killed by signal {-status}."
            self.tab = TABS[0]
        self.state = "failed" if status else "done"
        self._show()

    def _show(self) -> None:
        is_large = self.app.size.width >= 130 and self.app.size.height >= 44
        self.board.show(tab_rows(self.tab, is_large, "two-design" in self.switches))
        for drawing in (self.board, self.tabs, self.title_bar):
            drawing.redraw()
        self.refresh_bindings()

    def _draw(self, name: str, width: int, height: int) -> Text:
        found, waiting = self.found, "Not measured yet"
        if name == "reading":
            lines = [wrapped(Text(self.problem, "red"), width)] * bool(self.problem)
            lines += [draw.reading(found, width)] if found else []
            if self.state == "measuring" and not (found and found.reading):
                lines.append(Text("Loading the engine and compiling…", "yellow"))
            return stacked(*lines)
        if not found:
            return centred(Text(waiting, "dim"), width, height)
        if name in CHARTS:
            return draw.variance_chart(found, *CHARTS[name], width, height, self.look)
        if name == "fisher":
            return draw.fisher(found, width, height)
        return stacked(*draw.all_tables(found), draw.details(found, width))
