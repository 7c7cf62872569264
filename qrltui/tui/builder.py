"""The builder: a form, and beside it the agent that the form describes."""

from pathlib import Path
from typing import ClassVar

from rich.text import Text
from textual import events
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Horizontal, Vertical

from ..conditions import training_cost
from ..config import format_value
from ..diagnosis.stand_in import require_circuit
from ..drawing.look import wrapped
from ..drawing.presets import listed_presets
from ..envs.errors import InputError
from ..named_code import named_code
from ..sources import arguments, load_source
from ..store.run import Run
from .conditions import with_cost_agreed
from .consent import with_consent
from .diagnose import DiagnoseScreen
from .dialogs import Choice, LineEditor, Menu, Prompt, Reader
from .draft import NAME, Draft
from .drawing import Drawing
from .form import (
    ADVANCED,
    MAIN,
    SOURCE,
    TRAIN,
    Field,
    draw_field,
    form_rows,
    problem_field,
    stepped,
)
from .keys import key
from .menus import option_choices, preset_choices
from .monitor import MonitorScreen
from .page import BACK, Page
from .pretraining import ask_to_pretrain
from .preview import Preview
from .rows import RowList
from .saving import ask_to_save

_TYPE_IT, _A_FILE, _A_RUN = "Another id…", "A TOML file…", "An earlier run…"


