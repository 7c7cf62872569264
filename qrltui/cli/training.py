"""train, resume and stop."""

import shlex
import time
from typing import Annotated, NoReturn

import typer

from .. import control
from ..command_lines import command_for, with_runs_dir
from ..conditions import check_conditions, training_cost, usage_phrase
from ..config import parse_assignments
from ..engines import try_engines
from ..envs.errors import InputError, TrainingError
from ..gpus import visible_gpus
from ..named_code import played_code
from ..plan import Plan, make_plan
from ..store.job import Job
from ..store.run import Run
from ..store.runs import Runs
from ..text import counted, format_return, format_seconds
from ..worker.jobs import work
from . import flags
from .common import (
    INTERRUPTED,
    Conditions,
    Json,
    RunArgument,
    RunsDir,
    err,
    out,
    print_json,
    print_table,
    say,
    say_cost,
)
from .completion import runs_and_groups
from .consent import confirm_code, confirm_devices
from .progress import showing_progress
from .show import plan_table, run_summary, status_summary

_POLL_SECONDS = 0.5


def train(
    context: typer.Context,
    source: flags.Source = None,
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
    name: flags.Name = None,
    engine: flags.Engine = None,
    device: flags.Device = None,
    detach: flags.Detach = False,
    dry_run: flags.DryRun = False,
    runs_dir: RunsDir = None,
    json: Json = False,
) -> None:
    """Train an agent. Flags override the preset or file, and --set overrides flags."""
    choices = flags.chosen(context)
    confirm_code(played_code(choices))
    plan, runs = make_plan(choices), Runs(runs_dir)
    if name is not None:
        runs.check_new_name(name)
    if dry_run and json:
        print_json(plan.summary())
    elif dry_run:
        say(plan.config.as_toml())
        print_table(plan_table(plan))
        say_cost(training_cost(plan), json)
    else:
        check_gpu(plan)
        say_cost(training_cost(plan), json)
        confirm_devices([plan], flags.flag_choices(context))
        _see_through(control.new_job(runs, plan, name), detach, json)


def resume(
    context: typer.Context,
    run: RunArgument,
    steps: Annotated[str | None, typer.Option(metavar="N", help="A higher total of steps.")] = None,
    engine: flags.Engine = None,
    device: flags.Device = None,
    memory_gb: Annotated[float | None, typer.Option(help="A new run.memory_gb.")] = None,
    simulator: flags.Simulator = None,
    shots: flags.Shots = None,
    budget: Annotated[int | None, typer.Option(help="A new simulator.budget.")] = None,
    assignments: Conditions = None,
    detach: flags.Detach = False,
    runs_dir: RunsDir = None,
    json: Json = False,
) -> None:
    """Go on training a run from its latest checkpoint."""
    from ..sweeps.sweep import is_sweep

    check_conditions(parse_assignments(assignments or []))
    limits = {"run.memory_gb": memory_gb, "simulator.budget": budget}
    changes = flags.flag_choices(context) | {k: v for k, v in limits.items() if v is not None}
    runs = Runs(runs_dir)
    if is_sweep(runs, run):
        line = with_runs_dir(shlex.join(["qrltui", "sweep", run]), runs)
        raise InputError(f"'{run}' is a sweep. To go on: {line}")
    found = runs.find(run)
    status = found.status

    def approve(plan: Plan) -> None:
        say_cost(training_cost(plan, status.steps, status.executions), json)
        confirm_devices([plan], changes)
        check_gpu(plan)

    _see_through(control.resumed_job(found, changes, approve), detach, json)


def stop(
    name: Annotated[
        str,
        typer.Argument(
            metavar="RUN", help="A run, or a group such as a sweep.", autocompletion=runs_and_groups
        ),
    ],
    runs_dir: RunsDir = None,
    json: Json = False,
) -> None:
    """Stop a run or a group of runs, and wait until all is saved."""
    runs = Runs(runs_dir)
    if members := runs.group(name):
        _stop_group(name, members, json)
        return
    found = runs.find(name)
    control.request_stop(found)
    control.wait_until_idle(found)
    if json:
        print_json(run_summary(found))
    else:
        say(_outcome(found))


