"""A diagnosis as it comes in. `qrltui diagnose` does the work, since it loads an engine."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import ClassVar

from rich.text import Text
from textual.binding import BindingType

from ..config import parse_value, validate
from ..diagnosis import terminal as draw
from ..diagnosis.options import parse_options
from ..diagnosis.results import Diagnosis
from ..envs.canvas import centred, stacked
from .board import Rows
from .commands import run_command
from .diagnose_layout import CHARTS, PANES, TABS, tab_rows
from .drawing import Pane
from .keys import key
from .page import BACK, BOARD_KEYS
from .report_page import ReportPage
from .tabs import tab_keys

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


class DiagnoseScreen(ReportPage[Diagnosis]):
    TITLE = "Diagnose"
    HELP = (
        "Whether this circuit will train, from its gradients at random angles and inputs. The "
        "reading comes first, and the other sizes follow one by one. Leaving ends the measuring."
    )
    TABS, BUSY, SWITCHES = TABS, "measuring", _SWITCHES
    BINDINGS: ClassVar[list[BindingType]] = [
        *tab_keys(TABS),
        key("s", "stop", "Stop", "Stop measuring, and keep what has come"),
        key("r", "measure", "Again", "Measure again from the start"),
        key("o", "options", "Options", "Change the draws, sizes or seed, or add the two-design"),
        *BOARD_KEYS,
        BACK,
    ]

    def __init__(self, name: str, arguments: Sequence[str]) -> None:
        """`arguments` name the run or the config to `qrltui diagnose`."""
        panes = (
            Pane(title, partial(self._draw, at), text, id=at) for at, (title, text) in PANES.items()
        )
        super().__init__(name, Diagnosis, _OPTIONS, *panes)
        self._arguments = arguments

    async def command(self, flags: list[str], on_line: Callable[[str], None]) -> int:
        return await run_command(
            ["diagnose", *self._arguments, *flags], self.workbench.runs, on_line
        )

    def check_option(self, name: str, text: str) -> None:
        if name == "seed":
            validate({"run.seed": parse_value("run.seed", text)})
        else:
            parse_options({name: text})

    def progress(self, found: Diagnosis) -> str:
        return draw.progress(found)

    def rows(self) -> Rows:
        is_large = self.app.size.width >= 130 and self.app.size.height >= 44
        return tab_rows(self.tab, is_large, "two-design" in self.switches)

    def _draw(self, name: str, width: int, height: int) -> Text:
        found = self.found
        if name == "reading":
            lines = [draw.reading(found, width)] if found else []
            return self.reading(lines, bool(found and found.reading), width)
        if not found:
            return centred(Text("Not measured yet", "dim"), width, height)
        if name in CHARTS:
            return draw.variance_chart(found, *CHARTS[name], width, height, self.look)
        if name == "fisher":
            return draw.fisher(found, width, height)
        return stacked(*draw.all_tables(found), draw.details(found, width))
