"""`qrltui sweep`."""

import time
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from .. import control
from ..cluster.options import Executor, Tuning
from ..config import Choices
from ..envs.errors import InputError, TrainingError
from ..plan import Plan
from ..store.runs import Runs
from ..store.status import UNREADABLE
from ..worker.jobs import GROUPS_PER_PROCESS
from . import flags, on_ray
from .common import Json, RunsDir, err, print_json, say
from .completion import groups_and_presets
from .consent import confirm_code, confirm_devices
from .terminal import Ascii
from .training import check_gpu, follow, train_jobs

if TYPE_CHECKING:
    from ..sweeps.sweep import Sweep

_POLL_SECONDS = 0.1
_VARY_HELP = (
    "A setting and its values: A,B,C, or uniform:LOW:HIGH, log:LOW:HIGH or int:LOW:HIGH. "
    "A further :N makes N evenly spread points of a range. Repeatable."
)


def sweep(
    context: typer.Context,
    source: Annotated[
        str | None,
        typer.Argument(
            metavar="[PRESET | FILE.toml | SWEEP]",
            help="Where to start, or a sweep to go on with.",
            autocompletion=groups_and_presets,
        ),
    ] = None,
    vary: Annotated[list[str] | None, typer.Option(metavar="KEY=VALUES", help=_VARY_HELP)] = None,
    samples: Annotated[
        int | None, typer.Option(metavar="N", help="Draw N variants at random. Default: a grid.")
    ] = None,
    search_seed: Annotated[
        int | None, typer.Option(metavar="N", min=0, help="The seed of those draws. Default: 0.")
    ] = None,
    sampler: on_ray.Sampler = None,
    at_once: on_ray.AtOnce = None,
    early_stop: on_ray.EarlyStop = None,
    grace: on_ray.Grace = None,
    reduction: on_ray.Reduction = None,
    env: flags.Env = None,
    learner: flags.Learner = None,
    backend: flags.Backend = None,
    ae: flags.Ae = None,
    latent: flags.Latent = None,
    layers: flags.Layers = None,
    memory: flags.Memory = None,
    search: flags.Search = None,
    c_ae: flags.CAe = None,
    simulator: flags.Simulator = None,
    shots: flags.Shots = None,
    seeds: flags.Seeds = None,
    seed: flags.Seed = None,
    steps: flags.Steps = None,
    assignments: flags.Set = None,
    name: Annotated[str | None, typer.Option(help="The sweep's name, and so its folder.")] = None,
    engine: flags.Engine = None,
    device: flags.Device = None,
    executor: on_ray.Kind = None,
    address: on_ray.Address = None,
    cpus_per_trial: on_ray.Cpus = None,
    gpus_per_trial: on_ray.Gpus = None,
    variants_per_trial: on_ray.Variants = None,
    detach: flags.Detach = False,
    dry_run: flags.DryRun = False,
    retry: Annotated[bool, typer.Option("--retry", help="Resume failed variants too.")] = False,
    report: Annotated[bool, typer.Option("--report", help="Show results; train nothing.")] = False,
    stop: Annotated[bool, typer.Option("--stop", help="Stop the sweep, and let it save.")] = False,
    listing: Annotated[bool, typer.Option("--list", help="List the sweeps.")] = False,
    rank_by: Annotated[
        Literal["final", "mean", "aulc", "episodes", "steps"],
        typer.Option(help="Final or mean return, AULC, or the time to the threshold."),
    ] = "final",
    window: Annotated[int, typer.Option(help="Episodes in the final and the moving mean.")] = 100,
    threshold: Annotated[float, typer.Option(help="As in `qrltui compare`.")] = 0.9,
    floor: Annotated[float | None, typer.Option(help="As in `qrltui compare`.")] = None,
    optimum: Annotated[float | None, typer.Option(help="As in `qrltui compare`.")] = None,
    map_keys: Annotated[
        str | None,
        typer.Option("--map", metavar="X,Y", help="The heat map's axes. Default: the first two."),
    ] = None,
    outputs: Annotated[
        list[Path] | None,
        typer.Option(
            "--output",
            "-o",
            help="Save the heat map (.png .svg .pdf) or table (.txt .json .csv .tex). Repeatable.",
        ),
    ] = None,
    force: Annotated[bool, typer.Option("--force", help="Let --output replace a file.")] = False,
    ascii: Ascii = False,
    runs_dir: RunsDir = None,
    json: Json = False,
) -> None:
    """Train a grid or a random search over settings, and rank it. Run it again to go on."""
    from ..analysis.comparison import Recipe
    from ..analysis.export import SUFFIXES
    from ..groups import MACHINE_SETTINGS
    from ..store.files import check_destination
    from ..sweeps.heat_map import map_axes
    from ..sweeps.ranking import MEASURES, Ranker
    from ..sweeps.report import as_data, export
    from ..sweeps.sweep import code_of_sweep, is_sweep
    from .sweep_output import list_sweeps, next_steps, print_plan, print_ranking

    runs, fixed = Runs(runs_dir), flags.flag_choices(context)
    modes = {"--detach": detach, "--dry-run": dry_run, "--report": report, "--stop": stop}
    _check_modes(modes | {"--list": listing}, bool(outputs))
    if listing:
        list_sweeps(runs, json)
        return
    machine = {key: value for key, value in fixed.items() if key in MACHINE_SETTINGS}
    found, where = _find_sweep(context, runs, fixed, must_exist=report or stop)
    recipe = Recipe(window, threshold, floor, optimum)
    axes = map_axes(found.axes, [word.strip() for word in map_keys.split(",")] if map_keys else [])
    for path in outputs or []:
        check_destination(path, SUFFIXES, force)

    if dry_run and is_sweep(runs, found.name):
        confirm_code(code_of_sweep(found))
    plans = {} if report or stop else found.to_train(machine, retry, on_ray.warn)
    if found.has_work(plans) and not (report or stop):
        where = where.checked(found.record.tuning)
    if dry_run:
        print_plan(found, plans, json)
        return
    if stop:
        found.stop()
        while found.is_busy:
            time.sleep(_POLL_SECONDS)
    elif not report:
        if found.has_work(plans):
            _train(found, plans, fixed, where, context)
        if not detach and (busy := [run for run in found.started if run.is_busy]):
            follow(busy, json)
    if detach and not json and found.is_busy:
        say(next_steps(found, where))
        return

    ranking = Ranker(found, recipe).rank(MEASURES[rank_by])
    if json:
        print_json(as_data(ranking))
    else:
        print_ranking(ranking, axes, ascii, where)
    for path in outputs or []:
        export(ranking, axes, path)
        say(f"Saved {path}", console=err)
    if not report and all(row.state in ("failed", *UNREADABLE) for row in ranking.rows):
        raise TrainingError(f"every variant of '{found.name}' failed. {ranking.rows[0].note}")


