"""A sweep's ranking and heat map, as it trains and after."""

from itertools import permutations
from pathlib import Path
from typing import TYPE_CHECKING, ClassVar

from rich.text import Text
from textual.app import ComposeResult
from textual.binding import BindingType

from .. import control
from ..analysis.comparison import Recipe
from ..analysis.export import SUFFIXES
from ..analysis.tables import text_table
from ..cluster.options import Executor, cluster_question
from ..drawing.look import wrapped
from ..drawing.status import STATES
from ..envs.canvas import stacked
from ..envs.errors import InputError
from ..named_code import named_code
from ..store.files import check_destination
from ..store.status import ACTIVE
from ..sweeps.axes import Axis
from ..sweeps.heat_map import heat_map, map_axes
from ..sweeps.ranking import FINAL, MEASURES, Measure, Ranker, Ranking
from ..sweeps.report import export, ranking_grid, sentences
from ..sweeps.search import read_search
from ..sweeps.sweep import RESUMABLE, Sweep, code_of_sweep, open_sweep, overview, plan_sweep
from ..sweeps.terminal import draw_heat_map
from .compare import CompareScreen
from .consent import with_consent
from .dialogs import Choice, Confirm, Menu, Prompt
from .draft import NAME, Draft
from .drawing import Drawing, Pane
from .keys import key
from .on_ray import edit_options, start_in_background
from .page import BACK, Page
from .rows import RowList
from .saving import ask_where

if TYPE_CHECKING:
    from .app import Workbench

_VARIANTS_PER_SECOND = 50
_COMPARED = 6
# No sweep has a name that starts with a slash.
_NEW, _A_FILE = "/new", "/file"


