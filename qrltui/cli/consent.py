"""Asking before a command that seems only to look imports a module that a run names."""

import os
import sys
from collections.abc import Iterable

import typer

from ..config import Choices
from ..drawing.named_code import code_question, device_code, named_code
from ..plan import Plan
from ..sources import load_source, presets
from ..store.files import typed_path
from ..store.run import TASK


def confirm_code(code: set[str]) -> None:
    """`code` comes from `named_code`. A script has nobody to ask, and gets what it says."""
    if code and _has_keyboard():
        typer.confirm(code_question(code), abort=True, err=True)


def confirm_source(source: str | None) -> None:
    """Asks if `source` is a run's folder, or a config in one or among its winners."""
    if source and source not in presets():
        path = typed_path(source)
        if any(os.path.isfile(folder / TASK) for folder in (path, *path.parents[:2])):  # noqa: PTH113
            confirm_code(named_code(load_source(source)))


def confirm_devices(plans: Iterable[Plan], typed: Choices) -> None:
    """Asks about a device, or options for one, that come from a file and were not `typed`."""
    code: set[str] = set()
    for plan in plans:
        has_other_options = plan.config.simulator.options and "simulator.options" not in typed
        if "simulator.name" not in typed or has_other_options:
            code |= device_code(plan.config.as_choices())
    confirm_code(code)


def _has_keyboard() -> bool:
    return sys.stdin.isatty()