def _check_modes(modes: dict[str, bool], has_outputs: bool) -> None:
    given = [flag for flag, is_given in modes.items() if is_given]
    if len(given) > 1:
        raise InputError(f"{' and '.join(given)} do not go together. Drop one.")
    if has_outputs and given and given[0] not in ("--report", "--stop"):
        raise InputError(f"{given[0]} gives no results to save. Use --report later.", "--output")


def _find_sweep(
    context: typer.Context, runs: Runs, fixed: Choices, must_exist: bool
) -> tuple["Sweep", Executor]:
    """The sweep that the command names, or else the one that it defines; and where to train."""
    from ..groups import MACHINE_SETTINGS
    from ..sources import presets
    from ..sweeps.axes import parse_axes
    from ..sweeps.search import read_search
    from ..sweeps.sweep import is_sweep, open_sweep, plan_sweep

    source, name, vary, samples, search_seed = (
        context.params[key] for key in ("source", "name", "vary", "samples", "search_seed")
    )
    is_base = source in presets() or str(source).lower().endswith(".toml")
    named = source or name
    if named and not vary and (is_sweep(runs, named) or not is_base):
        found = open_sweep(runs, named)
        tuning: Tuning = found.record.tuning
        changes = fixed.keys() - MACHINE_SETTINGS or tuning.changed(context.params) != tuning
        if changes or (samples, search_seed) != (None, None) or name not in (None, named):
            raise InputError(
                f"the definition of the sweep '{found.name}' cannot change. Give only its name to "
                "go on with it, or define a new sweep."
            )
        return found, Executor().changed(context.params)
    if source and not is_base and is_sweep(runs, source):
        raise InputError(f"the sweep '{source}' cannot change. Start a new one from a preset.")
    search = read_search(source)
    stem = Path(source).stem if search.axes else ""
    search = search.with_flags(fixed, parse_axes(list(vary or [])), samples, search_seed)
    search = search.with_options(context.params)
    found = plan_sweep(search, runs, name, stem)
    if name is None and stem and is_sweep(runs, stem) and not is_sweep(runs, found.name):
        clash = f"sweep '{stem}' was started with other flags, or before {source} changed."
        if must_exist:
            raise InputError(f"the {clash} Give its name in place of the file.")
        remedy = "To go on with that one, give its name in place of the file."
        say(f"The {clash} So this is a new sweep, '{found.name}'. {remedy}", console=err)
    return open_sweep(runs, found.name) if must_exist else found, search.executor


def _train(
    sweep: "Sweep", plans: dict[str, Plan], typed: Choices, where: Executor, context: typer.Context
) -> None:
    from ..groups import MACHINE_SETTINGS
    from ..sweeps.report import compiled_calls, describe_work

    detach, json = context.params["detach"], context.params["json"]
    if not where.is_ray:
        check_gpu(next(iter(plans.values())))
    say(f"{sweep.name}: {describe_work(sweep, plans)}", console=err)
    confirm_devices(plans.values(), typed)
    if where.is_ray:
        on_ray.announce(where, is_typed=bool(context.params["address"]))
        machine = {key: value for key, value in typed.items() if key in MACHINE_SETTINGS}
        driver = sweep.start_on_ray(plans, where, machine, detach)
        if not detach:
            on_ray.follow_sweep(driver, sweep, json)
    # Only background workers can make way for fresh ones, and so give memory back.
    elif detach or compiled_calls(plans) > GROUPS_PER_PROCESS:
        control.detach(*sweep.make_jobs(plans))
    else:
        train_jobs(sweep.make_jobs(plans), quiet=json)