class SweepScreen(Page):
    TITLE = "Sweep"
    HELP = (
        "Finished variants are ranked; the others follow with their results so far. The heat map "
        "shows the same measure over two of the varied settings. Every variant is an ordinary "
        "run, so it is in the list of runs too."
    )
    AUTO_FOCUS = "#ranking"
    BINDINGS: ClassVar[list[BindingType]] = [
        key("enter", "open", "Open", "Open this variant's monitor"),
        key("s", "stop", "Stop", "Stop every variant; each saves first"),
        key("r", "resume", "Train", "Train the variants that are new or were stopped"),
        key("c", "confirm", "Confirm", "Open the winner in the builder, with fresh seeds"),
        key("o", "order", "Rank by", "Rank by another measure"),
        key("m", "map", "Map", "Choose the heat map's axes"),
        key("e", "save", "Export", "Save the heat map or the table"),
        key("a", "compare", "Compare", "Compare the curves of the best variants"),
        key("w", "window", "Window", "Change how many episodes the final return covers"),
        key("x", "executor", "Where", "Train on the local queue, or on Ray"),
        key("R", "resume(True)", "Retry", "Resume the failed variants too"),
        BACK,
    ]
    poll_seconds = 1.0

    def __init__(
        self, sweep: Sweep, executor: Executor | None = None, is_typed: bool = True
    ) -> None:
        """Unless `is_typed`, the executor comes from a file, and its address needs a yes."""
        super().__init__()
        self.executor = executor or Executor()
        self._foreign_address = "" if is_typed else self.executor.address
        self.sweep, self.by, self.window = sweep, FINAL, Recipe.window
        self.axes = map_axes(sweep.axes, [])
        self.ranking: Ranking | None = None
        self.problem = ""
        self.poll_seconds = max(1.0, len(sweep.variants) / _VARIANTS_PER_SECOND)
        self._ranker = Ranker(sweep)
        self._lines: dict[str, Text] = {}
        self._heading = ""
        self.columns = Drawing(lambda *_: Text(self._heading, "bold"), id="columns")
        self.table: RowList[str] = RowList(lambda label, _: self._lines[label], id="ranking")
        self.map = Pane("Heat map", self._draw_map, self.HELP, id="map")

    def compose_body(self) -> ComposeResult:
        yield from (self.columns, self.table, self.map)

    def subject(self) -> str:
        return self.sweep.name + f", on {self.executor.place}" * self.executor.is_ray

    def aside(self) -> Text:
        return Text(self.ranking.tally if self.ranking else "", "dim")

    def explain(self) -> tuple[str, str]:
        return ("The numbers", "\n".join(sentences(self.ranking))) if self.ranking else ("", "")

    def poll(self) -> tuple[Ranking, str]:
        try:
            return self._ranker.rank(self.by), ""
        except InputError as error:
            return self._ranker.rank(), f"There is no ranking by {self.by.title}: {error}"

    def polled(self, result: tuple[Ranking, str]) -> None:
        self.ranking, self.problem = result
        self.sweep = self.ranking.sweep
        self._show()

    def on_resize(self) -> None:
        self._show()

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        rows = self.ranking.rows if self.ranking else []
        states = {row.state for row in rows}
        if self.sweep.unproposed and not states & {*ACTIVE}:
            states.add("new")
        offered = {
            "open": any(r.state != "new" for r in rows if r.variant.label == self.table.current),
            "stop": bool(states & {*ACTIVE}),
            "resume": bool(states & ({"failed"} if parameters else {*RESUMABLE})),
            "map": len(self.sweep.record.vary) > 1,
            "save": bool(rows),
            "compare": any(row.rank for row in rows),
            "confirm": any(row.rank for row in rows),
        }
        return offered.get(action, True)

    def action_open(self) -> None:
        with self.reporting():
            self.workbench.monitor(self.sweep.runs.find(f"{self.sweep.name}/{self.table.current}"))

    def on_row_list_clicked(self) -> None:
        self.action_open()

    def on_row_list_moved(self) -> None:
        self.refresh_bindings()

    def action_stop(self) -> None:
        with self.reporting():
            self.sweep.stop()
            self.notify("Stopping and saving.", timeout=2)

    def action_resume(self, retry: bool = False) -> None:
        def start(is_confirmed: bool | None = True) -> None:
            with self.reporting():
                if is_confirmed:
                    start_sweep(self, self.sweep, self.executor, retry)
            self.poll_now()

        def ask() -> None:
            if self._foreign_address and self._foreign_address == self.executor.address:
                self.app.push_screen(Confirm("Join it?", cluster_question(self.executor)), start)
            else:
                start()

        with self.reporting():
            with_consent(self, code_of_sweep(self.sweep), ask)

    def action_executor(self) -> None:
        def take(executor: Executor) -> None:
            self.executor = executor
            self.title_bar.redraw()

        edit_options(self, "Where to train", self.executor, take)

    def action_order(self) -> None:
        def take(measure: Measure | None) -> None:
            self.by = measure or self.by
            self.poll_now()

        choices = [Choice(measure, measure.title) for measure in MEASURES.values()]
        self.app.push_screen(Menu("Rank by", choices, self.by), take)

    def action_window(self) -> None:
        def accept(text: str) -> None:
            if not text.strip().isdecimal():
                raise InputError("Use a whole number.")
            self._ranker, self.window = Ranker(self.sweep, Recipe(int(text))), int(text)
            self.poll_now()

        text = "Episodes in the final and the moving mean:"
        self.app.push_screen(Prompt("Window", text, str(self.window), accept))

    def action_map(self) -> None:
        def take(axes: list[Axis] | None) -> None:
            self.axes = axes or self.axes
            self.map.redraw()

        views = [[*view] for size in (2, 1) for view in permutations(self.sweep.axes, size)]
        choices = [Choice(view, " × ".join(axis.key for axis in view)) for view in views]
        self.app.push_screen(Menu("Across × down", choices, self.axes), take)

    def action_compare(self) -> None:
        assert self.ranking
        best = [self.sweep.name_of(row.variant) for row in self.ranking.rows if row.rank]
        self.app.push_screen(CompareScreen(best[:_COMPARED], Recipe(self.window)))

    def action_confirm(self) -> None:
        def build() -> None:
            draft = Draft(self.workbench.runs)
            draft.start_from_run(winner)
            draft.set("run.seed", str(self.sweep.fresh_seed))
            draft.set(NAME, self.sweep.confirming_name)
            self.workbench.action_build(draft)
            self.notify(f"Its seeds start at {self.sweep.fresh_seed}, beyond the sweep's.")

        assert self.ranking
        with self.reporting():
            winner = self.sweep.runs.find(self.sweep.name_of(self.ranking.rows[0].variant))
            with_consent(self, named_code(winner.config.as_choices()), build)

    def action_save(self) -> None:
        def write(path: Path) -> None:
            assert self.ranking
            check_destination(path, SUFFIXES, overwrite=True)
            export(self.ranking, self.axes, path)

        text = "The heat map (.png .svg .pdf) or the table (.txt .json .csv .tex):"
        ask_where(self, write, f"{self.sweep.folder.name}.png", text)

    def _show(self) -> None:
        if not (ranking := self.ranking):
            return
        lines = text_table(ranking_grid(ranking), None).split("\n")
        if max(map(len, lines)) > self.size.width - 3:
            lines = text_table(ranking_grid(ranking, [ranking.by]), None).split("\n")
        self._heading, self._lines = lines[0], {}
        for row, line in zip(ranking.rows, lines[1:], strict=True):
            text = self._lines[row.variant.label] = Text(line, "bold" if row.rank == 1 else "")
            text.highlight_regex(r"\[[^\]]*, [^\]]*\]", "dim")
            if row.state in STATES:
                at = line.index(row.state)
                text.stylize(STATES[row.state][1], at, at + len(row.state))
        # Until the user moves it, the cursor stays on top as the order changes.
        labels = [*self._lines]
        self.table.show(labels, None if self.table.cursor else labels[0])
        for drawing in (self.columns, self.map, self.title_bar):
            drawing.redraw()
        self.refresh_bindings()

    def _draw_map(self, width: int, height: int) -> Text:
        if not self.ranking:
            return Text("Reading the variants…", "dim")
        drawn = draw_heat_map(heat_map(self.ranking, self.axes), width, self.look)
        notes = [Text(self.problem, "red")] if self.problem else []
        remarks = [wrapped(Text(note, "yellow"), width) for note in self.ranking.remarks]
        return stacked(*(wrapped(note, width) for note in notes), drawn, *remarks)


