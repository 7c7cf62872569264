"""The keys that change how a learning curve is drawn."""

from dataclasses import replace
from typing import TypeVar

from textual.binding import BindingType

from ..drawing.curves import METRIC_TITLES, X_AXES, Framing
from ..store.status import SCORE_WINDOW
from .keys import key
from .page import BoardPage

CURVE_KEYS: list[BindingType] = [
    key("a", "axis", "Axis", "Draw by step, episode or time"),
    key("w", "window", "Smooth", "Change the window of the moving mean"),
    key("z", "share", "Recent", "Show the last half of the curves, the last tenth, or all"),
]
CURVE_MEANING = (
    "The return of training episodes as a moving mean, averaged over the seeds. The band runs "
    "from the lowest seed to the highest. A dashed line marks the best possible return. A seed "
    "that has diverged counts as the run's lowest return from there."
)
_WINDOWS = (SCORE_WINDOW, 1000, 1, 10)
_SHARES = {1.0: "", 0.5: "last half, ", 0.1: "last tenth, "}
Option = TypeVar("Option")


class CurvePage(BoardPage):
    """A page with CURVE_KEYS among its BINDINGS, and a pane named curve."""

    framing = Framing()

    def on_mount(self) -> None:
        self._frame(self.framing)

    def action_axis(self) -> None:
        self._frame(replace(self.framing, axis=_after(self.framing.axis, X_AXES)))

    def action_window(self) -> None:
        self._frame(replace(self.framing, window=_after(self.framing.window, _WINDOWS)))

    def action_share(self) -> None:
        self._frame(replace(self.framing, share=_after(self.framing.share, tuple(_SHARES))))

    def _frame(self, framing: Framing) -> None:
        self.framing, window = framing, framing.window
        smoothing = f"mean of {window:,} episodes" if window > 1 else "not smoothed"
        self.board.panes["curve"].set_caption(_SHARES[framing.share] + smoothing)
        self.board.redraw(*self.board.panes.keys() & {"curve", *METRIC_TITLES})


def _after(current: Option, options: tuple[Option, ...]) -> Option:
    return options[(options.index(current) + 1) % len(options)]
