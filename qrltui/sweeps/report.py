"""A ranking as text, JSON, CSV and LaTeX, and its heat map as a figure."""

import json
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from ..analysis import tables
from ..analysis.export import TABLE_SUFFIXES, write_file
from ..analysis.statistics import CONFIDENCE
from ..conditions import usage_phrase
from ..config import format_value
from ..plan import Plan
from ..text import counted
from .axes import Axis, short_keys, short_value
from .heat_map import heat_map
from .ranking import FINAL, WORST, Measure, Ranking, Row
from .sweep import Sweep


def compiled_calls(plans: dict[str, Plan]) -> int:
    """If all start together, and memory allows."""
    alone = {name for name, plan in plans.items() if plan.config.simulator.is_external}
    return len({name if name in alone else plan.shape for name, plan in plans.items()})


def describe_work(sweep: Sweep, plans: dict[str, Plan]) -> str:
    """`plans` come from `Sweep.to_train`."""
    record, variants = sweep.record, counted(len(sweep.variants), "variant")
    kind = f"A grid of {variants}"
    if record.samples is not None:
        kind = f"{variants}, drawn with search seed {record.search_seed}"
    if record.tuning.proposes:
        kind = (
            f"{counted(sweep.size, 'variant')} from Optuna, {sweep.unproposed:,} yet to be chosen"
        )
    calls = counted(compiled_calls(plans), "compiled call")
    work = f"{kind}; {len(plans):,} to train, in {calls}." if plans else f"{kind}; none to train."
    if record.tuning.prunes:
        rungs = ", ".join(f"{rung}%" for rung in record.tuning.rungs)
        work += f" ASHA judges them at {rungs} of training."
    if executions := sum(plan.executions() for plan in plans.values()):
        shots = sum(plan.executions() * plan.config.noise.shots for plan in plans.values())
        work += (
            f" In all at most {usage_phrase(executions, shots)}; a budget is each variant's own."
        )
        work += " Those yet to be chosen come on top." * bool(sweep.unproposed)
    if spent := [sweep.name_of(one) for one in sweep.variants if sweep.has_spent_budget(one)]:
        work += f" {counted(len(spent), 'variant')} ran out of budget, such as {spent[0]}: resume "
        work += "each with --budget."
    return work


def ranking_grid(ranking: Ranking, measures: Sequence[Measure] = ()) -> tables.Grid:
    """With all of the ranking's measures, unless some are given. FINAL always brings WORST."""
    keys, measures = short_keys([*ranking.sweep.record.vary]), measures or ranking.measures
    if FINAL in measures and WORST not in measures:
        measures = [*measures, WORST]
    rows = [
        [
            (str(row.rank or "-"), ""),
            (row.variant.label.partition("_")[0], ""),
            *(tables.estimate_cell(row.scores.get(one.key), one.format) for one in measures),
            (_state(row), ""),
            *((short_value(row.variant.values[key]), "") for key in keys),
        ]
        for row in ranking.rows
    ]
    headers = ("Rank", "No.", *(one.title for one in measures), "State", *keys.values())
    return tables.Grid(headers, rows)


def sentences(ranking: Ranking) -> list[str]:
    return list(dict.fromkeys([*ranking.method, *ranking.remarks]))


def as_text(ranking: Ranking) -> str:
    table = tables.text_table(ranking_grid(ranking), None)
    return "\n".join([table, "", *sentences(ranking)]) + "\n"


def as_data(ranking: Ranking) -> dict[str, Any]:
    """What the JSON holds."""
    sweep, record = ranking.sweep, ranking.sweep.record
    variants = []
    for row in ranking.rows:
        data: dict[str, Any] = {"rank": row.rank, "name": sweep.name_of(row.variant)}
        data |= {"state": row.state, "share_done": row.share_done, "values": row.variant.values}
        data["seeds"] = row.variant.settings["run.seeds"]
        for measure in ranking.measures:
            data |= tables.estimate_data(measure.key, row.scores.get(measure.key))
        variants.append(data | {"note": row.note})
    return {
        "name": sweep.name,
        "path": str(sweep.folder),
        "vary": record.vary,
        "samples": record.samples,
        "search_seed": record.search_seed,
        **record.tuning.given,
        "rank_by": ranking.by.key,
        "confidence": CONFIDENCE,
        "best": variants[0]["name"] if variants[0]["rank"] else None,
        "variants": variants,
        "notes": sentences(ranking),
    }


def as_csv(ranking: Ranking) -> str:
    rows = []
    for row in ranking.rows:
        name = tables.not_a_formula(ranking.sweep.name_of(row.variant))
        line: dict[str, Any] = {"rank": row.rank, "name": name, "state": row.state}
        for key, value in row.variant.values.items():
            is_text = isinstance(value, str)
            line[key] = tables.not_a_formula(value) if is_text else format_value(value)
        line["seeds"] = row.variant.settings["run.seeds"]
        for measure in ranking.measures:
            line |= tables.estimate_columns(measure.key, row.scores.get(measure.key))
        rows.append(line | {"note": tables.not_a_formula(row.note)})
    return tables.csv_text(rows)


_FORMATS = {
    "text": as_text,
    "json": lambda ranking: json.dumps(as_data(ranking), indent=2, allow_nan=False) + "\n",
    "csv": as_csv,
    "latex": lambda ranking: tables.latex_table(
        [ranking_grid(ranking)], sentences(ranking), ranking.sweep.name
    ),
}


def export(ranking: Ranking, axes: list[Axis], path: Path) -> None:
    """The table, or the heat map over `axes`. Replaces `path`: call `check_destination` first."""
    suffix = path.suffix.lower()
    if suffix in TABLE_SUFFIXES:
        write_file(path, _FORMATS[TABLE_SUFFIXES[suffix]](ranking).encode())
        return
    from .figure import render_heat_map

    caption = [one for one in sentences(ranking) if not one.startswith("Brackets")]
    figure = render_heat_map(heat_map(ranking, axes), ranking.sweep.name, caption, suffix[1:])
    write_file(path, figure)


def _state(row: Row) -> str:
    is_partial = row.state != "finished" and row.share_done > 0
    return f"{row.state} {row.share_done:.0%}" if is_partial else row.state
