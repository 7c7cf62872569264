"""`qrltui export`: a run's circuit, agent, episode and curves, as files for other tools."""

import json
from typing import Annotated, Any

import typer

from ..agents.startup import claim_one_device
from ..envs.errors import InputError
from ..exporting.formats import FORMATS
from . import flags
from .common import Best, Json, RunArgument, RunsDir, Sample, print_json, say

_MOST_LISTED = 5


def export(
    run: RunArgument,
    output: Annotated[
        str | None,
        typer.Option(
            "--output",
            "-o",
            metavar="PATH",
            help="A file, whose suffix may say the format, or a folder. Default: RUN-export.",
        ),
    ] = None,
    formats: Annotated[
        list[str] | None,
        typer.Option(
            "--format",
            "-f",
            metavar="FORMAT",
            help=f"One or more of {', '.join(FORMATS)}. Default: all that apply.",
        ),
    ] = None,
    seed: Annotated[
        int | None, typer.Option(help="Which seed. Default: the first, and for curves all.")
    ] = None,
    best: Best = False,
    observation: Annotated[
        str | None,
        typer.Option(
            help="For qasm2 and blackbird: numbers, JSON, or a .json or .npy file. "
            "Default: one that the agent met."
        ),
    ] = None,
    episode: Annotated[
        int, typer.Option(min=0, help="For gif: another number gives another start.")
    ] = 0,
    sample: Sample = False,
    recorded: Annotated[
        bool, typer.Option("--recorded", help="For gif: the last episode recorded in training.")
    ] = False,
    force: Annotated[bool, typer.Option("--force", help="Replace files that exist.")] = False,
    engine: flags.Engine = None,
    runs_dir: RunsDir = None,
    as_json: Json = False,
) -> None:
    """Write a run's circuit, agent, episode or curves for other tools."""
    from ..exporting.api import write_out
    from ..exporting.source import Options
    from ..store.runs import Runs

    found = Runs(runs_dir).find(run)
    given = None if observation is None else _observation(observation)
    options = Options(seed, "best" if best else "latest", given, episode, sample, recorded, engine)
    names = [name.strip() for words in formats or [] for name in words.split(",")]
    claim_one_device("auto")
    done = write_out(found, output, names, options, force)
    warning = found.status.warning
    if as_json:
        files = {name: [*map(str, paths)] for name, paths in done.files.items()}
        print_json(
            {"name": found.name, "files": files, "skipped": done.skipped, "warning": warning}
        )
        return
    for name, paths in done.files.items():
        shown = [*map(str, paths)]
        if len(paths) > _MOST_LISTED:
            shown = [f"{paths[0]} and {len(paths) - 1:,} more"]
        for text in shown:
            say(f"{name:<12} {text}")
    for name, reason in done.skipped.items():
        say(f"{name:<12} left out: {reason}", "dim")
    if warning:
        say(warning, "yellow")


def _observation(text: str) -> Any:
    import numpy as np

    from ..analysis.spreadsheet import read_text
    from ..store.files import typed_path

    try:
        if text.lower().endswith(".npy"):
            return np.load(typed_path(text), allow_pickle=False)
        if text.lower().endswith(".json"):
            text = read_text(typed_path(text))
        is_json = text.lstrip().startswith(("[", "{"))
        value = json.loads(text) if is_json else [*map(float, text.replace(",", " ").split())]
    except (OSError, ValueError, EOFError, RecursionError) as error:
        remedy = "Give numbers such as 0.1,0,0.02,0, JSON, or a .json or .npy file."
        raise InputError(
            f"cannot read it ({str(error).rstrip('.')}). {remedy}", "observation"
        ) from None
    return value
