"""`qrltui rename`, `delete` and `overlay`: what the workbench's list of runs offers."""

import sys
from typing import Annotated, Literal

import typer

from ..envs.errors import InputError
from ..text import one_line
from .common import Json, RunArgument, RunsDir, out, print_json, say
from .completion import run_names
from .terminal import Ascii, print_drawing, terminal_look

RunArguments = Annotated[
    list[str], typer.Argument(metavar="RUN...", help="Names or paths.", autocompletion=run_names)
]


def rename(
    name: RunArgument,
    new_name: Annotated[str, typer.Argument(metavar="NAME", help="The new name.")],
    runs_dir: RunsDir = None,
) -> None:
    """Give a run another name."""
    from ..store.runs import Runs

    runs = Runs(runs_dir)
    run = runs.find(name)
    say(f"Renamed '{run.name}' to '{runs.rename(run, new_name).name}'.")


def delete(
    names: RunArguments,
    yes: Annotated[bool, typer.Option("--yes", "-y", help="Do not ask first.")] = False,
    runs_dir: RunsDir = None,
) -> None:
    """Delete runs for good. A run that is training is refused."""
    from ..store.runs import Runs

    runs = Runs(runs_dir)
    doomed = list(dict.fromkeys(map(runs.find, names)))
    for run in doomed:
        run.lock().close()
    if not yes and not sys.stdin.isatty():
        raise InputError("there is no terminal to confirm on. Add --yes to delete anyway.")
    if not yes:
        names_shown = one_line(", ".join(run.name for run in doomed))
        typer.confirm(f"Delete {names_shown} for good?", abort=True)
    for run in doomed:
        runs.delete(run)
        say(f"Deleted '{run.name}'.")


def overlay(
    names: RunArguments,
    by: Annotated[Literal["step", "episode", "seconds"], typer.Option(help="The x axis.")] = "step",
    window: Annotated[int, typer.Option(min=1, help="Episodes in the moving mean.")] = 100,
    ascii: Ascii = False,
    as_json: Json = False,
    runs_dir: RunsDir = None,
) -> None:
    """Draw runs' learning curves in one chart, with the settings in which they differ."""
    from ..drawing.curves import Curves, Framing, learning_curve
    from ..drawing.differences import differences, differing_settings
    from ..drawing.status import remarks_of
    from ..store.runs import Runs

    runs = {run.name: run for name in names for run in Runs(runs_dir).find_all(name)}
    configs, returns, problems = {}, {}, []
    for name, run in runs.items():
        try:
            config, curves = run.config, Curves.of_returns(run)
            if not as_json:
                curves.refresh()
        except InputError as error:
            problems.append(f"Left out {name}: {error}")
        else:
            configs[name], returns[name] = config, curves
    if not configs:
        raise InputError(" ".join(problems))
    remarks = remarks_of(runs[name] for name in configs) + problems
    if as_json:
        differing = differing_settings(configs)
        print_json({"runs": list(configs), "differences": differing, "remarks": remarks})
        return
    look = terminal_look(ascii)
    print_drawing(learning_curve(returns, min(out.width, 120), 18, look, Framing(by, window)), look)
    print_drawing(differences(configs, out.width), look)
    for remark in remarks:
        say(remark, "yellow")
