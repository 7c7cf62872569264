"""Asking what to time. `qrltui bench` does the work, since it loads the engines."""

from typing import TYPE_CHECKING

from ..drawing.presets import listed_presets
from ..sources import assignments
from .dialogs import Choice, Menu
from .draft import Draft

if TYPE_CHECKING:
    from .app import Workbench

_TEXT = "Time training on each engine and device. Runs that are training slow it down."


def ask_to_bench(app: "Workbench", draft: Draft | None) -> None:
    """`draft` is the builder's agent, if the builder has been open."""
    choices = [Choice(["bench"], "The quick set", "4 presets; a few minutes")]
    if draft and not draft.problem:
        words = ["bench", *filter(None, [draft.source]), *assignments(draft.overrides)]
        choices.append(Choice(words, "The builder's agent", "As it stands now"))
    choices += [Choice(["bench", one.name], one.name) for one in listed_presets()]
    menu = Menu("Bench", choices, text=_TEXT)
    app.push_screen(menu, lambda words: app.action_command(*words) if words else None)