def start_sweep(page: Page, sweep: Sweep, executor: Executor, retry: bool = False) -> None:
    def warn(reason: str) -> None:
        page.app.notify(reason, severity="warning", markup=False)

    where, plans = executor.checked(sweep.record.tuning), sweep.to_train(retry=retry, warn=warn)
    if where.is_ray and sweep.has_work(plans):
        start_in_background(page, where, lambda: sweep.start_on_ray(plans, where))
    elif plans:
        control.detach(*sweep.make_jobs(plans))


def choose_sweep(app: "Workbench") -> None:
    """A menu of the stored sweeps, and of the two ways to a new one."""

    def from_file(text: str) -> SweepScreen:
        search = read_search(text.strip())
        if not search.axes:
            raise InputError("It varies nothing. Name a file with a [sweep.vary] table.")
        sweep = plan_sweep(search, app.runs, stem=Path(text.strip()).stem)
        return SweepScreen(sweep, search.executor, is_typed=False)

    def show(screen: SweepScreen | None) -> None:
        if screen:
            app.push_screen(screen)

    def take(name: str | None) -> None:
        if name == _NEW:
            app.action_new_sweep()
        elif name == _A_FILE:
            app.push_screen(Prompt("Sweep", "The TOML file:", "", from_file), show)
        elif name:
            try:
                show(SweepScreen(open_sweep(app.runs, name)))
            except InputError as error:
                app.notify(str(error), severity="error", markup=False)

    choices = [Choice(one["name"], one["name"], one["states"]) for one in overview(app.runs)]
    choices.append(Choice(_NEW, "A new sweep…", "Around the builder's agent"))
    choices.append(Choice(_A_FILE, "A TOML file…", "With a [sweep.vary] table"))
    app.push_screen(Menu("Sweeps", choices), take)