class BuilderScreen(Page):
    TITLE = "Builder"
    HELP = (
        "Assemble an agent. A * marks what you changed, and 'auto' a value that follows from the "
        "others. Type a number to replace one. A wrong value is explained under its row, and "
        "blocks training until it is put right."
    )
    AUTO_FOCUS = "#form"
    BINDINGS: ClassVar[list[BindingType]] = [
        key("t", "train", "Train", "Start training in the background"),
        key("enter", "edit", "Edit", "Choose or type this setting's value"),
        key("right", "step(1)", "Change", "Take the next value up or down", display="←→"),
        Binding("left", "step(-1)", show=False),
        key("a", "advanced", "Advanced", "Show or hide every other setting"),
        key("s", "save", "Save", "Save these settings as a TOML file"),
        key("r,backspace,delete", "reset", "Reset", "Undo your change to this setting"),
        key("w", "app.new_sweep", "Sweep", "Train variants of this agent, and rank them"),
        key("p", "pretrain", "Pretrain", "Pretrain this autoencoder, and start from it"),
        key("g", "diagnose", "Diagnose", "Measure whether this circuit will train", show=False),
        key("o", "source", "Start from", "Start from a preset, a file or a run", show=False),
        key("c", "copy", "Command", "Show the equivalent command line, and copy it", show=False),
        key("f", "circuit", "Circuit", "Show the whole circuit", show=False),
        BACK,
    ]

    def __init__(self, draft: Draft) -> None:
        super().__init__()
        self.draft, self.show_advanced = draft, False
        self.form: RowList[Field] = RowList(
            lambda field, width: draw_field(draft, field, width, self.show_advanced), id="form"
        )
        self.editor = LineEditor(id="editor")
        self.hint = Drawing(self._draw_hint, id="hint")
        self.command = Drawing(self._draw_command, id="command")
        self.preview = Preview(draft)
        self._edited: Field | None = None

    def compose_body(self) -> ComposeResult:
        with Horizontal():
            with Vertical(id="settings") as settings:
                settings.border_title = "Settings"
                yield self.form
                yield self.hint
                yield self.editor
            yield self.preview
        yield self.command

    def on_mount(self) -> None:
        self.draft.check()
        self._show()

    def on_resize(self) -> None:
        self._close_editor()
        self.call_after_refresh(self._show)

    @property
    def field(self) -> Field:
        return self.form.current or Field(SOURCE, "Start from")

    def explain(self) -> tuple[str, str]:
        field = self.field
        if setting := field.setting:
            return field.key, f"{setting.help}\nAllowed: {setting.allowed}."
        return field.label, field.help

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        return self._edited is None or action == "back"

    def action_edit(self) -> None:
        field = self.field
        others = {SOURCE: self.action_source, ADVANCED: self.action_advanced}
        if action := (others | {TRAIN: self.action_train}).get(field.key):
            action()
        elif len(field.options) == 2:
            self.action_step(1)
        elif field.options:
            self._choose(field)
        else:
            self._open_editor(field, format_value(self.draft.value(field.key)))

    def action_step(self, by: int) -> None:
        if self.field.key == SOURCE:
            names = [preset.name for preset in listed_presets()]
            at = names.index(self.draft.origin) + by if self.draft.origin in names else 0
            self._start_from(names[at % len(names)])
        elif text := stepped(self.draft, self.field, by):
            self._set(self.field, text)

    def action_reset(self) -> None:
        if self.field.setting or self.field.key == NAME:
            self._set(self.field, "")

    def action_advanced(self) -> None:
        self.show_advanced = not self.show_advanced
        self._show(Field(ADVANCED, "Advanced"))
        if self.show_advanced and not self.has_class("-tall"):
            self.form.top = self.form.cursor

    def action_source(self) -> None:
        choices = [Choice(_A_FILE, _A_FILE), Choice(_A_RUN, _A_RUN), *preset_choices()]
        self.app.push_screen(Menu("Start from", choices, self.draft.origin), self._start_from)

    def action_train(self) -> None:
        with self.reporting():
            self.draft.check()
            if self.draft.problem:
                self._show(to_problem=True)
                self.notify("Put the marked value right first.", severity="warning", timeout=2)
            else:
                with_cost_agreed(self, training_cost(self.draft.checked_plan()), self._launch)

    def _launch(self) -> None:
        def launch() -> None:
            self.app.switch_screen(MonitorScreen(self.draft.launch()))

        with_consent(self, named_code(self.draft.choices), launch)

    def action_save(self) -> None:
        with self.reporting():
            ask_to_save(self, self.draft.as_toml(), f"{Path(self.draft.value(NAME)).name}.toml")

    def action_pretrain(self) -> None:
        with self.reporting():
            ask_to_pretrain(self, self.draft, self._show)

    def action_diagnose(self) -> None:
        with self.reporting():
            require_circuit(self.draft.checked_plan().blueprint)
            words = [*arguments(self.draft.source, self.draft.overrides), "--as-config"]
            self.app.push_screen(DiagnoseScreen("the builder's agent", words))

    def action_copy(self) -> None:
        self.workbench.show_command(self.draft.command_line())

    def action_circuit(self) -> None:
        self.app.push_screen(Reader("Circuit", self.preview.draw_circuit))

    def action_back(self) -> None:
        if self._edited:
            self._close_editor()
        else:
            super().action_back()

    def on_row_list_moved(self) -> None:
        self.hint.redraw()

    def on_row_list_clicked(self) -> None:
        self.action_edit()

    def on_key(self, event: events.Key) -> None:
        field, character = self.field, event.character or " "
        if self._edited and event.key in ("up", "down"):
            self._commit()
            self.form.action_move(1 if event.key == "down" else -1)
        elif self._edited and event.key == "enter":
            self._commit()
        elif event.key in ("tab", "shift+tab"):
            self._commit()
            self.form.action_move(1 if event.key == "tab" else -1)
        elif character in "0123456789.-[" and field.setting and not field.options:
            self._open_editor(field, character, select=False)
        else:
            return
        event.stop()
        event.prevent_default()

    def on_input_blurred(self) -> None:
        if self.focused is not self.editor:
            self._commit()

    def _choose(self, field: Field) -> None:
        choices = option_choices(field.key, field.options)
        if field.key == "env.id":
            choices.append(Choice(_TYPE_IT, _TYPE_IT, "Any Gymnasium id, or module:Id"))
        value = self.draft.value(field.key)

        def take(choice: str | None) -> None:
            if choice == _TYPE_IT:
                self._open_editor(field, str(value))
            elif choice:
                self._set(field, choice)

        self.app.push_screen(Menu(field.label, choices, value, field.help), take)

    def _start_from(self, source: str | Run | None) -> None:
        with self.reporting():
            if source == _A_FILE:
                prompt = Prompt("Start from", "The TOML file:", "", _checked_source)
                self.app.push_screen(prompt, self._start_from)
            elif source == _A_RUN:
                runs = [Choice(run, run.name) for run in self.draft.runs]
                if not runs:
                    raise InputError("There are no runs yet.")
                self.app.push_screen(Menu("Start from a run", runs), self._start_from)
            elif source:
                choices = (
                    source.config.as_choices() if isinstance(source, Run) else load_source(source)
                )
                with_consent(self, named_code(choices), lambda: self._take(source))

    def _take(self, source: str | Run) -> None:
        if isinstance(source, Run):
            self.draft.start_from_run(source)
        else:
            self.draft.start_from(source)
        self._show()

    def _open_editor(self, field: Field, text: str, select: bool = True) -> None:
        self._edited, editor = field, self.editor
        left = 2 + field.label_width(self.form.size.width - 3)
        editor.styles.offset = (left, self.form.cursor - self.form.top)
        editor.styles.width = self.form.size.width - left - 1
        editor.display, editor.value, editor.select_on_focus = True, text, select
        editor.cursor_position = len(text)
        self.set_focus(editor, scroll_visible=False)

    def _close_editor(self) -> None:
        self._edited, self.editor.display = None, False
        self.set_focus(self.form, scroll_visible=False)

    def _commit(self) -> None:
        if field := self._edited:
            self._close_editor()
            if self.editor.value != format_value(self.draft.value(field.key)):
                self._set(field, self.editor.value)

    def _set(self, field: Field, text: str) -> None:
        self.draft.set(field.key, text)
        self._show()

    def _show(self, current: Field | None = None, to_problem: bool = False) -> None:
        problem = self.draft.problem
        self.show_advanced |= to_problem and bool(problem and problem.key not in (*MAIN, NAME))
        rows = form_rows(self.draft, self.show_advanced, max(self.form.size.width - 3, 20))
        self.form.show(rows, problem_field(self.draft, rows) if to_problem else current)
        self.preview.redraw()
        self.hint.redraw()
        self.command.redraw()

    def _draw_hint(self, width: int, height: int) -> Text:
        problem = self.draft.problem
        if problem and problem.key != self.field.key:
            return wrapped(
                Text(f"Blocked by {problem.key or 'a problem'}; t goes there.", "red"), width
            )
        return wrapped(Text(self.field.help, "dim"), width)

    def _draw_command(self, width: int, height: int) -> Text:
        return wrapped(Text.assemble(("$ ", "dim"), (self.draft.command_line(), "green")), width)


def _checked_source(text: str) -> str:
    load_source(text)
    return text
