"""verify: a saved agent on our simulator, against PennyLane or Piquasso."""

from typing import Annotated, Any

import typer

from .. import verification
from ..agents.startup import claim_one_device
from ..envs.errors import TrainingError
from ..named_code import played_code
from ..store.runs import Runs
from ..text import counted
from . import flags
from .common import (
    Best,
    Json,
    RunArgument,
    RunsDir,
    plain_table,
    print_json,
    print_table,
    say,
)
from .consent import confirm_code


def verify(
    run: RunArgument,
    observations: Annotated[int, typer.Option(help="The most to check for each seed.")] = 16,
    seeds: Annotated[int, typer.Option(help="The most seeds to check, evenly spread.")] = 8,
    best: Best = False,
    engine: flags.Engine = None,
    device: flags.Device = None,
    runs_dir: RunsDir = None,
    json: Json = False,
) -> None:
    """Check a saved agent against PennyLane or Piquasso. Exits with 1 if they disagree."""
    found = Runs(runs_dir).find(run)
    confirm_code(played_code(found.config.as_choices()))
    claim_one_device(device or "auto")
    report = verification.verify(
        found,
        "best" if best else "latest",
        observations=observations,
        seeds=seeds,
        engine=engine,
        device=device,
    )
    if json:
        print_json(report)
    elif report["reference"]:
        _print_report(report)
    else:
        say(
            f"'{found.name}' is a classical agent. It has no circuit, so there is nothing to check."
        )
    if not report["agrees"]:
        worst = max(report["errors"], key=report["errors"].get).replace("_", " ")
        raise TrainingError(
            f"our simulator and {report['reference']} disagree: by {report['max_error']:.1e} in "
            f"the {worst}, where {report['tolerance']:g} is allowed."
        )


def _print_report(report: dict[str, Any]) -> None:
    at = f" at cutoff {report['cutoff']}" if report["cutoff"] else ""
    say(f"Largest differences from {report['reference']}{at}, {report['checkpoint']} checkpoint:")
    headers = ["seed", "observations", *(name.replace("_", " ") for name in report["errors"])]
    table = plain_table(*headers, numeric=tuple(headers))
    for seed in report["seeds"]:
        errors = (f"{error:.1e}" for error in seed["errors"].values())
        table.add_row(str(seed["seed"]), str(seed["observations"]), *errors)
    print_table(table)
    if len(report["seeds"]) < report["total_seeds"]:
        checked = counted(len(report["seeds"]), "seed")
        say(f"That is {checked} of {report['total_seeds']:,}; --seeds checks more.")
    if report["agrees"]:
        say(f"They agree: {report['max_error']:.1e} is under {report['tolerance']:g}.", "green")
    if report["higher_cutoff"]:
        moves = ", ".join(f"{name} {shift:.1e}" for name, shift in report["shifts"].items())
        say(f"Apart from that, cutoff {report['higher_cutoff']} moves its answers: {moves}.")
    elif report["cutoff"]:
        say("No higher cutoff fits in memory, so the effect of truncation is unknown.", "yellow")
