"""What `qrltui sweep` prints."""

import shlex

from ..analysis.tables import text_table
from ..cluster.options import Executor
from ..command_lines import command_for, with_runs_dir
from ..plan import Plan
from ..store.runs import Runs
from ..store.status import UNREADABLE
from ..sweeps.axes import Axis
from ..sweeps.heat_map import heat_map
from ..sweeps.ranking import Ranking
from ..sweeps.report import compiled_calls, describe_work, ranking_grid, sentences
from ..sweeps.sweep import Sweep, overview
from ..sweeps.terminal import draw_heat_map
from .common import out, plain_table, print_json, print_table, say
from .terminal import print_drawing, terminal_look


def print_plan(sweep: Sweep, plans: dict[str, Plan], json: bool) -> None:
    calls = compiled_calls(plans)
    states = {sweep.name_of(one): (one, sweep.state_of(one)) for one in sweep.variants}
    if json:
        variants = [
            {"name": name, "state": state, "values": variant.values, "to_train": name in plans}
            | (plans[name].summary() if name in plans else {})
            for name, (variant, state) in states.items()
        ]
        print_json({"name": sweep.name, "compiled_calls": calls, "variants": variants})
        return
    numeric = ("Parameters", "Seeds", "Steps")
    table = plain_table("Variant", "State", *numeric, numeric=numeric)
    for name, (variant, state) in states.items():
        size = f"{plans[name].blueprint.agent_parameters:,}" if name in plans else ""
        counts = [f"{variant.settings[key]:,}" for key in ("run.seeds", "run.steps")]
        table.add_row(variant.label, state, size, *counts)
    print_table(table)
    say(f"{sweep.name}: {describe_work(sweep, plans)}")


def print_ranking(ranking: Ranking, axes: list[Axis], ascii: bool, executor: Executor) -> None:
    sweep, look = ranking.sweep, terminal_look(ascii)
    width = out.width if out.is_terminal else None
    say(f"{sweep.name}: {ranking.tally}, ranked by {ranking.by.title.lower()}\n", "bold")
    say(text_table(ranking_grid(ranking), width) + "\n")
    print_drawing(draw_heat_map(heat_map(ranking, axes), width or 200, look), look)
    say("\n".join(["", *sentences(ranking)]))
    if ranking.rows[0].rank and (best := sweep.run_of(ranking.rows[0].variant)):
        say(f"The best: {command_for('show', best)}")
        if sum(bool(row.rank) for row in ranking.rows) > 1:
            words = ["qrltui", "train", str(best.path), "--seed", str(sweep.fresh_seed)]
            line = shlex.join([*words, f"--name={sweep.confirming_name}"])
            say(f"To confirm it: {with_runs_dir(line, sweep.runs)}")
    if steps := next_steps(sweep, executor):
        say(steps)


def next_steps(sweep: Sweep, executor: Executor) -> str:
    words = ["qrltui", "sweep", *(["--name"] * sweep.name.startswith("-")), sweep.name]
    command = with_runs_dir(shlex.join(words), sweep.runs)
    states = set(map(sweep.state_of, sweep.variants))
    if sweep.is_busy:
        return (
            f"'{sweep.name}' trains in the background.\n"
            f"Results: {command} --report\nStop:    {command} --stop"
        )
    command = f"{command} {shlex.join(executor.flags)}".rstrip()
    if sweep.unproposed or states - {"finished", "pruned", "failed", *UNREADABLE}:
        return f"To go on: {command}"
    return f"To try the failed again: {command} --retry" if "failed" in states else ""


def list_sweeps(runs: Runs, json: bool) -> None:
    found = overview(runs)
    if json:
        print_json(found)
    elif not found:
        say(f"There are no sweeps in {runs.folder}. `qrltui sweep --help` says how to start one.")
    else:
        table = plain_table("Sweep", "Variants", "Varies")
        for one in found:
            table.add_row(one["name"], one["states"], ", ".join(one["vary"]))
        print_table(table)