def _stop_group(name: str, members: list[Run], json: bool) -> None:
    from ..groups import stop_and_wait

    if not (stopped := stop_and_wait(members)):
        raise InputError(f"no run of '{name}' is training.")
    if json:
        print_json(list(map(status_summary, stopped)))
    else:
        say(f"Stopped {counted(len(stopped), 'run')} of '{name}'. To go on, repeat its command.")


def check_gpu(plan: Plan) -> None:
    """Only the engine can tell. It is asked in another process, as it holds on to what it finds."""
    settings = plan.config.run
    if settings.device == "gpu" and not (engine := try_engines([settings.engine])[0]).gpu:
        reason = f"{engine.name} finds no GPU ({engine.description}). Use --device cpu."
        raise InputError(reason, "run.device")


def train_jobs(jobs: list[Job], quiet: bool = False) -> None:
    """Train with progress. Exits on Ctrl+C; other outcomes are in each status.

    With `quiet`, standard output stays free for JSON.
    """
    runs = [job.run for job in jobs]
    # A process can train on one GPU only.
    if len(jobs) > 1 and runs[0].config.run.device != "cpu" and len(visible_gpus()) > 1:
        control.detach(*jobs)
        follow(runs, quiet)
        return
    with showing_progress(err if quiet else out, runs) as watch:
        was_signalled = work(jobs, watch, own_process=True)
    if was_signalled:
        _exit_stopped(runs, quiet)


def follow(runs: list[Run], quiet: bool) -> None:
    """Show background training as if it were here, where Ctrl+C or a signal stops it."""
    from ..groups import stop_and_wait

    busy = runs
    try:
        with showing_progress(err if quiet else out, runs) as watch:
            while busy:
                time.sleep(_POLL_SECONDS)
                watched, busy = busy, [run for run in busy if run.is_busy]
                for run in watched:
                    watch(run, run.status)
    except KeyboardInterrupt:
        stop_and_wait(runs)
        _exit_stopped(runs, quiet)


def _exit_stopped(runs: list[Run], quiet: bool) -> NoReturn:
    advice = _outcome(runs[0]) if len(runs) == 1 else "Saved. Repeat the command to go on."
    say(advice, console=err if quiet else out)
    raise typer.Exit(INTERRUPTED)


def _see_through(job: Job, detach: bool, json: bool) -> None:
    run = job.run
    if detach:
        control.detach(job)
    else:
        train_jobs([job], quiet=json)
    if json:
        print_json(run_summary(run))
    if run.status.state == "failed":
        raise TrainingError(_outcome(run))
    if not json:
        say(_outcome(run))


def _outcome(run: Run) -> str:
    status = run.status
    if status.is_active:
        watch, stop = command_for("watch", run), command_for("stop", run)
        return f"'{run.name}' trains in the background.\nWatch: {watch}\nStop:  {stop}"
    if status.state == "failed":
        can_go_on = run.config.simulator.is_external
        return f"'{run.name}' failed. {status.message}" + (
            f" To go on from step {status.steps:,}: {command_for('resume', run)}" * can_go_on
        )
    when = f"at step {status.steps:,} after {format_seconds(status.seconds)}"
    score = f"{format_return(status.mean_return)} over {counted(len(status.seeds), 'seed')}"
    lines = [f"'{run.name}' {status.state} {when}: mean return {score}.", status.warning]
    if status.executions:
        lines += [f"It has used {usage_phrase(status.executions, status.shots)}.", status.message]
    verb = "replay" if status.state == "finished" else "resume"
    return "\n".join(filter(None, [*lines, f"To {verb}: {command_for(verb, run)}"]))
