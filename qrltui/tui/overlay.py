"""Several runs' learning curves in one chart, with the settings in which they differ."""

from typing import ClassVar

from rich.text import Text
from textual.app import ComposeResult
from textual.binding import BindingType

from ..drawing.curves import Curves, learning_curve
from ..drawing.differences import differences, differing_settings
from ..drawing.look import wrapped
from ..drawing.status import remarks_of
from ..envs.canvas import stacked
from ..envs.errors import InputError
from ..store.run import Run
from ..text import counted
from .board import Board
from .curve_page import CURVE_KEYS, CURVE_MEANING, CurvePage
from .drawing import Pane
from .page import BACK, BOARD_KEYS


class OverlayScreen(CurvePage):
    TITLE = "Overlay"
    HELP = "The selected runs side by side. Curves of runs that are training keep growing."
    BINDINGS: ClassVar[list[BindingType]] = [*CURVE_KEYS, *BOARD_KEYS, BACK]
    poll_seconds = 1.0

    def __init__(self, runs: list[Run]) -> None:
        super().__init__()
        self._runs = runs
        self._configs = {run.name: run.config for run in runs}
        self._returns = {run.name: Curves.of_returns(run) for run in runs}
        self._remarks: list[str] = []
        self.board = Board(
            Pane("Return", self._draw_curves, CURVE_MEANING, id="curve"),
            Pane(
                "Settings that differ",
                self._draw_differences,
                "Every setting whose value is not the same in all of these runs.",
                id="differences",
            ),
        )

    def compose_body(self) -> ComposeResult:
        yield self.board

    def on_mount(self) -> None:
        self._arrange()

    def on_resize(self) -> None:
        self._arrange()

    def subject(self) -> str:
        return counted(len(self._runs), "run")

    def poll(self) -> tuple[bool, list[str]]:
        remarks, has_grown = remarks_of(self._runs), False
        for curves in self._returns.values():
            try:
                has_grown |= curves.refresh()
            except InputError as error:
                remarks.append(str(error))
        return has_grown, remarks

    def polled(self, result: tuple[bool, list[str]]) -> None:
        has_grown, remarks = result
        if has_grown or remarks != self._remarks:
            self._remarks = remarks
            self._arrange()
            self.board.redraw()

    def _arrange(self) -> None:
        height = max(self.app.size.height - 2, 10)
        table = min(
            len(differing_settings(self._configs)) + len(self._remarks) + 3, 2 * height // 5
        )
        self.board.show([(height - table, {"curve": 1}), (table, {"differences": 1})])

    def _draw_curves(self, width: int, height: int) -> Text:
        return learning_curve(self._returns, width, height, self.look, self.framing)

    def _draw_differences(self, width: int, height: int) -> Text:
        remarks = [wrapped(Text(remark, "yellow"), width) for remark in self._remarks]
        return stacked(*remarks, differences(self._configs, width))
