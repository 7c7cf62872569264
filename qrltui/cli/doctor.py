"""doctor: whether this machine can train, and on what."""

import typer
from rich.text import Text

from ..doctor import examine
from ..store.runs import Runs
from .common import Json, RunsDir, plain_table, print_json, print_table


def doctor(runs_dir: RunsDir = None, json: Json = False) -> None:
    """Check the installation, the engines and the devices."""
    checks = examine(Runs(runs_dir))
    if json:
        print_json([vars(check) for check in checks])
    else:
        table = plain_table("", "", "")
        for check in checks:
            verdict = Text("ok", "green") if check.ok else Text("FAILED", "red")
            table.add_row(verdict, check.name, check.detail)
        print_table(table)
    if not all(check.ok for check in checks):
        raise typer.Exit(1)
