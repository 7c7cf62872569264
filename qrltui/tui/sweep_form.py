"""Defining a sweep around the builder's agent."""

from dataclasses import dataclass, field
from typing import ClassVar

from rich.text import Text
from textual.app import ComposeResult
from textual.binding import BindingType

from ..cluster.options import Executor, Tuning
from ..command_lines import with_runs_dir
from ..config import SETTINGS, find_setting, format_value
from ..drawing.look import fitted, wrapped
from ..envs import trust
from ..envs.canvas import stacked
from ..envs.errors import InputError
from ..groups import MACHINE_SETTINGS
from ..sweeps.axes import SYNTAX, Axis, make_axis
from ..sweeps.report import describe_work
from ..sweeps.search import Search
from ..sweeps.sweep import Sweep, plan_sweep
from ..trusting import varied_code
from .dialogs import Choice, Menu, Prompt
from .draft import Draft
from .drawing import Drawing, Pane
from .form import MAIN
from .keys import key
from .on_ray import edit_options
from .page import BACK, Page
from .rows import RowList
from .saving import ask_to_save
from .sweep import SweepScreen, start_sweep

_ADD, _SAMPLES, _SEED, _NAME, _START = "Vary", "Samples", "Search seed", "Name", "Start"
_TUNING, _WHERE = "Tuning", "Train on"
_TYPE_IT = "Another key…"
_HELP = {
    _ADD: "Choose a setting, then its values.",
    _SAMPLES: "How many variants to draw at random. Empty: the whole grid.",
    _SEED: "The seed of the random draws.",
    _NAME: "The sweep's folder. Empty: named after what it varies.",
    _TUNING: "Prune lagging variants with ASHA, or let Optuna choose the samples. Both use Ray.",
    _WHERE: "The local queue, a local Ray instance or a Ray cluster, and what each trial gets.",
    _START: "Training runs in the background, and goes on if the workbench is closed.",
}
_VALUES_HELP = f"Write {SYNTAX}. A further :N makes N evenly spread points of a range."
_FIRST_KEYS = ("learner.learning_rate", "autoencoder.c_ae", "learner.entropy", *MAIN)


@dataclass
class SweepDraft:
    """What a sweep adds to the builder's draft."""

    axes: dict[str, Axis] = field(default_factory=dict)
    samples: int | None = None
    seed: int = 0
    name: str = ""
    tuning: Tuning = field(default_factory=Tuning)
    executor: Executor = field(default_factory=Executor)

    def search(self, base: Draft) -> Search:
        fixed = {key: value for key, value in base.overrides.items() if key not in self.axes}
        axes = [*self.axes.values()]
        return Search(base.source, fixed, axes, self.samples, self.seed, self.tuning, self.executor)


