"""Which runs make up a trial: those that can share a compiled call, as far as that pays."""

import math
from collections.abc import Mapping

from ..duration import core_seconds
from ..machine import cores
from ..plan import Plan

# Less training than this is not worth loading the engine and compiling on a further core.
_SHORTEST_TRIAL = 60.0


def pack(
    plans: Mapping[str, Plan],
    steps: Mapping[str, int],
    slots: int,
    room: float,
    most: int | None = None,
) -> list[list[str]]:
    """The run names of each trial, the longest first.

    `steps` says how far each run is. The cluster holds `slots` trials of `room` bytes at a time.
    """
    calls: dict[object, list[str]] = {}
    for name, plan in plans.items():
        is_alone = plan.config.simulator.is_external
        calls.setdefault(name if is_alone else (plan.shape, steps[name]), []).append(name)
    each = {names[0]: _training_seconds(plans[names[0]]) for names in calls.values()}
    total = sum(each[first] * (1 + len(others)) for first, *others in calls.values())
    trials = []
    for names in calls.values():
        plan, seconds = plans[names[0]], each[names[0]] * len(names)
        worthwhile = max(cores(), int(seconds / _SHORTEST_TRIAL))
        ways = max(min(round(slots * seconds / total), worthwhile), 1)
        size = min(most or math.ceil(len(names) / ways), len(names))
        while size > 1 and plan.footprint(seeds=size * plan.config.run.seeds).total_bytes > room:
            size = math.ceil(size / 2)
        for first in range(0, len(names), size):
            members = names[first : first + size]
            trials.append((each[names[0]] * len(members), members))
    return [members for _, members in sorted(trials, key=lambda trial: -trial[0])]


def _training_seconds(plan: Plan) -> float:
    """Without the start, which the runs of a call share."""
    config = plan.config
    no_seeds = config.model_copy(update={"run": config.run.model_copy(update={"seeds": 0})})
    return max(core_seconds(plan) - core_seconds(Plan(no_seeds, plan.blueprint)), 1e-6)
