"""Asking what to export and where to. A command does the work, because a GIF needs an engine."""

from collections.abc import Callable
from functools import partial
from itertools import product
from pathlib import Path

from ..command_lines import run_argument
from ..envs.errors import InputError
from ..exporting.destination import check_folder, default_folder
from ..exporting.formats import FORMATS, OF_WEIGHTS, why_not
from ..store.files import typed_path
from ..store.run import Run
from .dialogs import Choice, Confirm, Menu, Prompt
from .page import Page

Words = tuple[str, ...]
_EVERYTHING = "everything"


def open_export(page: Page, run: Run) -> None:
    blueprint = run.plan.blueprint
    choices = [Choice(_EVERYTHING, _EVERYTHING, "All of these")]
    choices += [
        Choice(name, name, own.description)
        for name, own in FORMATS.items()
        if not why_not(name, blueprint)
    ]

    def chosen(name: str | None) -> None:
        if name is None:
            return
        then = partial(_ask_where, page, run, () if name == _EVERYTHING else ("--format", name))
        is_drawn_search = blueprint.structure and name in ("svg", "pdf")
        with page.reporting():
            if name in (_EVERYTHING, *OF_WEIGHTS) or is_drawn_search:
                _ask_which_agent(page, run, then)
            else:
                then(())

    page.app.push_screen(Menu("Export", choices), chosen)


def _ask_which_agent(page: Page, run: Run, then: Callable[[Words], None]) -> None:
    seeds = run.config.run.seed_list
    checkpoints = {"latest": (), "best": ("--best",)}
    # Without --seed the agent is the first seed's, and curves cover every seed.
    choices = [
        Choice((*("--seed", str(seed)) * (seed != seeds[0]), *words), f"Seed {seed}, {which}")
        for seed, (which, words) in product(seeds, checkpoints.items())
    ]
    menu = Menu("Which checkpoint", choices)
    page.app.push_screen(menu, lambda words: None if words is None else then(words))


def _ask_where(page: Page, run: Run, what: Words, which: Words) -> None:
    def folder(text: str) -> tuple[Path, bool]:
        """With whether it holds files."""
        if not text.strip():
            raise InputError("name a folder.")
        path = typed_path(text.strip())
        check_folder(run, path)
        return path, path.is_dir() and any(path.iterdir())

    def start(path: Path, *words: str) -> None:
        reference = run_argument(run, page.workbench.runs)
        page.workbench.action_command(
            "export", reference, *what, *which, f"--output={path}/", *words
        )

    def answered(answer: tuple[Path, bool] | None) -> None:
        if answer is None:
            return
        path, holds_files = answer
        if not holds_files:
            start(path)
            return
        question = Confirm("Replace", f"{path} is not empty. Replace files of the same names?")
        page.app.push_screen(question, lambda yes: start(path, "--force") if yes else None)

    page.app.push_screen(Prompt("Export", "The folder:", default_folder(run), folder), answered)
