"""The paper's experiments: choose one, start or stop it, follow it, and compare its variants."""

import shlex
from dataclasses import dataclass, replace
from typing import ClassVar

from rich.text import Text
from textual.app import ComposeResult
from textual.binding import BindingType

from ..cluster.options import Executor
from ..drawing.look import fitted, wrapped
from ..envs.canvas import stacked
from ..envs.errors import InputError
from ..paper.experiments import EXPERIMENTS
from ..paper.reproduction import Reproduction, Variant, plan_reproduction
from ..store.status import ACTIVE
from ..text import counted, format_return, format_seconds
from .compare import CompareScreen
from .dialogs import Choice, Confirm, Menu
from .drawing import Drawing
from .keys import key
from .on_ray import edit_options, start_in_background
from .page import BACK, Page
from .rows import RowList

# Anything longer than this is started only after a question.
_LONG_SECONDS = 1800
_COLUMNS = {"State": 11, "Seeds": 6, "Done": 6, "Return": 8, "Time left": 11}


@dataclass(frozen=True)
class Form:
    figure: str = "fig6"
    quick: bool = True
    corrected: bool = False

    def command(self, executor: Executor) -> str:
        flags = ["--quick"] * self.quick + ["--corrected"] * self.corrected
        return shlex.join(["qrltui", "reproduce", self.figure, *flags, *executor.flags])


@dataclass(frozen=True)
class Progress:
    """All that the screen shows of a reproduction, read at one time."""

    study: Reproduction
    cells: dict[str, tuple[str, ...]]
    """Each variant's values for _COLUMNS."""
    seconds_left: float

    @property
    def states(self) -> set[str]:
        return {cells[0] for cells in self.cells.values()}


