"""The monitor: one run, as it trains or afterwards."""

from functools import partial
from typing import ClassVar

from rich.text import Text
from textual.app import ComposeResult
from textual.binding import BindingType

from ..drawing.circuit import circuit_summary
from ..drawing.curves import METRIC_TITLES, learning_curve, metric_curve
from ..drawing.facts import run_facts
from ..drawing.look import wrapped
from ..drawing.search import search_view
from ..drawing.status import notices, progress
from ..drawing.views import VIEWS, reconstruction
from ..envs.canvas import centred, stacked
from ..store.run import Run
from ..store.status import UNREADABLE, Status
from ..text import counted
from .board import Board
from .curve_page import CURVE_KEYS, CurvePage
from .draft import Draft
from .drawing import Draw, Drawing, Links, Pane
from .feed import RunFeed, draw_log
from .keys import key
from .monitor_layout import MEANINGS, TABS, TITLES, tab_rows
from .page import BACK, BOARD_KEYS
from .playing import PlayingPane
from .run_page import RUN_KEYS, RunPage
from .tabs import tab_keys, tab_links

_PANES_OF_PART = {
    "plan": tuple(TITLES),
    "returns": ("curve",),
    "metrics": tuple(METRIC_TITLES),
    "views": tuple(VIEWS),
    "search": ("search", "circuit"),
    "log": ("log",),
    "status": ("facts",),
}


