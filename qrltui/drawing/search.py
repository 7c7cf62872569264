"""An architecture search: the front of an evolutionary one, or the others' structure weights."""

from typing import Any

import numpy as np
from rich.text import Text

from ..envs.canvas import centred, side_by_side, stacked
from ..store.searches import Search
from ..text import format_return
from .bars import bar, signed_bar
from .chart import Series, chart
from .look import FAINT, Look, fitted, wrapped

Candidate = dict[str, Any]
_NARROWEST_SLOT, _NARROWEST_CHART = 17, 34


def search_view(search: Search, row: int, width: int, height: int, look: Look) -> Text:
    draws = {"evolution": _evolution, "sampled": _slots, "weighted": _factors}
    head = wrapped(_headline(search, row), width)
    room = height - len(head.split())
    return stacked(head, draws[search.structure.kind](search, row, width, room, look))


def _headline(search: Search, row: int) -> Text:
    rounds, total = search.plan.config.search_rounds, search.plan.config.search_total
    stage = f"Searching, {search.step / total:.0%}"
    if search.structure.kind == "evolution":
        stage = f"Generation {max(search.step - 1, 0) * rounds // total + 1} of {rounds}"
    label = "Winner " if search.has_ended else f"{stage}. Ahead: "
    return Text.assemble((label, "dim"), (search.structure.describe(search.layout(row)), "bold"))


def _evolution(search: Search, row: int, width: int, height: int, look: Look) -> Text:
    candidates = search.candidates(row)
    if not candidates:
        return centred(Text("No candidate has ended an episode yet", "dim"), width, height)
    front: list[Candidate] = []
    for one in sorted(candidates, key=lambda one: (-one["fitness"], one["entanglers"])):
        if not front or one["entanglers"] < front[-1]["entanglers"]:
            front.append(one)
    newest = max(one["generation"] for one in candidates)
    others = [one for one in candidates if one not in front]
    groups = {
        ("earlier", FAINT): [one for one in others if one["generation"] < newest],
        ("newest", "cyan"): [one for one in others if one["generation"] == newest],
        ("front", "yellow"): front,
    }
    series = [
        Series(_column(own, "entanglers"), _column(own, "fitness"), label, colour=colour)
        for (label, colour), own in groups.items()
        if own
    ]
    lines = [Text("fitness CZ  genome on the front", "dim")]
    for one in front:
        figures = f"{format_return(one['fitness']):>7} {one['entanglers']:>2}  "
        lines.append(Text.assemble(figures, (one["circuit"], "yellow")))
    beside = max(line.cell_len for line in lines)

    def scatter(width: int, height: int) -> Text:
        return chart(series, width, height, look, x_label="fitness by CZ rings", scatter=True)

    if width - beside - 2 >= _NARROWEST_CHART:
        return side_by_side(scatter(width - beside - 2, height), stacked(*lines[:height]))
    lines = [fitted(line, width) for line in lines[: max(height - 7, 0)]]
    return stacked(scatter(width, height - len(lines)), *lines)


def _column(candidates: list[Candidate], key: str) -> np.ndarray:
    return np.array([one[key] for one in candidates], float)


def _slots(search: Search, row: int, width: int, height: int, look: Look) -> Text:
    """For each slot its likeliest operations, in as many bands of columns as the width needs."""
    chances, names = search.structure_weights(row), search.structure.space.slots
    across = min(max((width + 2) // (_NARROWEST_SLOT + 2), 1), len(names))
    wide, bands = (width + 2) // across - 2, -(-len(names) // across)
    side = max(map(len, names[0]))
    columns = []
    for slot, own in enumerate(chances):
        lines = [Text(f"slot {slot + 1}", "dim")]
        for option in np.argsort(-own, kind="stable")[: max(height // bands - 1, 1)]:
            style = "yellow" if option == search.layout(row)[slot] else "cyan"
            name = (f"{names[slot][option]:<{side}} ", "" if own[option] else FAINT)
            meter = bar(own[option], wide - side - 6, style)
            lines.append(
                Text.assemble(name, meter, f" {own[option]:4.0%}" if own[option] else "  out")
            )
        columns.append(stacked(*lines))
    return stacked(
        *(side_by_side(*columns[at : at + across]) for at in range(0, len(columns), across))
    )


def _factors(search: Search, row: int, width: int, height: int, look: Look) -> Text:
    """The candidates with the largest factors."""
    (factors,), space = search.structure_weights(row), search.structure.space
    side, reach = max(map(len, space.slots[0])), max(np.abs(factors).max(), 1e-9)
    lines = []
    for option in np.argsort(-np.abs(factors), kind="stable")[: max(height, 1)].tolist():
        sees = space.sees_input([option])
        style = "yellow" if [option] == search.layout(row) else "cyan" if sees else "blue"
        meter = signed_bar(factors[option] / reach, width - side - 14, style)
        name, mark = f"{space.slots[0][option]:<{side}} ", ("" if sees else " blind", "dim")
        lines.append(Text.assemble(name, meter, f" {factors[option]:+.3f}", mark))
    return stacked(*lines)
