"""`qrltui bench`."""

from typing import Annotated

import typer

from ..config import parse_value
from ..envs.errors import InputError, TrainingError
from ..signals import interrupted_by_signals
from ..text import counted
from . import flags
from .common import Json, err, out, print_json, say
from .completion import preset_names

_LONGEST_SAMPLE = 3600


def bench(
    context: typer.Context,
    sources: Annotated[
        list[str] | None,
        typer.Argument(
            metavar="[PRESET | FILE.toml]...",
            help="What to time. Default: CartPole and the maze, on qubits and on modes.",
            autocompletion=preset_names,
        ),
    ] = None,
    engine: Annotated[
        str | None, typer.Option(metavar="tensorflow|jax", help="Default: each that is installed.")
    ] = None,
    device: Annotated[
        str | None, typer.Option(metavar="auto|cpu|gpu", help="Default: each that is found.")
    ] = None,
    seed_counts: Annotated[
        list[str] | None,
        typer.Option(
            "--seeds", metavar="N", help="Seeds side by side. Repeatable. Default: a file's, or 8."
        ),
    ] = None,
    repeats: Annotated[
        int, typer.Option(min=1, max=1000, metavar="N", help="Samples of each speed.")
    ] = 5,
    seconds: Annotated[float, typer.Option(metavar="X", help="The least time of a sample.")] = 0.6,
    env: flags.Env = None,
    learner: flags.Learner = None,
    backend: flags.Backend = None,
    ae: flags.Ae = None,
    latent: flags.Latent = None,
    layers: flags.Layers = None,
    assignments: flags.Set = None,
    json: Json = False,
) -> None:
    """Time training on each engine and device of this machine. No run is kept."""
    from ..bench.selection import choose_places, choose_subjects
    from ..bench.trials import run_trial
    from ..engines import ENGINES, try_engines
    from . import bench_output as output

    if not 0 < seconds <= _LONGEST_SAMPLE:
        reason = f"{seconds:g} is not allowed. Use a number > 0 and ≤ {_LONGEST_SAMPLE:,}."
        raise InputError(reason, "--seconds")
    overrides = flags.flag_choices(context)
    counts = [parse_value("run.seeds", text) for text in seed_counts or []]
    subjects = choose_subjects(sources or [], overrides, counts)
    console, results = err if json else out, []
    with interrupted_by_signals(hang_up=True):
        machine = output.Machine.now()
        engines = try_engines([overrides["run.engine"]] if "run.engine" in overrides else ENGINES)
        places = choose_places(engines, overrides.get("run.device"))
        say(output.opening(machine, engines, overrides, repeats), console=console)
        for subject in subjects:
            say(f"\n{subject.title}", "bold", console)
            say(output.HEADER, "dim", console)
            trials = []
            for place in places:
                with console.status(f"Timing {' on '.join(place)}", refresh_per_second=2):
                    trials.append(run_trial(subject.choices, *place, repeats, seconds))
                say(output.row(trials[-1]), "red" if trials[-1].error else "", console)
            if verdict := output.verdict(trials):
                say(verdict, "green", console)
            results.append((subject, trials))
    if json:
        print_json(output.as_data(machine, engines, results))
    if failed := sum(bool(trial.error) for _, trials in results for trial in trials):
        raise TrainingError(f"{counted(failed, 'trial')} failed; the causes are above.")
