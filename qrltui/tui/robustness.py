"""A robustness report as it comes in. `qrltui robustness` plays, since that loads an engine."""

from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import ClassVar

from pydantic import ValidationError
from rich.text import Text
from textual.app import ComposeResult
from textual.binding import Binding, BindingType

from ..agents.noise.settings import PHOTONIC_CHANNELS, QUBIT_CHANNELS
from ..drawing import robustness as draw
from ..drawing.look import wrapped
from ..drawing.phrases import noise_title
from ..envs.canvas import centred, stacked
from ..robustness_report import files
from ..robustness_report.options import USUAL_LEVELS, parse_options
from ..robustness_report.results import Robustness
from ..robustness_report.scan import check_agent
from ..store.run import Run
from .board import Board, Rows
from .commands import run_command
from .dialogs import Choice, Menu, Prompt
from .drawing import Links, Pane
from .keys import key
from .page import BACK, BOARD_KEYS, BoardPage, Page
from .saving import ask_where
from .tabs import tab_links

TABS = ("Reading", "Charts", "Figures")
_OPTIONS = {
    "episodes": "Episodes for each seed and point",
    "at_shots": "Shots while a channel is scanned; 0 is exact",
}
_SWITCHES = {"sample": "Draw actions as in training", "best": "Play the best checkpoint"}
_MEANINGS = {
    "reading": "Where the return first falls clearly below the exact one, in each scan.",
    "figures": "Each point's return, with 95% intervals over episodes and over seeds.",
    "chart": "The mean return at each level. The dashed line is the exact return. The band is the "
    "95% interval over seeds, or with one seed over episodes.",
}


def open_robustness(page: Page, run: Run) -> None:
    with page.reporting():
        check_agent(run)
        page.app.push_screen(RobustnessScreen(run))


