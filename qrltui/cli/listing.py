"""list, presets and settings."""

from typing import Annotated

import typer

from ..config import SETTINGS, format_value, learner_of
from ..drawing.presets import listed_presets
from ..store.runs import Runs
from ..store.status import UNREADABLE
from ..text import format_return
from .common import Json, RunsDir, plain_table, print_json, print_table, say
from .show import status_summary

_MARK = "*"
OnlyLearner = Annotated[
    str | None,
    typer.Option(
        metavar="|".join(SETTINGS["learner.type"].options), help="Only with this learner."
    ),
]


def list_runs(learner: OnlyLearner = None, runs_dir: RunsDir = None, json: Json = False) -> None:
    """List the runs, oldest first."""
    runs = Runs(runs_dir)
    rows = sorted(map(status_summary, runs), key=lambda row: row["created"])
    if learner:
        wanted = learner_of({"learner.type": learner})
        rows = [row for row in rows if row["learner"] == wanted]
    if json:
        print_json(rows)
        return
    if not rows:
        kind, how = (
            (f"{learner} runs", f"--learner {learner}") if learner else ("runs", "cartpole-qubit")
        )
        say(f"There are no {kind} in {runs.folder}. Start one: qrltui train {how}")
        return
    numeric = ("seeds", "steps", "return")
    table = plain_table(
        "name", "state", "environment", "learner", "backend", *numeric, numeric=numeric
    )
    for row in rows:
        score = format_return(row["mean_return"]) + _MARK * row["fixed_cutoff"]
        about = (row[key] for key in ("name", "state", "env", "learner", "backend"))
        lost = sum(seed["diverged_at"] is not None for seed in row["seeds"])
        seeds = f"{len(row['seeds'])}" + f" ({lost} diverged)" * bool(lost)
        table.add_row(*about, seeds, f"{row['steps']:,}", score)
    print_table(table)
    for row in rows:
        if row["state"] in UNREADABLE:
            say(f"{row['name']}: {row['message']}", "red")
    if any(row["fixed_cutoff"] for row in rows):
        say(f"{_MARK} trained at a fixed cutoff; `qrltui show` gives the kept norm.")


def presets(learner: OnlyLearner = None, json: Json = False) -> None:
    """List the presets that `train` takes."""
    learners = {preset.name: learner_of(preset.choices) for preset in listed_presets()}
    wanted = learner and learner_of({"learner.type": learner})
    shown = [one for one in listed_presets() if not wanted or learners[one.name] == wanted]
    if json:
        rows = [
            {"name": one.name, "description": one.description, "choices": one.choices}
            | {"learner": learners[one.name]}
            for one in shown
        ]
        print_json(rows)
        return
    table = plain_table("name", "learner", "description")
    table.columns[0].no_wrap = table.columns[1].no_wrap = True
    for preset in shown:
        table.add_row(preset.name, learners[preset.name], preset.description)
    print_table(table)


def settings(
    json: Json = False,
    markdown: Annotated[bool, typer.Option("--markdown", help="Print a Markdown table.")] = False,
) -> None:
    """List every setting, with its default, its range and what it does."""
    rows = [
        {
            "key": key,
            "default": "derived" if known.is_derived else format_value(known.default),
            "allowed": known.allowed,
            "help": known.help,
        }
        for key, known in SETTINGS.items()
    ]
    if json:
        print_json(rows)
    elif markdown:
        say("| Setting | Default | Allowed | Meaning |\n|---|---|---|---|")
        for row in rows:
            meaning = row["help"].replace("|", "\\|")
            say(f"| `{row['key']}` | {row['default']} | {row['allowed']} | {meaning} |")
    else:
        for row in rows:
            say(f"{row['key']} = {row['default']}   ({row['allowed']})", "bold")
            say(f"    {row['help']}")
