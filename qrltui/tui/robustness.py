"""A robustness report as it comes in. `qrltui robustness` plays, since that loads an engine."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import ClassVar

from rich.text import Text
from textual.binding import BindingType

from ..agents.noise.settings import PHOTONIC_CHANNELS, QUBIT_CHANNELS
from ..drawing.phrases import noise_title
from ..envs.canvas import centred, stacked
from ..robustness_report import files
from ..robustness_report import terminal as draw
from ..robustness_report.options import USUAL_LEVELS, parse_options
from ..robustness_report.results import Robustness
from ..robustness_report.scan import check_agent
from ..store.files import check_destination
from ..store.run import Run
from .board import Rows
from .commands import run_command
from .drawing import Pane
from .keys import key
from .page import BACK, BOARD_KEYS, Page
from .report_page import ReportPage
from .saving import ask_where
from .tabs import tab_keys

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


class RobustnessScreen(ReportPage[Robustness]):
    TITLE = "Robustness"
    HELP = (
        "The saved agent's return with fewer shots, and with each kind of noise in turn. Every "
        "point plays the same starts, and shows as soon as it has. Leaving ends the playing."
    )
    TABS, BUSY, SWITCHES = TABS, "playing", _SWITCHES
    BINDINGS: ClassVar[list[BindingType]] = [
        *tab_keys(TABS),
        key("s", "stop", "Stop", "Stop playing, and keep what has come"),
        key("r", "measure", "Again", "Play again from the start"),
        key("o", "options", "Options", "Change the episodes, levels, actions or checkpoint"),
        key("e", "save", "Export", "Save a figure (.png .svg .pdf) or table (.csv .json .txt)"),
        *BOARD_KEYS,
        BACK,
    ]

    def __init__(self, run: Run) -> None:
        self._run = run
        channels = PHOTONIC_CHANNELS if run.plan.blueprint.is_photonic else QUBIT_CHANNELS
        self._scans = ("shots", *channels)
        meanings = _OPTIONS | {
            name: f"Levels of {noise_title(name)}, such as {USUAL_LEVELS[name][3]:g}, or none"
            for name in self._scans
        }
        panes = map(self._pane, ("reading", "figures", *self._scans))
        super().__init__(run.name, Robustness, meanings, *panes)

    async def command(self, flags: list[str], on_line: Callable[[str], None]) -> int:
        return await run_command(
            ["robustness", str(self._run.path), *flags], self.workbench.runs, on_line
        )

    def check_option(self, name: str, text: str) -> None:
        parse_options({name: text})

    def progress(self, found: Robustness) -> str:
        return draw.progress(found)

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        if action == "save":
            return bool(self.found and self.found.exact) and not self.is_busy
        return super().check_action(action, parameters)

    def action_save(self) -> None:
        def save(path: Path) -> None:
            assert self.found
            check_destination(path, files.SUFFIXES, overwrite=True)
            files.save(self.found, path)

        lead = "A figure (.png .svg .pdf) or table (.csv .json .txt):"
        ask_where(self, save, f"{Path(self._run.name).name}-robustness.png", lead)

    def _pane(self, name: str) -> Pane:
        meaning = _MEANINGS.get(name, _MEANINGS["chart"])
        return Pane(noise_title(name).capitalize(), partial(self._draw, name), meaning, id=name)

    def show(self) -> None:
        for name in self.found.scans if self.found else ():
            assert self.found
            self.board.panes[name].border_title = Text(draw.scan_title(self.found, name))
        super().show()

    def rows(self) -> Rows:
        names = list(self.found.scans if self.found else self._scans)
        charts = [(3, dict.fromkeys(names[at : at + 2], 1)) for at in range(0, len(names), 2)]
        if self.tab == "Reading" and self.app.size.height >= 40:
            return [(2, {"reading": 1}), *charts]
        return charts if self.tab == "Charts" else [(1, {self.tab.lower(): 1})]

    def _draw(self, name: str, width: int, height: int) -> Text:
        found = self.found
        if name == "reading":
            if not (found and found.exact):
                return self.reading([], False, width)
            return self.reading(
                [draw.reading(found, width), Text(), draw.notes(found, width)], True, width
            )
        if found and name == "figures":
            return stacked(*draw.all_tables(found), draw.notes(found, width))
        if found and name in found.scans:
            return draw.scan_chart(found, name, width, height, self.look)
        return centred(Text("Not played yet", "dim"), width, height)
