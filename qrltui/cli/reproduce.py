"""`qrltui reproduce`."""

import time
from typing import TYPE_CHECKING, Annotated

import typer

from ..cluster.options import Executor
from ..envs.errors import TrainingError
from ..text import counted, format_return, format_seconds
from . import flags, on_ray
from .common import (
    INTERRUPTED,
    Json,
    RunsDir,
    err,
    out,
    plain_table,
    print_json,
    print_table,
    say,
)
from .compare import print_comparison

if TYPE_CHECKING:
    from ..analysis.comparison import Comparison
    from ..cluster.launch import Launched
    from ..paper.reproduction import Reproduction, Variant

_POLL_SECONDS = 0.5
_AGAIN = "Run the same command again to go on."


def reproduce(
    context: typer.Context,
    figure: Annotated[str, typer.Argument(metavar="fig5|fig6|fig7", help="The experiment.")],
    quick: Annotated[
        bool, typer.Option("--quick", help="Fewer seeds and episodes, and cheaper updates.")
    ] = False,
    corrected: Annotated[
        bool,
        typer.Option(
            "--corrected",
            help="Solid walls, an output scale, a converged cutoff and proper pretraining.",
        ),
    ] = False,
    only: Annotated[
        list[str] | None,
        typer.Option(metavar="WORD", help="Only the panels with this in their name. Repeatable."),
    ] = None,
    seeds: Annotated[str | None, typer.Option(metavar="N", help="Seeds of each variant.")] = None,
    assignments: Annotated[
        list[str] | None,
        typer.Option("--set", metavar="KEY=VALUE", help="Change a setting in every variant."),
    ] = None,
    name: Annotated[
        str | None, typer.Option(help="The group of runs. Default: as in fig5-corrected-quick.")
    ] = None,
    engine: flags.Engine = None,
    device: flags.Device = None,
    executor: on_ray.Kind = None,
    address: on_ray.Address = None,
    cpus_per_trial: on_ray.Cpus = None,
    gpus_per_trial: on_ray.Gpus = None,
    variants_per_trial: on_ray.Variants = None,
    detach: Annotated[bool, typer.Option("--detach", help="Train in the background.")] = False,
    dry_run: Annotated[
        bool, typer.Option("--dry-run", help="Show the variants and the time; train nothing.")
    ] = False,
    runs_dir: RunsDir = None,
    as_json: Json = False,
) -> None:
    """Run an experiment of the paper and compare its variants. Run it again to go on."""
    from ..paper.reproduction import plan_reproduction
    from ..store.runs import Runs

    where, driver = Executor().changed(context.params).checked(), None
    overrides = flags.flag_choices(context)
    study = plan_reproduction(figure, Runs(runs_dir), quick, corrected, only or (), overrides, name)
    if not as_json:
        _print_plan(study, where)
    if study.unfinished and not dry_run:
        if where.is_ray:
            on_ray.announce(where, is_typed=True)
        driver = study.start(where, detach, on_ray.warn)
    if dry_run or (detach and study.unfinished):
        if as_json:
            print_json(_plan_data(study))
        elif not dry_run:
            say("Training in the background. Run the same command again for progress and results.")
        return
    _wait(study, driver, as_json)
    if not study.unfinished:
        _report(study, as_json)
    elif as_json:
        print_json(_plan_data(study))
    else:
        say(f"Stopped. {_AGAIN}")


def _print_plan(study: "Reproduction", where: Executor) -> None:
    say(f"The paper's claim: {study.experiment.claim}")
    numeric = ("Parameters", "Seeds", "Episodes", "Time")
    table = plain_table("Run", "State", *numeric, numeric=numeric)
    for one in _plan_data(study)["runs"]:
        counts = [f"{one[key]:,}" for key in ("parameters", "seeds", "episodes")]
        table.add_row(one["name"], one["state"], *counts, format_seconds(one["seconds"] or None))
    print_table(table)
    if study.unfinished:
        workers = counted(study.workers, "core") + " like this machine's" * bool(where.address)
        say(f"Estimated time: roughly {format_seconds(study.seconds_left)} on {workers}.")


def _plan_data(study: "Reproduction") -> dict:
    runs = [
        {
            "name": variant.name,
            "panel": variant.panel,
            "state": variant.state,
            "parameters": variant.plan.blueprint.agent_parameters,
            "seeds": variant.plan.config.run.seeds,
            "episodes": variant.plan.config.run.episodes,
            "seconds": round(variant.seconds_left),
        }
        for variant in study.variants
    ]
    return {"name": study.group, "estimated_seconds": round(study.seconds_left), "runs": runs}


def _wait(study: "Reproduction", driver: "Launched | None", as_json: bool) -> None:
    try:
        _follow(study)
    except KeyboardInterrupt:
        say("Stopping and saving...", console=err)
        study.stop()
        while any(run.is_busy for run in study.started):
            time.sleep(_POLL_SECONDS)
        say(f"Stopped. {_AGAIN}", console=err)
        raise typer.Exit(INTERRUPTED) from None
    if driver:
        driver.wait()
    if ended := [one.run for one in study.unfinished if one.run and one.state != "stopped"]:
        if not as_json:
            _print_panels(study, study.compare())
        causes = [f"'{run.name}' {run.status.state}. {run.status.message}".strip() for run in ended]
        raise TrainingError("\n".join([*causes, _AGAIN]))


def _follow(study: "Reproduction") -> None:
    """Bars in a terminal; when piped, a line whenever a run changes state or gains a quarter."""
    from rich.progress import BarColumn, Progress, TextColumn

    texts = [
        TextColumn(f"{{task.{part}}}", markup=False) for part in ("description", "fields[now]")
    ]
    bars = Progress(
        texts[0], BarColumn(), texts[1], console=err, transient=True, disable=not err.is_terminal
    )
    tasks = {bars.add_task(one.name, total=1, now=""): one for one in study.unfinished}
    said: set[tuple[str, str, int]] = set()
    with bars:
        is_busy = True
        while is_busy:
            is_busy = any(run.is_busy for run in study.started)
            for task, variant in tasks.items():
                bars.update(task, completed=variant.share_done, now=_progress(variant))
                stage = (variant.name, variant.state, int(4 * variant.share_done))
                if not err.is_terminal and stage not in said:
                    say(f"{variant.name}: {_progress(variant)}", console=err)
                    said.add(stage)
            time.sleep(_POLL_SECONDS if is_busy else 0)


def _progress(variant: "Variant") -> str:
    mean = run.status.mean_return if (run := variant.run) else None
    return f"{variant.state}, {variant.share_done:.0%}, return {format_return(mean)}"


def _report(study: "Reproduction", as_json: bool) -> None:
    from ..analysis.tables import as_data

    panels = study.compare()
    paths = study.save_report(panels)
    if as_json:
        results = [{"name": panel} | as_data(result) for panel, result in panels.items()]
        print_json({"name": study.group, "panels": results, "files": list(map(str, paths))})
        return
    _print_panels(study, panels)
    say(f"\nSaved {' and '.join(map(str, paths))}")


def _print_panels(study: "Reproduction", panels: dict[str, "Comparison"]) -> None:
    for panel, result in panels.items():
        say(f"\n{study.group}: {panel}", "bold", out)
        print_comparison(result)
