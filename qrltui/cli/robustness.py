"""`qrltui robustness`."""

from pathlib import Path
from typing import Annotated, Any

import typer

from ..agents.startup import claim_one_device
from ..named_code import played_code
from ..robustness_report.options import AT_SHOTS, EPISODES, USUAL_LEVELS, parse_options
from ..store.runs import Runs
from . import flags
from .common import (
    Best,
    Json,
    RunArgument,
    RunsDir,
    Sample,
    err,
    say,
)
from .consent import confirm_code
from .reports import ReportOutput
from .terminal import Ascii


def _levels(name: str) -> Any:
    usual = ", ".join(f"{level:g}" for level in USUAL_LEVELS[name])
    return typer.Option(metavar="X,X,...|none", help=f"Levels of noise.{name}. Default: {usual}.")


def robustness(
    run: RunArgument,
    episodes: Annotated[
        str | None, typer.Option(metavar="N", help=f"For each seed and point. Default: {EPISODES}.")
    ] = None,
    shots: Annotated[str | None, _levels("shots")] = None,
    depolarizing: Annotated[str | None, _levels("depolarizing")] = None,
    damping: Annotated[str | None, _levels("damping")] = None,
    readout: Annotated[str | None, _levels("readout")] = None,
    photon_loss: Annotated[str | None, _levels("photon_loss")] = None,
    at_shots: Annotated[
        str | None,
        typer.Option(
            metavar="N",
            help=f"While a channel is scanned; 0 is exact. Default: the run's own, or {AT_SHOTS}.",
        ),
    ] = None,
    sample: Sample = False,
    best: Best = False,
    outputs: Annotated[
        list[Path] | None,
        typer.Option(
            "--output",
            "--figure",
            "-o",
            help="Also save a figure (.png .svg .pdf) or table (.txt .json .csv). Repeatable.",
        ),
    ] = None,
    force: Annotated[bool, typer.Option("--force", help="Let --output replace a file.")] = False,
    engine: flags.Engine = None,
    device: flags.Device = None,
    runs_dir: RunsDir = None,
    ascii: Ascii = False,
    json: Json = False,
    stream: Annotated[
        bool, typer.Option("--stream", help="With --json: a line of it after each point.")
    ] = False,
) -> None:
    """Score a saved agent against shots and noise, and say where it breaks down."""
    from ..robustness_report import files
    from ..robustness_report.scan import scan
    from ..robustness_report.terminal import progress, report
    from ..store.files import check_destination

    output = ReportOutput(json, stream, ascii)
    scans = dict(
        zip(USUAL_LEVELS, (shots, depolarizing, damping, readout, photon_loss), strict=True)
    )
    options = parse_options(scans | {"episodes": episodes, "at_shots": at_shots}, sample)
    for path in outputs or []:
        check_destination(path, files.SUFFIXES, force)
    stored = Runs(runs_dir).find(run)
    confirm_code(played_code(stored.config.as_choices()))
    reports = scan(stored, options, "best" if best else "latest", engine, device)
    claim_one_device(device or "auto")
    found = output.show(reports, progress, report)
    for path in outputs or []:
        files.save(found, path)
        say(f"Saved {path}", console=err)
