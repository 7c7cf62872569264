"""The first screen: every run in the folder."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import ClassVar

from rich.text import Text
from textual.app import ComposeResult
from textual.binding import BindingType

from ..drawing.axes import short_number
from ..drawing.look import fitted, wrapped
from ..drawing.status import STATES, notices, score_curve
from ..envs.canvas import centred, stacked
from ..envs.errors import InputError
from ..store.run import Run
from ..store.status import Status
from ..text import counted, format_seconds
from .compare import CompareScreen
from .dialogs import Confirm, LineEditor, Prompt
from .drawing import Drawing, Links
from .keys import key
from .overlay import OverlayScreen
from .rows import RowList
from .run_page import RUN_KEYS, RunPage
from .run_table import ORDERS, Scanner, Statuses, arranged, columns_for, draw_run, welcome

_RUNS_PER_SECOND = 250
_FILTER = "Filter by name, state, environment, learner or backend"


class RunsScreen(RunPage):
    TITLE = "Runs"
    HELP = (
        "Score is the mean return of each seed's last 100 episodes, averaged over the seeds; a ! "
        "marks a score that comes with a note. Curve is the score over the whole run. Training "
        "goes on in the background when the workbench is closed."
    )
    AUTO_FOCUS = "#runs"
    BINDINGS: ClassVar[list[BindingType]] = [
        key("n", "app.build", "New", "Build a new agent"),
        key("enter", "open", "Open", "Open this run's monitor"),
        *RUN_KEYS[:3],
        key("space,i", "select", "Select", "Include this run in the selection, or drop it"),
        key("v", "overlay", "Overlay", "Draw the selected runs' curves in one chart"),
        key("a", "compare", "Compare", "Compare the selected runs, or else score this one"),
        key("slash,f", "filter", "Filter", _FILTER),
        key("o", "order", "Sort", "Sort by the next column"),
        *RUN_KEYS[3:],
        key("O", "reverse", "Reverse", "Reverse the order", show=False),
        key("m", "rename", "Rename", "Give this run another name"),
        key("d,delete", "delete", "Delete", "Delete the selected runs, or else this one"),
        key("escape", "clear", "Clear", "Clear the filter, or else the selection"),
    ]
    poll_seconds = 1.0

    def __init__(self) -> None:
        super().__init__()
        self.statuses: Statuses | None = None
        self.selected: list[Run] = []
        self.order, self.is_reversed = ORDERS[0], False
        self.table: RowList[Run] = RowList(self._draw_run, id="runs")
        self.filter = LineEditor(placeholder=_FILTER, id="filter")
        self.header = Links(self._headings, id="headings")
        self.detail = Drawing(self._draw_detail, id="detail")
        self.glance = Drawing(self._draw_glance, id="glance")
        self.empty = Drawing(self._draw_empty, id="empty")
        self._scanner = Scanner(self.workbench.runs)

    def compose_body(self) -> ComposeResult:
        yield from (self.filter, self.header, self.table, self.empty, self.detail, self.glance)

    @property
    def run(self) -> Run:
        assert self.table.current
        return self.table.current

    @property
    def status(self) -> Status | None:
        return self.statuses[self.run] if self.statuses and self.table.current else None

    def subject(self) -> str:
        folder = self.workbench.runs.folder
        return str(folder.relative_to(Path.cwd()) if Path.cwd() in folder.parents else folder) + "/"

    def aside(self) -> Text:
        statuses = self.statuses or {}
        shown = f"{len(self.table.rows):,} of " if self.filter.value else ""
        parts = [shown + counted(len(statuses), "run")] if statuses else []
        if active := sum(status.is_active for status in statuses.values()):
            parts.append(f"{active} active")
        if self.selected:
            parts.append(f"{len(self.selected)} selected")
        return Text(" · ".join(parts), "dim")

    def explain(self) -> tuple[str, str]:
        if status := self.status:
            return f"{self.run.name} is {status.state}", STATES[status.state][2]
        return "", ""

    def poll(self) -> Statuses:
        return self._scanner.scan()

    def polled(self, result: Statuses) -> None:
        self.poll_seconds = max(1.0, len(result) / _RUNS_PER_SECOND)
        if result != self.statuses:
            self.statuses = result
            self.selected = [run for run in self.selected if run in result]
            self._show()

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        if action == "clear":
            return bool(self.filter.display or self.selected)
        if action in ("filter", "order", "reverse"):
            return bool(self.statuses) and self.focused is not self.filter
        if action == "overlay":
            return bool(self.selected)
        if action in ("open", "select", "compare", "rename", "delete"):
            return self.status is not None
        return super().check_action(action, parameters)

    def action_open(self) -> None:
        self.workbench.monitor(self.run)

    def action_select(self) -> None:
        others = [run for run in self.selected if run != self.run]
        self.selected = others if self.run in self.selected else [*others, self.run]
        self.table.action_move(1)
        self.title_bar.redraw()

    def action_overlay(self) -> None:
        readable = []
        for run in self.selected:
            with self.reporting():
                _ = run.config
                readable.append(run)
        if readable:
            with self.reporting():
                self.app.push_screen(OverlayScreen(readable))

    def action_compare(self) -> None:
        self.app.push_screen(CompareScreen([run.name for run in self.selected or [self.run]]))

    def action_filter(self) -> None:
        self.filter.display = True
        self.set_focus(self.filter)

    def action_order(self, column: str | None = None) -> None:
        """Sorting by the same column again reverses the order."""
        self.is_reversed = column == self.order and not self.is_reversed
        self.order = column or ORDERS[(ORDERS.index(self.order) + 1) % len(ORDERS)]
        self._show()

    def action_reverse(self) -> None:
        self.action_order(self.order)

    def action_rename(self) -> None:
        run = self.run

        def follow(renamed: Run | None) -> None:
            if renamed and self.statuses:
                self.statuses = self.statuses | {renamed: self.statuses.get(run) or renamed.status}
                self._show(renamed)

        with self.reporting():
            run.lock().close()
            rename = partial(self.workbench.runs.rename, run)
            self.app.push_screen(Prompt("Rename", "The new name:", run.name, rename), follow)

    def action_delete(self) -> None:
        doomed = self.selected or [self.run]

        def delete(is_confirmed: bool | None) -> None:
            for run in doomed if is_confirmed else ():
                with self.reporting():
                    self.workbench.runs.delete(run)
            self.poll_now()

        with self.reporting():
            if busy := next((run for run in doomed if run.is_busy), None):
                raise InputError(f"'{busy.name}' is still training. Stop it first.")
            names = ", ".join(f"'{run.name}'" for run in doomed[:5])
            names += f" and {len(doomed) - 5} more" if len(doomed) > 5 else ""
            text = f"Delete {names} for good, with checkpoints and logs?"
            self.app.push_screen(Confirm(f"Delete {counted(len(doomed), 'run')}", text), delete)

    def action_clear(self) -> None:
        if self.filter.display:
            self.filter.display, self.filter.value = False, ""
            self.set_focus(self.table)
        else:
            self.selected = []
        self._show()

    def on_input_changed(self) -> None:
        self._show()

    def on_input_submitted(self) -> None:
        self.filter.display = bool(self.filter.value)
        self.set_focus(self.table)

    def key_down(self) -> None:
        if self.focused is self.filter:
            self.on_input_submitted()

    def on_row_list_moved(self) -> None:
        self.detail.redraw()
        self.glance.redraw()
        self.refresh_bindings()

    def on_row_list_clicked(self) -> None:
        self.action_open()

    def _show(self, current: Run | None = None) -> None:
        runs = arranged(self.statuses or {}, self.filter.value, self.order, self.is_reversed)
        self.table.show(runs, current)
        self.set_class(bool(runs), "-has-rows")
        for drawing in (self.title_bar, self.header, self.empty):
            drawing.redraw()
        self.on_row_list_moved()

    def _draw_run(self, run: Run, width: int) -> Text:
        assert self.statuses
        return draw_run(run, self.statuses[run], run in self.selected, width)

    def _headings(self, width: int) -> list[tuple[Text, Callable[[], object]]]:
        headings: list[tuple[Text, Callable[[], object]]] = []
        for column in columns_for(width - 3):
            title = Text(column.title, "bold cyan" if column.title == self.order else "bold")
            label = Text.assemble("  ", fitted(title, column.width, column.is_numeric))
            sort = partial(self.action_order, column.title)
            headings.append((label, sort if column.title in ORDERS else self.app.bell))
        return headings

    def _draw_detail(self, width: int, height: int) -> Text:
        if (status := self.status) is None:
            return Text()
        facts = [status.env, counted(len(status.seeds), "seed")]
        facts += [f"{short_number(status.steps)} steps", format_seconds(status.seconds)]
        order = f"by {self.order.lower()}{', reversed' if self.is_reversed else ''}"
        about = Text.assemble((self.run.name, "bold"), ("  " + " · ".join(facts), "dim"))
        first = Text.assemble(fitted(about, width - len(order) - 1), (f" {order}", "dim"))
        return stacked(first, *(wrapped(notice, width) for notice in notices(status)))

    def _draw_glance(self, width: int, height: int) -> Text:
        return score_curve(self.status, width, height, self.look) if self.status else Text()

    def _draw_empty(self, width: int, height: int) -> Text:
        if self.statuses is None:
            return centred(Text("Reading the runs…", "dim"), width, height)
        if self.statuses:
            return centred(Text("No run matches. Escape clears the filter.", "dim"), width, height)
        return welcome(width, height)
