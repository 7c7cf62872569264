"""A sweep's further variants, from Ray Tune's Optuna searcher."""

import math
import warnings
from itertools import chain
from typing import Any

import optuna
from optuna.distributions import CategoricalDistribution, FloatDistribution, IntDistribution
from ray.tune.search.optuna import OptunaSearch

from ..config import Choices
from ..envs.errors import InputError
from ..plan import Plan
from ..sweeps.axes import Axis, Range
from ..sweeps.sweep import Sweep
from .scores import METRIC, final_return_at

_MOST_RANDOM_RESULTS, _TRIES = 10, 20


class Proposer:
    """It learns from the runs alone, so it goes on after a stop without a saved state."""

    def __init__(self, sweep: Sweep, machine: Choices) -> None:
        self.sweep, self._machine = sweep, machine
        self._axes = {f"axis{number}": axis for number, axis in enumerate(sweep.axes)}
        self._outcomes: dict[str, dict[str, Any]] = {}
        optuna.logging.set_verbosity(optuna.logging.WARNING)

    def propose(self, count: int) -> dict[str, Plan]:
        """Add up to `count` variants to the sweep's record, and return their plans by run name."""
        if (count := min(count, self.sweep.unproposed)) <= 0:
            return {}
        searcher, plans = self._searcher(), {}
        for number in range(count):
            suggested = (self._point(searcher.suggest(f"{number}-{n}")) for n in range(_TRIES))
            taken = [variant.values for variant in self.sweep.variants]
            # The random draws were all checked with the sweep, and one of them must be left.
            for point in chain(suggested, self.sweep.search.points()):
                if point not in taken and (plan := self._plan(point)):
                    self.sweep = self.sweep.with_variant(point, plan)
                    plans[self.sweep.name_of(self.sweep.variants[-1])] = plan
                    break
            else:
                raise InputError("no further variant can be planned. Start a new sweep.")
        return plans

    def _searcher(self) -> OptunaSearch:
        record = self.sweep.record
        assert record.samples
        with warnings.catch_warnings(action="ignore"):
            sampler = optuna.samplers.TPESampler(
                n_startup_trials=min(max(record.samples // 4, 2), _MOST_RANDOM_RESULTS),
                seed=(record.search_seed * 2048 + len(record.variants)) % 2**32,
                # Keeps the variants of one round apart.
                constant_liar=True,
            )
        space = {name: _distribution(axis) for name, axis in self._axes.items()}
        searcher = OptunaSearch(space, METRIC, "max", sampler=sampler)
        self._read_outcomes()
        for variant in self.sweep.variants:
            if outcome := self._outcomes.get(variant.label):
                given = {
                    n: _coded(axis, variant.values[axis.key]) for n, axis in self._axes.items()
                }
                searcher.add_evaluated_point(given, **outcome)
        return searcher

    def _read_outcomes(self) -> None:
        """Optuna puts the pruned behind the finished, and those without a score last."""
        for variant in self.sweep.variants:
            state = "" if variant.label in self._outcomes else self.sweep.state_of(variant)
            if state in ("finished", "pruned", "failed") and (run := self.sweep.run_of(variant)):
                score = None if state == "failed" else final_return_at(run)
                self._outcomes[variant.label] = {
                    "value": score,
                    "pruned": state != "finished" or score is None,
                    "intermediate_values": None if score is None else [score],
                }

    def _point(self, suggestion: Any) -> Choices:
        return {axis.key: _decoded(axis, suggestion[name]) for name, axis in self._axes.items()}

    def _plan(self, point: Choices) -> Plan | None:
        """None for values that do not go together."""
        try:
            return self.sweep.plan_for(point, self._machine)
        except InputError:
            return None


def _distribution(axis: Axis) -> optuna.distributions.BaseDistribution:
    if not isinstance(span := axis.values, Range):
        return CategoricalDistribution(range(len(span)))
    if span.is_whole:
        return IntDistribution(int(span.low), int(span.high), log=span.is_log)
    return FloatDistribution(span.low, span.high, log=span.is_log)


def _coded(axis: Axis, value: Any) -> Any:
    return value if isinstance(axis.values, Range) else axis.values.index(value)


def _decoded(axis: Axis, code: Any) -> Any:
    if not isinstance(span := axis.values, Range):
        return span[code]
    scale = math.log if span.is_log else float
    # Through `at`, for values as short as those of a random draw.
    return span.at((scale(code) - scale(span.low)) / (scale(span.high) - scale(span.low)))
