"""What the shell offers for an argument. With nothing to offer, it falls back to files."""

import re
from collections.abc import Iterable
from pathlib import PurePosixPath

import typer

from ..sources import presets
from ..store.runs import Runs

# Shells insert an offer without quoting it, and a run's name may be any text.
_NEEDS_NO_QUOTES = re.compile(r"\w[\w./+=,@-]*")


def preset_names() -> list[str]:
    return list(presets())


def run_names(context: typer.Context) -> list[str]:
    folder = context.params.get("runs_dir") or context.find_root().params.get("runs_dir")
    return [run.name for run in Runs(folder) if _NEEDS_NO_QUOTES.fullmatch(run.name)]


def runs_and_groups(context: typer.Context) -> list[str]:
    names = run_names(context)
    return [*_groups_of(names), *names]


def runs_and_presets(context: typer.Context) -> list[str]:
    return list(dict.fromkeys([*run_names(context), *presets()]))


def groups_and_presets(context: typer.Context) -> list[str]:
    return [*_groups_of(run_names(context)), *presets()]


def _groups_of(names: Iterable[str]) -> list[str]:
    return sorted({str(group) for name in names for group in PurePosixPath(name).parents[:-1]})
