"""Asking before a command that seems only to look imports a module that a run names."""

import os
import sys

import typer

from ..drawing.named_code import code_question, named_code
from ..sources import load_source, presets
from ..store.files import typed_path
from ..store.run import TASK


def confirm_code(code: set[str]) -> None:
    """`code` comes from `named_code`. A script has nobody to ask, and gets what it says."""
    if code and _has_keyboard():
        typer.confirm(code_question(code), abort=True, err=True)


def confirm_source(source: str | None) -> None:
    """Asks if `source` is a run's folder or the config in one."""
    if source and source not in presets():
        path = typed_path(source)
        if os.path.isfile(path / TASK) or os.path.isfile(path.parent / TASK):  # noqa: PTH113
            confirm_code(named_code(load_source(source)))


def _has_keyboard() -> bool:
    return sys.stdin.isatty()
