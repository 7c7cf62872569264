"""Opening the workbench: `qrltui` with no command, and `qrltui watch`."""

import gc
import os
import sys
from pathlib import Path
from typing import Annotated

import typer

from ..envs.errors import InputError
from .common import RunArgument, RunsDir, out
from .terminal import Ascii

Light = Annotated[bool, typer.Option("--light", envvar="QRLTUI_LIGHT", help="Use the light theme.")]


def workbench(
    context: typer.Context,
    runs_dir: RunsDir = None,
    ascii: Ascii = False,
    light: Light = False,
    show_version: Annotated[bool, typer.Option("--version", help="Print the version.")] = False,
) -> None:
    if show_version:
        from .. import __version__

        print(f"qrltui {__version__}")
        raise typer.Exit
    if context.invoked_subcommand:
        # Options before a command reach it as they would from the environment.
        given = {"QRLTUI_RUNS": runs_dir, "QRLTUI_ASCII": ascii, "QRLTUI_LIGHT": light}
        os.environ.update({name: str(value) for name, value in given.items() if value})
    elif _has_terminal():
        _open(runs_dir, ascii, light)
    else:
        print(context.get_help())


def watch(
    name: RunArgument, runs_dir: RunsDir = None, ascii: Ascii = False, light: Light = False
) -> None:
    """Open the workbench's monitor on a run, wherever it was started."""
    from ..store.runs import Runs

    Runs(runs_dir).find(name)
    if not _has_terminal():
        raise InputError("watch needs a terminal. `qrltui show` prints a run as it is now.")
    _open(runs_dir, ascii, light, name)


def _has_terminal() -> bool:
    return sys.stdin.isatty() and sys.stdout.isatty()


def _open(runs_dir: Path | None, ascii: bool, light: bool, watched: str | None = None) -> None:
    from ..store.runs import Runs
    from ..tui.app import Workbench

    runs = Runs(runs_dir)
    run = None if watched is None else runs.find(watched)
    app = Workbench(runs, run, ascii=ascii or out.options.ascii_only, light=light)
    # Searching everything that was imported for garbage would stall a key now and then.
    gc.freeze()
    app.run()
    raise typer.Exit(app.return_code or 0)