class MonitorScreen(CurvePage, RunPage):
    TITLE = "Monitor"
    HELP = (
        "The top line has the steps of each seed, the mean return of the last 100 episodes, the "
        "steps a second of all seeds together, and the time left. Leaving does not stop training."
    )
    BINDINGS: ClassVar[list[BindingType]] = [
        *tab_keys(TABS),
        *RUN_KEYS[:3],
        key("b", "winner", "Build winner", "Open the search's best circuit in the builder"),
        *BOARD_KEYS,
        *CURVE_KEYS,
        *RUN_KEYS[3:],
        key("i", "seed", "Seed", "Show the next seed playing, and its views"),
        key("o", "observation", "Observation", "Reconstruct another observation"),
        key("y", "log_scale", "Log scale", "Draw losses on a log scale, or a linear one", False),
        BACK,
    ]
    poll_seconds = 1.0

    def __init__(self, run: Run) -> None:
        super().__init__()
        self.feed = RunFeed(run)
        self.tab, self.seed_row, self.sample, self.is_log = TABS[0], 0, 0, False
        self._kept_norm: float | None = None
        self._state = ""
        draws: dict[str, Draw] = {name: partial(self._draw_metric, name) for name in METRIC_TITLES}
        draws |= {name: partial(self._draw_view, name) for name in VIEWS}
        draws |= {"curve": self._draw_curve, "circuit": self._draw_circuit}
        draws["search"] = self._draw_search
        draws |= {"facts": self._draw_facts, "log": lambda width, _: draw_log(self.feed.log, width)}
        self.playing = PlayingPane(self.feed, TITLES["play"], MEANINGS["play"])
        panes = [
            Pane(TITLES[name], draw, MEANINGS[name], from_end=name == "log", id=name)
            for name, draw in draws.items()
        ]
        self.board = Board(self.playing, *panes)
        self.header = Drawing(self._draw_header, id="progress")
        self.tabs = Links(
            lambda width: tab_links(TABS, self.tab, self.action_tab, width), id="tabs"
        )

    def compose_body(self) -> ComposeResult:
        yield from (self.header, self.tabs, self.board)

    def on_mount(self) -> None:
        self._arrange()

    def on_resize(self) -> None:
        self._arrange()

    @property
    def run(self) -> Run:
        return self.feed.run

    @property
    def status(self) -> Status | None:
        # Keys such as Stop must not be dropped while the feed first reads the logs.
        return self.feed.status or self.run.status

    def subject(self) -> str:
        return self.run.name

    def aside(self) -> Text:
        status = self.status
        if not (status and status.env):
            return Text()
        facts = status.env, status.learner, status.backend, counted(len(status.seeds), "seed")
        return Text(" · ".join(filter(None, facts)), "dim")

    def poll(self) -> set[str]:
        return self.feed.refresh()

    def polled(self, result: set[str]) -> None:
        if not result or not (status := self.status):
            return
        self.header.redraw()
        for part in result & _PANES_OF_PART.keys():
            self.board.redraw(*_PANES_OF_PART[part])
        if status.kept_norm != self._kept_norm:
            self._kept_norm = status.kept_norm
            self.board.redraw("circuit")
        if status.state != self._state or "plan" in result:
            if status.state == "failed" != self._state:
                self.tab = "Details"
            self._state = status.state
            self.title_bar.redraw()
            self._arrange()
        if result & {"views", "episodes", "search"}:
            self._caption_views()
            self.refresh_bindings()
        self.playing.wake()

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        if action == "seed":
            return self.status is not None and len(self.status.seeds) > 1
        if action == "winner":
            return self.feed.search is not None
        if action == "observation":
            return "reconstruction" in self.board.order
        return super().check_action(action, parameters)

    def action_turn(self, by: int) -> None:
        self.action_tab(TABS[(TABS.index(self.tab) + by) % len(TABS)])

    def action_tab(self, tab: str) -> None:
        self.tab = tab
        self._arrange()

    def action_seed(self) -> None:
        self.seed_row += 1
        self.playing.show_seed(self.seed_row)
        self._caption_views()
        self.board.redraw(*VIEWS, "search", "circuit")

    def action_winner(self) -> None:
        self._if_trusted(self._build_winner)

    def action_observation(self) -> None:
        self.sample += 1
        self.board.redraw("reconstruction")

    def action_log_scale(self) -> None:
        self.is_log = not self.is_log
        for name in METRIC_TITLES:
            self.board.panes[name].set_caption("log scale" if self.is_log else "")
        self.board.redraw(*METRIC_TITLES)

    def _build_winner(self, run: Run) -> None:
        assert self.feed.search
        seed = self.feed.search.seeds[self._search_row]
        draft = Draft(self.workbench.runs)
        with self.reporting():
            draft.start_from(str(run.winner_path(seed)))
            self.workbench.action_build(draft)

    @property
    def _search_row(self) -> int:
        return self.seed_row % len(self.feed.search.seeds) if self.feed.search else 0

    def _arrange(self) -> None:
        is_large = self.app.size.width >= 130 and self.app.size.height >= 44
        self.board.show(tab_rows(self.tab, is_large, self.feed.plan))
        self.tabs.redraw()
        self.refresh_bindings()

    def _caption_views(self) -> None:
        if seen := self.feed.views:
            seed = seen.seeds[self.seed_row % len(seen.seeds)]
            for name in VIEWS:
                self.board.panes[name].set_caption(f"seed {seed}")
        if search := self.feed.search:
            for name in ("search", "circuit"):
                self.board.panes[name].set_caption(f"seed {search.seeds[self._search_row]}")

    def _draw_header(self, width: int, height: int) -> Text:
        if (status := self.feed.status) is None:
            return Text("Reading the run…", "dim")
        problems = [Text(problem, "red") for problem in self.feed.problems.values()]
        lines = notices(status) + (problems if status.state not in UNREADABLE else [])
        return stacked(progress(status, width), *(wrapped(line, width) for line in lines))

    def _draw_curve(self, width: int, height: int) -> Text:
        goal = self.feed.plan.task.best_return if self.feed.plan else None
        returns = {"": self.feed.returns}
        return learning_curve(returns, width, height, self.look, self.framing, goal)

    def _draw_metric(self, name: str, width: int, height: int) -> Text:
        metrics = self.feed.metrics
        if not (metrics and name in metrics.names):
            return Text()
        return metric_curve(metrics, name, width, height, self.look, self.framing, self.is_log)

    def _draw_view(self, name: str, width: int, height: int) -> Text:
        art, seen = self.feed.art, self.feed.views
        if not (art and seen):
            return centred(Text("Training has not written this yet", "dim"), width, height)
        arguments = art, seen, self.seed_row % len(seen.seeds), width, height, self.look
        if name == "reconstruction":
            return reconstruction(*arguments, self.sample)
        return VIEWS[name][1](*arguments)

    def _draw_circuit(self, width: int, height: int) -> Text:
        plan, search = self.feed.plan, self.feed.search
        found = search.circuit(self._search_row) if search else None
        return circuit_summary(plan, width, self._kept_norm, found) if plan else Text()

    def _draw_search(self, width: int, height: int) -> Text:
        if not self.feed.search:
            return centred(Text("Training has not written this yet", "dim"), width, height)
        return search_view(self.feed.search, self._search_row, width, height, self.look)

    def _draw_facts(self, width: int, height: int) -> Text:
        plan, status = self.feed.plan, self.status
        return run_facts(plan, status, width) if plan and status else Text()
