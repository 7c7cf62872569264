"""Opening the workbench: `qrltui` with no command, and `qrltui watch`."""

import gc
import os
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from ..envs.errors import InputError
from .common import RunArgument, RunsDir, out
from .terminal import Ascii

if TYPE_CHECKING:
    from ..store.run import Run
    from ..sweeps.sweep import Sweep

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
    """Open the workbench's monitor on a run or a sweep, wherever it was started."""
    from ..store.runs import Runs
    from ..sweeps.sweep import is_sweep, open_sweep

    runs = Runs(runs_dir)
    watched = open_sweep(runs, name) if is_sweep(runs, name) else runs.find(name)
    if not _has_terminal():
        if is_sweep(runs, name):
            raise InputError("watch needs a terminal. `qrltui sweep NAME --report` prints a sweep.")
        raise InputError("watch needs a terminal. `qrltui show` prints a run as it is now.")
    _open(runs_dir, ascii, light, watched)


def _has_terminal() -> bool:
    return sys.stdin.isatty() and sys.stdout.isatty()


def _open(
    runs_dir: Path | None, ascii: bool, light: bool, watched: "Run | Sweep | None" = None
) -> None:
    from ..store.runs import Runs
    from ..tui.app import Workbench

    app = Workbench(Runs(runs_dir), watched, ascii=ascii or out.options.ascii_only, light=light)
    # Searching everything that was imported for garbage would stall a key now and then.
    gc.freeze()
    app.run()
    raise typer.Exit(app.return_code or 0)
