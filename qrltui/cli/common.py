"""Options and output that the commands share."""

import json
import os
import sys
from pathlib import Path
from typing import Annotated, Any, TextIO

import typer
from rich.console import Console
from rich.table import Table

from ..drawing.inert import TextConsole
from ..text import inert
from .completion import run_names

INTERRUPTED = 130
_json_output: TextIO | None = None


def _reserve_output(context: typer.Context, wants_json: bool) -> bool:
    """From here on, all that a user's environment or a C library prints goes to standard error."""
    global _json_output
    # The change lasts until the process ends, so captured output and completion are spared.
    is_own = sys.stdout is sys.__stdout__ and not context.resilient_parsing
    if wants_json and is_own and not _json_output:
        _json_output = os.fdopen(os.dup(1), "w", encoding="utf-8")
        os.dup2(2, 1)
    return wants_json


RunArgument = Annotated[
    str, typer.Argument(metavar="RUN", help="A run's name or path.", autocompletion=run_names)
]
RunsDir = Annotated[
    Path | None,
    typer.Option("--runs-dir", envvar="QRLTUI_RUNS", help="Where runs live. Default: ./runs."),
]
Json = Annotated[bool, typer.Option("--json", help="Print only JSON.", callback=_reserve_output)]
Best = Annotated[bool, typer.Option("--best", help="Use the best checkpoint, not the latest.")]
Sample = Annotated[
    bool, typer.Option("--sample", help="Draw actions as in training, not the likeliest or best.")
]
Conditions = Annotated[
    list[str] | None,
    typer.Option("--set", metavar="KEY=VALUE", help="A setting of noise or simulator."),
]

out, err = TextConsole(), TextConsole(stderr=True)


def say(text: str, style: str = "", console: Console = out) -> None:
    """Print without wrapping, so that commands and paths can be copied."""
    console.print(text, style=style, soft_wrap=True)


def say_cost(cost: str, json: bool) -> None:
    """What a device is about to be asked for, if anything."""
    if cost:
        say(cost, console=err if json else out)


def print_json(value: Any) -> None:
    print_data(json.dumps(value, indent=2, allow_nan=False) + "\n")


def print_data(text: str) -> None:
    """For another program to read, though it may well end up on a terminal."""
    print(inert(text), end="", file=_json_output, flush=True)


def plain_table(*headers: str, numeric: tuple[str, ...] = ()) -> Table:
    table = Table(box=None, pad_edge=False, show_header=any(headers), header_style="bold")
    for header in headers:
        table.add_column(header, justify="right" if header in numeric else "left", overflow="fold")
    return table


def print_table(table: Table) -> None:
    """When piped, a row stays on one line however long it is."""
    if out.is_terminal:
        out.print(table)
        return
    wide = TextConsole(width=10_000)
    with wide.capture() as captured:
        wide.print(table)
    print("\n".join(line.rstrip() for line in captured.get().splitlines()))