class ReproduceScreen(Page):
    TITLE = "Paper"
    HELP = (
        "The experiments of arXiv:2410.18284, as groups of ordinary runs. The quick form has "
        "fewer seeds and episodes. The corrected form has solid walls, an output scale, a "
        "converged cutoff and proper pretraining. Training goes on when the workbench is closed."
    )
    AUTO_FOCUS = "#variants"
    BINDINGS: ClassVar[list[BindingType]] = [
        key("t", "train", "Train", "Train every variant that is not finished"),
        key("s", "stop", "Stop", "Save and stop every variant"),
        key("f", "figure", "Figure", "Choose the experiment"),
        key("u", "toggle_quick", "Quick", "Switch between the quick and the full form"),
        key("c", "toggle_corrected", "Corrected", "Switch the corrections on or off"),
        key("v", "compare", "Compare", "Compare this variant with the others of its panel"),
        key("enter", "open", "Open", "Open this variant's monitor"),
        key("x", "executor", "Where", "Train on the local queue, or on Ray"),
        BACK,
    ]
    poll_seconds = 1.0

    def __init__(self) -> None:
        super().__init__()
        self.form, self.executor = Form(), Executor()
        self.progress: Progress | str = "Planning…"
        """A text stands for a form that cannot be planned."""
        self._studies: dict[Form, Reproduction] = {}
        self.about = Drawing(self._draw_about, id="origin")
        self.table: RowList[str] = RowList(self._draw_variant, id="variants")
        self.table.styles.height = "1fr"

    def compose_body(self) -> ComposeResult:
        yield self.about
        yield Drawing(
            lambda width, _: Text.assemble("  ", _row("Run", (*_COLUMNS,), width - 3), style="bold")
        )
        yield self.table

    @property
    def variant(self) -> Variant | None:
        variants = self.progress.study.variants if isinstance(self.progress, Progress) else []
        return next((one for one in variants if one.name == self.table.current), None)

    def subject(self) -> str:
        form = self.form
        return f"{form.figure}, {'quick' if form.quick else 'full'}, " + (
            "corrected" if form.corrected else "as published"
        )

    def poll(self) -> tuple[Form, Progress | str]:
        form, runs = self.form, self.workbench.runs
        try:
            if form not in self._studies:
                self._studies[form] = plan_reproduction(
                    form.figure, runs, form.quick, form.corrected
                )
            study = self._studies[form]
            cells = {variant.name: _cells(variant) for variant in study.variants}
            return form, Progress(study, cells, study.seconds_left)
        except InputError as error:
            return form, str(error)

    def polled(self, result: tuple[Form, Progress | str]) -> None:
        if result[0] == self.form:
            self._show(result[1])

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        states = self.progress.states if isinstance(self.progress, Progress) else set()
        has_run = bool(self.variant and self.variant.run)
        return {
            "train": bool(states - {"finished", *ACTIVE}),
            "stop": bool(states & {*ACTIVE}),
            "open": has_run,
            "compare": has_run,
        }.get(action, True)

    def action_figure(self) -> None:
        choices = [Choice(name, name, one.claim) for name, one in EXPERIMENTS.items()]

        def choose(figure: str | None) -> None:
            self._choose(replace(self.form, figure=figure or self.form.figure))

        self.app.push_screen(Menu("Experiment", choices, self.form.figure), choose)

    def action_toggle_quick(self) -> None:
        self._choose(replace(self.form, quick=not self.form.quick))

    def action_toggle_corrected(self) -> None:
        self._choose(replace(self.form, corrected=not self.form.corrected))

    def action_executor(self) -> None:
        def take(executor: Executor) -> None:
            self.executor = executor
            self.about.redraw()

        edit_options(self, "Where to train", self.executor, take)

    def action_train(self) -> None:
        assert isinstance(self.progress, Progress)
        study, seconds = self.progress.study, self.progress.seconds_left

        def warn(reason: str) -> None:
            self.notify(reason, severity="warning", markup=False)

        def start(is_confirmed: bool | None = True) -> None:
            with self.reporting():
                if is_confirmed and (where := self.executor.checked()).is_ray:
                    start_in_background(self, where, lambda: study.start(where, warn=warn))
                elif is_confirmed:
                    study.start(warn=warn)
            self.poll_now()

        if seconds < _LONG_SECONDS:
            start()
        else:
            question = f"This takes roughly {format_seconds(seconds)}. Start it?"
            self.app.push_screen(Confirm("Train", question), start)

    def action_stop(self) -> None:
        assert isinstance(self.progress, Progress)
        self.progress.study.stop()

    def action_open(self) -> None:
        if self.variant and (run := self.variant.run):
            self.workbench.monitor(run)

    def action_compare(self) -> None:
        assert isinstance(self.progress, Progress) and self.variant
        study, panel = self.progress.study, self.variant.panel
        names = [one.name for one in study.variants if one.panel == panel and one.run]
        self.app.push_screen(CompareScreen(names, study.experiment.recipe))

    def on_row_list_moved(self) -> None:
        self.refresh_bindings()

    def on_row_list_clicked(self) -> None:
        self.action_open()

    def _choose(self, form: Form) -> None:
        self.form = form
        self._show("Planning…")
        self.poll_now()

    def _show(self, progress: Progress | str) -> None:
        self.progress = progress
        self.table.show(list(progress.cells) if isinstance(progress, Progress) else [])
        self.about.redraw()
        self.title_bar.redraw()
        self.refresh_bindings()

    def _draw_about(self, width: int, height: int) -> Text:
        if isinstance(self.progress, str):
            return wrapped(Text(self.progress, "yellow"), width)
        study, left = self.progress.study, format_seconds(self.progress.seconds_left)
        alike = " like this machine's" * bool(self.executor.address)
        outlook = f"Roughly {left} on {counted(study.workers, 'core')}{alike}."
        outlook = "Finished." if self.progress.states == {"finished"} else outlook
        claim = wrapped(Text(f"The claim: {study.experiment.claim}"), width)
        line = Text.assemble(f"{outlook}  ", (self.form.command(self.executor), "dim"))
        return stacked(claim, wrapped(line, width), Text())

    def _draw_variant(self, name: str, width: int) -> Text:
        assert isinstance(self.progress, Progress)
        return _row(name.rpartition("/")[2], self.progress.cells[name], width)


def _cells(variant: Variant) -> tuple[str, ...]:
    return (
        variant.state,
        str(variant.plan.config.run.seeds),
        f"{variant.share_done:.0%}",
        format_return(run.status.mean_return if (run := variant.run) else None),
        format_seconds(variant.seconds_left or None),
    )


def _row(name: str, cells: tuple[str, ...], width: int) -> Text:
    sized = [fitted(Text(c), w, right=True) for c, w in zip(cells, _COLUMNS.values(), strict=True)]
    return Text.assemble(
        fitted(Text(name), min(28, max(width - sum(_COLUMNS.values()), 12))), *sized
    )