class SweepFormScreen(Page):
    TITLE = "New sweep"
    HELP = (
        "Each variant is the builder's agent with its own values. Variants that differ only in "
        "plain numbers, such as rates, train side by side in one compiled call."
    )
    AUTO_FOCUS = "#form"
    BINDINGS: ClassVar[list[BindingType]] = [
        key("t", "start", "Train", "Start the sweep in the background"),
        key("v", "add", "Vary", "Vary another setting"),
        key("enter", "edit", "Edit", "Change this row"),
        key("d,backspace,delete", "drop", "Drop", "Do not vary this setting"),
        key("s", "save", "Save", "Save the sweep as a TOML file"),
        key("c", "copy", "Command", "Show the equivalent command line, and copy it"),
        BACK,
    ]

    def __init__(self, base: Draft, draft: SweepDraft) -> None:
        super().__init__()
        self.base, self.draft = base, draft
        self.sweep: Sweep | None = None
        self._preview = Text()
        self.form: RowList[str] = RowList(self._draw_row, id="form")
        self.hint = Drawing(
            lambda width, _: wrapped(Text(self.explain()[1], "dim"), width), id="hint"
        )
        self.variants = Pane("Variants", lambda width, _: wrapped(self._preview, width))
        self.command = Drawing(self._draw_command, id="command")

    def compose_body(self) -> ComposeResult:
        self.form.border_title = "Search"
        yield from (self.form, self.hint, self.variants, self.command)

    def on_mount(self) -> None:
        self._show(_ADD)

    def subject(self) -> str:
        return f"around {self.base.origin}{', as changed' * bool(self.base.overrides)}"

    def explain(self) -> tuple[str, str]:
        row = self.form.current or _ADD
        return row, _HELP.get(row) or _setting_help(row)

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        if action == "drop":
            return self.form.current in self.draft.axes
        return self.sweep is not None or action not in ("start", "save")

    def action_add(self) -> None:
        keys = filter(self.base.learner.uses, dict.fromkeys([*_FIRST_KEYS, *SETTINGS]))
        taken = (*MACHINE_SETTINGS, *self.draft.axes)
        choices = [Choice(one, one, SETTINGS[one].help) for one in keys if one not in taken]
        choices.append(Choice(_TYPE_IT, _TYPE_IT, "Such as env.kwargs.is_slippery."))
        self.app.push_screen(Menu("Vary", choices), self._ask_values)

    def action_edit(self) -> None:
        row = self.form.current
        if row == _ADD:
            self.action_add()
        elif row == _START:
            self.action_start()
        elif row == _TUNING:
            edit_options(self, row, self.draft.tuning, self._set_options)
        elif row == _WHERE:
            edit_options(self, row, self.draft.executor, self._set_options)
        elif row in _HELP:
            now = {_SAMPLES: self.draft.samples, _SEED: self.draft.seed, _NAME: self.draft.name}
            text = "" if now[row] is None else str(now[row])
            self.app.push_screen(Prompt(row, _HELP[row], text, lambda text: self._set(row, text)))
        else:
            self._ask_values(row)

    def action_drop(self) -> None:
        del self.draft.axes[str(self.form.current)]
        self._show()

    def action_start(self) -> None:
        self._show()
        with self.reporting():
            if self.sweep:
                start_sweep(self, self.sweep, self.draft.executor)
                self.draft.name = ""
                self.app.switch_screen(SweepScreen(self.sweep, self.draft.executor))

    def action_save(self) -> None:
        assert self.sweep
        with self.reporting():
            text = self.draft.search(self.base).as_toml()
            ask_to_save(self, text, f"{self.sweep.folder.name}.toml")

    def action_copy(self) -> None:
        self.workbench.show_command(self._command_line())

    def on_row_list_moved(self) -> None:
        self.hint.redraw()
        self.refresh_bindings()

    def on_row_list_clicked(self) -> None:
        self.action_edit()

    def _ask_values(self, setting: str | None) -> None:
        def accept(text: str) -> None:
            assert setting
            self.draft.axes[setting] = make_axis(setting, text)
            self._show(setting)

        if setting == _TYPE_IT:
            prompt = Prompt("Vary", "The setting's key:", "env.kwargs.", _checked_key)
            self.app.push_screen(prompt, self._ask_values)
        elif setting:
            axis = self.draft.axes.get(setting)
            now = format_value(self.base.value(setting))
            text = f"{_setting_help(setting)}{f' Now: {now}.' * bool(now)}\n{_VALUES_HELP}"
            self.app.push_screen(Prompt(setting, text, axis.text if axis else "", accept))

    def _set(self, row: str, text: str) -> None:
        text = text.strip()
        if row == _NAME:
            self.draft.name = text
        elif text and not text.isdecimal():
            raise InputError("Use a whole number.")
        elif row == _SAMPLES:
            self.draft.samples = int(text) if text else None
        else:
            self.draft.seed = int(text or 0)
        self._show()

    def _set_options(self, options: Tuning | Executor) -> None:
        if isinstance(options, Tuning):
            self.draft.tuning = options
        else:
            self.draft.executor = options
        self._show()

    def _show(self, current: str | None = None) -> None:
        draft = self.draft
        try:
            search = draft.search(self.base)
            with trust.asking(trust.User(lambda: varied_code(search.fixed, search.axes))):
                sweep = plan_sweep(search, self.base.runs, draft.name or None)
            draft.executor.checked(draft.tuning)
            work = Text(describe_work(sweep, sweep.to_train()), "bold")
            self.sweep = sweep
            self._preview = stacked(work, *(Text(variant.label) for variant in sweep.variants))
        except InputError as error:
            first_step = Text("Nothing varies yet. Press v to choose a setting.", "dim")
            self.sweep, self._preview = None, Text(str(error), "red") if draft.axes else first_step
        seed = [] if draft.samples is None else [_SEED]
        self.form.show(
            [*draft.axes, _ADD, _SAMPLES, *seed, _NAME, _TUNING, _WHERE, _START], current
        )
        self.form.refresh(layout=True)
        self.variants.redraw()
        self.command.redraw()
        self.on_row_list_moved()

    def _draw_row(self, row: str, width: int) -> Text:
        draft = self.draft
        if row == _ADD:
            return Text("+ Vary a setting")
        if row == _START:
            button = Text.assemble((" Train ", "bold reverse green"), ("  or press t", "dim"))
            return button if self.sweep else Text("Train: blocked", "dim")
        label = fitted(Text(row, "dim"), max(map(len, [_SEED, *draft.axes])) + 2)
        if row in draft.axes:
            return Text.assemble(label, (draft.axes[row].text, "bold yellow"))
        implied = {"executor": "ray"} if draft.tuning.given and not draft.executor.executor else {}
        values = {
            _TUNING: " ".join(draft.tuning.flags) or "none",
            _WHERE: draft.executor.changed(implied).place,
            _SAMPLES: "the whole grid" if draft.samples is None else f"{draft.samples} at random",
            _SEED: str(draft.seed),
            _NAME: draft.name or (self.sweep.name if self.sweep else ""),
        }
        return Text.assemble(label, values[row])

    def _command_line(self) -> str:
        line = self.draft.search(self.base).command_line(self.draft.name)
        return with_runs_dir(line, self.base.runs)

    def _draw_command(self, width: int, height: int) -> Text:
        return wrapped(Text(self._command_line(), "green"), width)


def _checked_key(text: str) -> str:
    find_setting(text.strip())
    return text.strip()


def _setting_help(setting: str) -> str:
    known = find_setting(setting)
    return known.help if known else "A keyword argument for gymnasium.make."
