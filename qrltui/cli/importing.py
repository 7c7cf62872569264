"""`qrltui import`."""

from pathlib import Path
from typing import Annotated

import typer

from ..command_lines import command_for
from .common import Json, RunsDir, print_json, say


def import_folder(
    folder: Annotated[Path, typer.Argument(help="The folder with config.json and results/.")],
    name: Annotated[str | None, typer.Option(help="The run's name. Default: the folder's.")] = None,
    runs_dir: RunsDir = None,
    as_json: Json = False,
) -> None:
    """Turn an experiment folder of the paper's authors into a run. No code in it is run."""
    from ..paper.importer import import_experiment
    from ..store.runs import Runs
    from ..text import counted, format_return

    run = import_experiment(folder, Runs(runs_dir), name)
    status = run.status
    if as_json:
        print_json({"name": run.name, "path": str(run.path)} | status.model_dump(mode="json"))
        return
    episodes = counted(sum(seed.episodes for seed in status.seeds), "episode")
    say(
        f"'{run.name}': {counted(len(status.seeds), 'seed')}, {episodes}, "
        f"mean return at the end of the logs {format_return(status.mean_return)}."
    )
    for note in status.remarks:
        say(note)
    verb = "replay" if run.checkpoint_path().exists() else "compare"
    say(f"Next: {command_for(verb, run)}")
