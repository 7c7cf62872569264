"""The app: its themes, the keys that work everywhere, and the ways between its screens."""

import shlex
from collections.abc import Iterable, Sequence
from functools import partial
from typing import Any, ClassVar

from rich.text import Text
from textual.app import SystemCommand
from textual.binding import Binding, BindingType
from textual.filter import LineFilter
from textual.screen import Screen

from ..drawing.look import Look, wrapped
from ..envs.errors import InputError
from ..store.run import Run
from ..store.runs import Runs
from ..sweeps.sweep import Sweep
from ..text import inert
from . import themes
from .benching import ask_to_bench
from .builder import BuilderScreen
from .commands import CommandDialog
from .dialogs import Prompt, Reader
from .draft import Draft
from .help import help_for
from .importing import ask_to_import
from .key_order import OrderedKeysApp
from .keys import key, key_name, offered
from .monitor import MonitorScreen
from .page import Page
from .reproduce import ReproduceScreen
from .runs import RunsScreen
from .sweep import SweepScreen, choose_sweep
from .sweep_form import SweepDraft, SweepFormScreen


class Workbench(OrderedKeysApp, inherit_bindings=False):
    TITLE = "qrltui"
    CSS_PATH = "workbench.tcss"
    ALLOW_SELECT = False
    HORIZONTAL_BREAKPOINTS = [(0, "-narrow"), (70, "-usual"), (120, "-wide")]  # noqa: RUF012
    VERTICAL_BREAKPOINTS = [(0, "-short"), (18, "-medium"), (36, "-tall")]  # noqa: RUF012
    BINDINGS: ClassVar[list[BindingType]] = [
        key("question_mark,h", "help", "Help", "Explain what has the focus, and list the keys"),
        key("colon,ctrl+p", "command_palette", "Commands", "Search what can be done here"),
        key("n", "build", "New", "Build a new agent", show=False),
        key("exclamation_mark", "ask_command", "Run a command", "Run any qrltui command", False),
        key("W", "sweeps", "Sweeps", "Open a sweep, or start one", show=False),
        key("P", "paper", "Paper", "Run the paper's experiments", show=False),
        key("I", "import", "Import", "Import an experiment of the paper's authors", show=False),
        key("D", "command('doctor')", "Doctor", "Check the engines and devices", show=False),
        key("B", "bench", "Bench", "Time training on each engine and device", show=False),
        key("T", "toggle_theme", "Theme", "Switch between dark and light", show=False),
        key("q", "quit", "Quit", "Close the workbench; training goes on"),
        Binding("ctrl+q,ctrl+c", "quit", show=False, priority=True),
    ]

    def __init__(
        self,
        runs: Runs,
        watched: Run | Sweep | None = None,
        ascii: bool = False,
        light: bool = False,
    ) -> None:
        super().__init__()
        self.runs, self._watched, self._ascii = runs, watched, ascii
        self._own_filters: list[LineFilter] = [themes.Inert(), *[themes.AsciiOnly()] * ascii]
        self._draft: Draft | None = None
        self._sweep_draft = SweepDraft()
        self.animation_level = "none"
        self.register_theme(themes.DARK_THEME)
        self.register_theme(themes.LIGHT_THEME)
        self.ansi_theme_dark, self.ansi_theme_light = themes.DARK_COLOURS, themes.LIGHT_COLOURS
        self.theme = themes.LIGHT if light else themes.DARK

    @property
    def look(self) -> Look:
        return Look(self._ascii, not self.no_color, self.ansi_theme)

    def get_default_screen(self) -> Screen:
        return RunsScreen()

    def get_line_filters(self) -> Sequence[LineFilter]:
        return [*super().get_line_filters(), *self._own_filters]

    def notify(self, message: str, **options: Any) -> None:
        """A notice often quotes a name or an error, so none is markup."""
        options["markup"] = False
        super().notify(inert(message), **options)

    def copy_to_clipboard(self, text: str) -> None:
        """An escape code could end a shell's bracketed paste, and so run the rest."""
        super().copy_to_clipboard(inert(text))

    def get_system_commands(self, screen: Screen) -> Iterable[SystemCommand]:
        for node, binding, _, meaning in offered(screen):
            if binding.action != "command_palette":
                group = "Workbench" if node is self else screen.TITLE
                yield SystemCommand(
                    f"{group}: {binding.description}",
                    f"{meaning} ({key_name(binding)})",
                    partial(self.run_action, binding.action, node),
                )

    def on_mount(self) -> None:
        if isinstance(self._watched, Sweep):
            self.push_screen(SweepScreen(self._watched))
        elif self._watched:
            self.monitor(self._watched)

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        return not (action == "build" and isinstance(self.screen, BuilderScreen))

    def monitor(self, run: Run) -> None:
        self.push_screen(MonitorScreen(run))

    def show_command(self, line: str) -> None:
        self.copy_to_clipboard(line)
        title = "Command line, copied if the terminal allows"
        self.push_screen(Reader(title, lambda width, _: wrapped(Text(line), width)))

    def action_build(self, draft: Draft | None = None) -> None:
        """Without a `draft`, the builder opens as it was left."""
        self._draft = draft or self._draft or Draft(self.runs)
        self.push_screen(BuilderScreen(self._draft))

    def action_command(self, *arguments: str) -> None:
        """Run `qrltui ARGUMENTS` and show its output."""
        self.push_screen(CommandDialog(arguments, self.runs))

    def action_ask_command(self, start: str = "") -> None:
        """Let the user complete a command line, and run it."""
        text = "What follows qrltui on a command line. --help lists the commands."
        prompt = Prompt("Run a command", text, start, _arguments)
        self.push_screen(prompt, lambda words: self.action_command(*words) if words else None)

    def action_sweeps(self) -> None:
        choose_sweep(self)

    def action_new_sweep(self) -> None:
        if not isinstance(self.screen, SweepFormScreen):
            self._draft = self._draft or Draft(self.runs)
            self.push_screen(SweepFormScreen(self._draft, self._sweep_draft))

    def action_paper(self) -> None:
        if not isinstance(self.screen, ReproduceScreen):
            self.push_screen(ReproduceScreen())

    def action_import(self) -> None:
        ask_to_import(self)

    def action_bench(self) -> None:
        ask_to_bench(self, self._draft)

    def action_help(self) -> None:
        if isinstance(self.screen, Page):
            self.push_screen(help_for(self.screen))

    def action_toggle_theme(self) -> None:
        self.theme = themes.DARK if self.theme == themes.LIGHT else themes.LIGHT


def _arguments(line: str) -> list[str]:
    try:
        words = shlex.split(line)
    except ValueError as error:
        raise InputError(f"{error}.") from None
    return words[1:] if words[:1] == ["qrltui"] else words
