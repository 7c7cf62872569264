"""Where a run's architecture search stands, and its winners as configs of their own."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from ..agents.circuits.circuit import Circuit
from ..agents.search.searches import objectives
from ..agents.search.structure import Structure
from ..config import Choices, choices_toml
from ..plan import Plan
from .archives import WHOLE, check_arrays
from .files import Arrays, load_arrays, replace_text, save_arrays
from .formats import DamagedError
from .run import Run


@dataclass(frozen=True)
class Search:
    """`record` is the search's own (see `agents.search.searches`), with its "winners" so far.

    `row` picks one of `seeds`.
    """

    plan: Plan
    step: int
    seeds: list[int]
    record: Arrays

    @classmethod
    def load(cls, run: Run) -> "Search":
        plan, record = run.plan, load_arrays(run.search_path)
        _check_record(run.search_path, record, plan)
        return cls(plan, int(record.pop("step")), record.pop("seeds").tolist(), record)

    def save(self, run: Run, before: "Search | None") -> None:
        """Winners that are the same as `before` are not written again."""
        for row, seed in enumerate(self.seeds):
            if before is None or before.layout(row) != self.layout(row):
                run.winner_path(seed).parent.mkdir(exist_ok=True)
                replace_text(run.winner_path(seed), choices_toml(self.winner_choices(row)))
        save_arrays(run.search_path, self.record | {"step": self.step, "seeds": self.seeds})

    @property
    def structure(self) -> Structure:
        assert self.plan.blueprint.structure
        return self.plan.blueprint.structure

    @property
    def has_ended(self) -> bool:
        return self.step >= self.plan.config.search_total

    def layout(self, row: int) -> list[int]:
        return list(self.record["winners"][row].tolist())

    def circuit(self, row: int) -> Circuit:
        return self.structure.space.compact(self.layout(row))

    def candidates(self, row: int) -> list[dict[str, Any]]:
        """Those that an evolutionary search has scored, in the order that it bred them."""
        layouts, scores = self.record["layouts"][row], objectives(self.record)[row]
        return [
            {
                "generation": generation,
                "circuit": self.structure.describe(layouts[generation, member].tolist()),
                "fitness": float(-scores[generation, member, 0]),
                "entanglers": int(scores[generation, member, 1]),
            }
            for generation, member in np.argwhere(self.record["episodes"][row] > 0).tolist()
        ]

    def structure_weights(self, row: int) -> np.ndarray:
        """(slots, options): the chances of a sampled search, or the factors of a weighted sum."""
        preferences = self.record["preferences"][row]
        if self.structure.kind == "weighted":
            return np.asarray(preferences)
        odds = np.exp(preferences - preferences.max(axis=1, keepdims=True))
        return np.asarray(odds / odds.sum(axis=1, keepdims=True))

    def winner_choices(self, row: int) -> Choices:
        """The run's settings with the winner as an ordinary circuit, and no search."""
        config, layout = self.plan.config, self.layout(row)
        gates = f"# {self.structure.describe(layout)}\n{self.structure.space.gate_text(layout)}"
        kept = {k: value for k, value in config.as_choices().items() if not k.startswith("search.")}
        steps = max(config.run.steps - config.search_total, config.run.steps // 2, 1)
        return kept | {"circuit.gates": gates, "run.steps": steps}

    def summary(self, run: Run) -> dict[str, Any]:
        def of_seed(row: int, seed: int) -> dict[str, Any]:
            own = {"seed": seed, "winner": self.structure.describe(self.layout(row))}
            own["config"] = str(run.winner_path(seed))
            if self.structure.kind == "evolution":
                return own | {"candidates": self.candidates(row)}
            slots = zip(
                self.structure.space.slots, self.structure_weights(row).tolist(), strict=True
            )
            return own | {"structure_weights": [dict(zip(*slot, strict=True)) for slot in slots]}

        seeds = [of_seed(row, seed) for row, seed in enumerate(self.seeds)]
        return {"type": self.structure.kind, "has_ended": self.has_ended, "seeds": seeds}


def _check_record(path: Path, record: Arrays, plan: Plan) -> None:
    if not (structure := plan.blueprint.structure):
        raise DamagedError(path, "the run has no search")
    seeds, chosen, slots = plan.config.run.seeds, plan.config.search, structure.slots
    check_arrays(path, record, {"step": (), "seeds": (seeds,), "winners": (seeds, slots)}, WHOLE)
    layouts = [record["winners"]]
    if structure.kind == "evolution":
        each = seeds, chosen.generations, chosen.population
        check_arrays(path, record, {"layouts": (*each, slots)}, WHOLE)
        layouts.append(record["layouts"])
        numbers = dict.fromkeys(("returns", "episodes"), each)
    else:
        numbers = {"preferences": (seeds, slots, structure.options)}
    check_arrays(path, record, numbers)
    is_finite = all(np.isfinite(record[name]).all() for name in numbers)
    if not (is_finite and all(np.isin(own, np.arange(structure.options)).all() for own in layouts)):
        raise DamagedError(path, "its values are out of range")
