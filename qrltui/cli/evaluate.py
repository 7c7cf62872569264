"""eval: a saved agent's returns over new episodes."""

from typing import Annotated

import typer

from ..agent import Agent
from ..agents.startup import claim_one_device
from ..conditions import played_phrase, playing_cost
from ..drawing.phrases import yardstick_phrase
from ..named_code import played_code
from ..store.runs import Runs
from ..text import counted, format_return
from . import flags
from .common import (
    Best,
    Conditions,
    Json,
    RunArgument,
    RunsDir,
    Sample,
    plain_table,
    print_json,
    print_table,
    say,
    say_cost,
)
from .consent import confirm_code


def evaluate(
    context: typer.Context,
    run: RunArgument,
    episodes: Annotated[int, typer.Option(min=1, max=10**6, help="For each seed.")] = 20,
    sample: Sample = False,
    best: Best = False,
    cutoff: Annotated[
        int | None, typer.Option(help="Play a photonic agent at this cutoff.")
    ] = None,
    simulator: flags.Simulator = None,
    shots: flags.Shots = None,
    assignments: Conditions = None,
    engine: flags.Engine = None,
    device: flags.Device = None,
    runs_dir: RunsDir = None,
    json: Json = False,
) -> None:
    """Score a saved agent on new episodes."""
    found, conditions = Runs(runs_dir).find(run), flags.chosen_conditions(context)
    confirm_code(played_code(found.config.as_choices()))
    agent = Agent(found, "best" if best else "latest", engine, device, cutoff, conditions)
    say_cost(playing_cost(agent.plan, episodes * len(agent.seeds)), json)
    claim_one_device(agent.plan.config.run.device)
    result = agent.evaluate(episodes, sample)
    if json:
        print_json(result)
        return
    is_photonic = result["kept_norm"] is not None
    headers = ["seed", "mean", "std", "min", "max", "length"] + ["kept norm"] * is_photonic
    table = plain_table(*headers, numeric=tuple(headers))
    for seed in result["seeds"]:
        returns = (format_return(seed[f"{name}_return"]) for name in headers[1:5])
        if seed["diverged_at"] is not None:
            table.add_row(str(seed["seed"]), *returns, "diverged")
            continue
        norm = [f"{seed['kept_norm']:.4f}"] if is_photonic else []
        table.add_row(str(seed["seed"]), *returns, f"{seed['mean_length']:.1f}", *norm)
    print_table(table)
    at = f", cutoff {result['cutoff']}" if is_photonic else ""
    say(
        f"Mean return {format_return(result['mean_return'])} over {counted(episodes, 'episode')} a "
        f"seed: {result['actions']} actions, {result['checkpoint']} checkpoint{at}."
    )
    if yardsticks := yardstick_phrase(agent.plan.blueprint):
        say(f"To beat: {yardsticks}.")
    if result["conditions"]:
        say(played_phrase(result))
    if result["warning"]:
        say(result["warning"], "yellow")
