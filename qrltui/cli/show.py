"""show: one run's state, results and structure."""

from typing import Any

from rich.table import Table

from ..drawing import phrases
from ..envs.errors import InputError
from ..plan import Plan
from ..store.run import Run
from ..store.runs import Runs
from ..store.searches import Search
from ..store.status import SCORE_WINDOW, Status
from ..text import format_bytes, format_return, format_seconds
from .common import Json, RunArgument, RunsDir, plain_table, print_json, print_table, say
from .pictures import ViewOption, ViewSeed, print_pictures
from .terminal import Ascii

_MOST_SEED_ROWS = 32


def show(
    run: RunArgument,
    view: ViewOption = None,
    seed: ViewSeed = None,
    ascii: Ascii = False,
    runs_dir: RunsDir = None,
    json: Json = False,
) -> None:
    """Show a run's state, results and structure."""
    found = Runs(runs_dir).find(run)
    status = found.status
    if status.state == "damaged":
        raise InputError(f"'{found.name}' is damaged: {status.message}")
    if status.state == "newer":
        raise InputError(f"'{found.name}' cannot be opened: {status.message}")
    if json:
        print_json(run_summary(found))
        return
    print_table(plan_table(found.plan, _status_table(found, status), status.cutoff))
    say("")
    print_table(_seed_table(status))
    try:
        print_pictures(found, view, seed, ascii)
    finally:
        for note in status.remarks:
            say(note, "yellow")


def status_summary(run: Run) -> dict[str, Any]:
    status = run.status
    facts = status.model_dump(exclude={"config_checksum"})
    return {"name": run.name, "path": str(run.path)} | facts | {"warning": status.warning}


def run_summary(run: Run) -> dict[str, Any]:
    summary = status_summary(run)
    if run.search_path.exists():
        summary["search"] = Search.load(run).summary(run)
    return run.plan.summary(summary["cutoff"]) | summary


def plan_table(plan: Plan, table: Table | None = None, cutoff: int | None = None) -> Table:
    """The agent's structure and cost, added to `table` if one is given."""
    table = table or plain_table("", "")
    config, blueprint, task = plan.config, plan.blueprint, plan.task
    parts = " + ".join(f"{part.kind} {'×'.join(map(str, part.shape))}" for part in task.parts)
    stepping = "stepped on the host" if task.stepping == "host" else "compiled"
    table.add_row("environment", f"{config.env.id}: {parts}, {stepping}")
    table.add_row(
        "actions", ", ".join([phrases.actions_phrase(task), *phrases.head_phrases(blueprint)])
    )
    table.add_row("learner", phrases.learner_phrase(blueprint))
    coder = f"{phrases.encoder_phrase(blueprint)}, latent {blueprint.latent}"
    if blueprint.has_autoencoder and config.uses("autoencoder.c_ae"):
        coder += f", c_AE {config.autoencoder.c_ae:g}"
    table.add_row("autoencoder", coder if blueprint.has_encoder else "none")
    for name, phrase in phrases.part_phrases(blueprint).items():
        table.add_row(name, phrase)
    if not blueprint.policy_core:
        filters = f"CNN with filters {list(config.circuit.filters)}, " if blueprint.is_cnn else ""
        made = f", {blueprint.policy.num_parameters:,} generated weights" * config.circuit.generates
        table.add_row("policy", f"classical: {filters}hidden {list(config.circuit.hidden)}{made}")
    table.add_row("critic", phrases.critic_phrase(blueprint))
    if circuit := blueprint.circuit:
        about = [phrases.size_phrase(blueprint), *phrases.circuit_phrases(blueprint)]
        about += [*phrases.input_phrases(blueprint), f"{len(circuit.gates)} gates"]
        table.add_row("circuit", f"{', '.join(about)}, depth {circuit.depth}")
        at = f" at cutoff {cutoff or config.circuit.cutoff}" if circuit.is_photonic else ""
        table.add_row("state size", f"{plan.summary(cutoff)['state_size']:,} amplitudes{at}")
    notes = {"circuit": phrases.circuit_count_note(blueprint)}
    counts = [
        f"{group.replace('_', ' ')} {count:,} {notes.get(group, '')}".strip()
        for group, count in blueprint.parameters.items()
        if count
    ]
    table.add_row("parameters", ", ".join(counts))
    table.add_row("memory", f"about {format_bytes(plan.footprint(cutoff).total_bytes)}")
    for note in task.notes:
        table.add_row("note", note)
    return table


def _status_table(run: Run, status: Status) -> Table:
    table = plain_table("", "")
    table.add_row("run", run.name)
    table.add_row("state", f"{status.state}  {status.message}".strip())
    speed = f", {status.steps_per_second:,.0f} steps/s" if status.steps_per_second else ""
    left = f", {format_seconds(status.seconds_left)} left" if status.seconds_left else ""
    took = f"{format_seconds(status.seconds)}{speed}{left}"
    table.add_row("steps", f"{status.steps:,} of {status.total_steps:,} a seed, in {took}")
    window = f"each seed's last {SCORE_WINDOW} training episodes"
    table.add_row("return", f"{format_return(status.mean_return)} over {window}")
    if status.kept_norm is not None:
        table.add_row("kept norm", f"{status.kept_norm:.4f} for the lowest seed")
    if status.executions:
        shots = f", {status.shots:,} shots" * bool(status.shots)
        table.add_row("executed", f"{status.executions:,} circuits{shots}")
    if status.device:
        table.add_row("device", f"{status.device}, {status.engine}. {status.device_reason}".strip())
    return table


def _seed_table(status: Status) -> Table:
    headers = ["seed", "episodes", "return"] + ["kept norm"] * (status.kept_norm is not None)
    headers += ["diverged at"] * bool(status.diverged)
    table = plain_table(*headers, numeric=tuple(headers))
    for seed in status.seeds[:_MOST_SEED_ROWS]:
        cells = [str(seed.seed), f"{seed.episodes:,}", format_return(seed.mean_return)]
        if status.kept_norm is not None:
            cells.append("-" if seed.kept_norm is None else f"{seed.kept_norm:.4f}")
        table.add_row(*cells, *([] if seed.diverged_at is None else [f"{seed.diverged_at:,}"]))
    if len(status.seeds) > _MOST_SEED_ROWS:
        table.caption = f"--json gives all {len(status.seeds):,} seeds"
    return table