class RobustnessScreen(BoardPage):
    TITLE = "Robustness"
    HELP = (
        "The saved agent's return with fewer shots, and with each kind of noise in turn. Every "
        "point plays the same starts, and shows as soon as it has. Leaving ends the playing."
    )
    BINDINGS: ClassVar[list[BindingType]] = [
        key("right", "turn(1)", "Tabs", "Go to the next tab; 1 to 3 go directly", display="←→"),
        Binding("left", "turn(-1)", show=False),
        *(Binding(str(n), f"tab({tab!r})", show=False) for n, tab in enumerate(TABS, 1)),
        key("s", "stop", "Stop", "Stop playing, and keep what has come"),
        key("r", "measure", "Again", "Play again from the start"),
        key("o", "options", "Options", "Change the episodes, levels, actions or checkpoint"),
        key("e", "save", "Export", "Save a figure (.png .svg .pdf) or table (.csv .json .txt)"),
        *BOARD_KEYS,
        BACK,
    ]

    def __init__(self, run: Run) -> None:
        super().__init__()
        self._run = run
        channels = PHOTONIC_CHANNELS if run.plan.blueprint.is_photonic else QUBIT_CHANNELS
        self._scans = ("shots", *channels)
        self._meanings = _OPTIONS | {
            name: f"Levels of {noise_title(name)}, such as {USUAL_LEVELS[name][3]:g}, or none"
            for name in self._scans
        }
        self.options: dict[str, str] = {}
        self.switches: set[str] = set()
        self.found: Robustness | None = None
        self.state, self.problem, self.tab = "playing", "", TABS[0]
        self.board = Board(*map(self._pane, ("reading", "figures", *self._scans)))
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
        return self._run.name

    def aside(self) -> Text:
        if self.state == "playing":
            return Text(draw.progress(self.found) if self.found else "Starting", "yellow")
        return Text(self.state, "red" if self.problem else "dim")

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        is_playing, has_points = self.state == "playing", bool(self.found and self.found.exact)
        allowed = {"stop": is_playing, "measure": not is_playing}
        return (allowed | {"save": has_points and not is_playing}).get(action, True)

    def action_turn(self, by: int) -> None:
        self.action_tab(TABS[(TABS.index(self.tab) + by) % len(TABS)])

    def action_tab(self, tab: str) -> None:
        self.tab = tab
        self._show()

    def action_measure(self) -> None:
        self.found, self.state, self.problem = None, "playing", ""
        self.run_worker(self._measure, exclusive=True)  # type: ignore[arg-type]
        self._show()

    def action_stop(self) -> None:
        self.workers.cancel_node(self)
        self.state = "stopped"
        self._show()

    def action_save(self) -> None:
        def save(path: Path) -> None:
            assert self.found
            files.check_destination(path, overwrite=True)
            files.save(self.found, path)

        lead = "A figure (.png .svg .pdf) or table (.csv .json .txt):"
        ask_where(self, save, f"{Path(self._run.name).name}-robustness.png", lead)

    def action_options(self) -> None:
        values = {name: self.options.get(name, "auto") for name in self._meanings}
        values |= {name: "on" if name in self.switches else "off" for name in _SWITCHES}
        meanings = self._meanings | _SWITCHES
        choices = [
            Choice(name, f"{name.replace('_', ' ')} {value}", meanings[name])
            for name, value in values.items()
        ]
        self.app.push_screen(Menu("Options", choices), self._change)

    def _change(self, name: str | None) -> None:
        if name in _SWITCHES:
            self.switches ^= {str(name)}
            self.action_measure()
        elif name:
            title, text = name.replace("_", " "), f"{self._meanings[name]}. Empty: automatic."
            now, accept = self.options.get(name, ""), partial(self._set, name)
            self.app.push_screen(Prompt(title.capitalize(), text, now, accept))

    def _set(self, name: str, text: str) -> None:
        if text := text.strip():
            parse_options({name: text})
            self.options[name] = text
        else:
            self.options.pop(name, None)
        self.action_measure()

    async def _measure(self) -> None:
        chosen = [f"--{name.replace('_', '-')}={value}" for name, value in self.options.items()]
        chosen += [f"--{name}" for name in sorted(self.switches)]
        words, last_words = ["robustness", str(self._run.path), *chosen, "--json", "--stream"], ""

        def take(line: str) -> None:
            nonlocal last_words
            with suppress(ValidationError):
                self.found = Robustness.model_validate_json(line)
                self._show()
                return
            last_words = line or last_words

        if status := await run_command(words, self.workbench.runs, take):
            self.problem = last_words if status > 0 else f"It was killed by signal {-status}."
            self.tab = TABS[0]
        self.state = "failed" if status else "done"
        self._show()

    def _pane(self, name: str) -> Pane:
        meaning = _MEANINGS.get(name, _MEANINGS["chart"])
        return Pane(noise_title(name).capitalize(), partial(self._draw, name), meaning, id=name)

    def _show(self) -> None:
        self.board.show(self._rows())
        for name in self.found.scans if self.found else ():
            assert self.found
            self.board.panes[name].border_title = Text(draw.scan_title(self.found, name))
        for drawing in (self.board, self.tabs, self.title_bar):
            drawing.redraw()
        self.refresh_bindings()

    def _rows(self) -> Rows:
        names = list(self.found.scans if self.found else self._scans)
        charts = [(3, dict.fromkeys(names[at : at + 2], 1)) for at in range(0, len(names), 2)]
        if self.tab == "Reading" and self.app.size.height >= 40:
            return [(2, {"reading": 1}), *charts]
        return charts if self.tab == "Charts" else [(1, {self.tab.lower(): 1})]

    def _draw(self, name: str, width: int, height: int) -> Text:
        found = self.found
        if name == "reading":
            lines = [wrapped(Text(self.problem, "red"), width)] * bool(self.problem)
            if found and found.exact:
                lines += [draw.reading(found, width), Text(), draw.notes(found, width)]
            elif self.state == "playing":
                lines.append(Text("Loading the engine and compiling…", "yellow"))
            return stacked(*lines)
        if found and name == "figures":
            return stacked(*draw.all_tables(found), draw.notes(found, width))
        if found and name in found.scans:
            return draw.scan_chart(found, name, width, height, self.look)
        return centred(Text("Not played yet", "dim"), width, height)
