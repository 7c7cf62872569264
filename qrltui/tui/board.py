"""Panes in rows. Any one of them can fill the board, and does on a tiny terminal."""

from collections.abc import Iterator, Sequence
from itertools import accumulate, pairwise

from textual.geometry import NULL_OFFSET, NULL_SPACING, Region, Size
from textual.layout import ArrangeResult, Layout, WidgetPlacement
from textual.widget import Widget

from .drawing import Pane

Rows = Sequence[tuple[int, dict[str, int]]]
"""Each row's share of the height, and its panes' ids with their shares of the width."""
_SMALLEST = Size(56, 13)


class Board(Widget):
    def __init__(self, *panes: Pane) -> None:
        super().__init__(*panes)
        self.panes = {str(pane.id): pane for pane in panes}
        self.is_zoomed = False
        self._rows: Rows = []
        self._current = ""

    @property
    def layout(self) -> Layout:
        return _RowLayout()

    @property
    def current(self) -> Pane:
        return self.panes[self._current]

    @property
    def order(self) -> list[str]:
        return [name for _, row in self._rows for name in row]

    @property
    def shown_rows(self) -> Rows:
        is_tiny = self.size.area and not self.size.contains(_SMALLEST.width, _SMALLEST.height)
        return [(1, {self._current: 1})] if self.is_zoomed or is_tiny else self._rows

    def show(self, rows: Rows) -> None:
        self._rows = [(share, row) for share, row in rows if row]
        self.go_to(self._current if self._current in self.order else self.order[0])

    def go_to(self, name: str) -> None:
        self._current = name
        shown = {name for _, row in self.shown_rows for name in row}
        for name, pane in self.panes.items():
            pane.display = name in shown
        self.screen.set_focus(self.current, scroll_visible=False)
        # Only a child's request makes Textual forget how the children were arranged.
        self.current.refresh(layout=True)

    def step(self, by: int) -> None:
        self.go_to(self.order[(self.order.index(self._current) + by) % len(self.order)])

    def toggle_zoom(self) -> None:
        self.is_zoomed = not self.is_zoomed
        self.step(0)

    def redraw(self, *names: str) -> None:
        for name in names or self.panes:
            self.panes[name].redraw()

    def on_resize(self) -> None:
        if self._rows:
            self.step(0)

    def on_descendant_focus(self) -> None:
        if self.screen.focused in self.panes.values():
            self._current = str(self.screen.focused and self.screen.focused.id)


class _RowLayout(Layout):
    name = "rows"

    def arrange(
        self, parent: Widget, children: list[Widget], size: Size, greedy: bool = True
    ) -> ArrangeResult:
        assert isinstance(parent, Board)
        rows, placements = parent.shown_rows, []
        heights = _split(size.height, [share for share, _ in rows])
        for (_, row), (top, bottom) in zip(rows, heights, strict=True):
            for name, (left, right) in zip(row, _split(size.width, [*row.values()]), strict=True):
                if (pane := parent.panes.get(name)) in children and pane:
                    region = Region.from_corners(left, top, right, bottom)
                    placements.append(WidgetPlacement(region, NULL_OFFSET, NULL_SPACING, pane))
        return placements


def _split(length: int, shares: list[int]) -> Iterator[tuple[int, int]]:
    return pairwise(round(length * end / sum(shares)) for end in accumulate(shares, initial=0))
