"""Whether runs stand on equal terms: the same task, and as much training."""

import json
from collections.abc import Iterator, Sequence

from .curves import Curves

# Steps are rounded up to whole updates, and a log ends at its last whole episode.
_SAME_LENGTH = 0.9


def unequal_terms(runs: Sequence[Curves]) -> list[str]:
    """A sentence for each way in which they do not. Every seed must have an episode."""
    return [*_other_tasks(runs), *_other_lengths(runs)] if runs else []


def _other_tasks(runs: Sequence[Curves]) -> Iterator[str]:
    known = [curves for curves in runs if curves.env]
    if len(envs := sorted({curves.env for curves in known})) > 1:
        yield f"The runs are on different environments: {', '.join(envs)}."
        return
    for key in known[0].task if known else ():
        first, *others = known
        if other := next((one for one in others if one.task[key] != first.task[key]), None):
            ours, theirs = (json.dumps(one.task[key], ensure_ascii=False) for one in (first, other))
            yield (
                f"The tasks differ: env.{key} is {ours} in {first.name} "
                f"and {theirs} in {other.name}."
            )


def _other_lengths(runs: Sequence[Curves]) -> Iterator[str]:
    """Runs are equally long if their longest seeds agree in episodes or in steps."""
    unit, lengths = "episodes", [_episodes(curves) for curves in runs]
    if _agree(lengths):
        return
    if all(seed.steps is not None for curves in runs for seed in curves.seeds):
        unit, lengths = "steps", [_steps(curves) for curves in runs]
    if not _agree(lengths):
        (least, short), *_, (most, long) = sorted(
            zip(lengths, (curves.name for curves in runs), strict=True)
        )
        yield (
            f"Final returns come after unequal training: {least:,.0f} {unit} in {short}, "
            f"and {most:,.0f} in {long}."
        )


def _agree(lengths: list[float]) -> bool:
    return min(lengths) >= _SAME_LENGTH * max(lengths)


def _episodes(curves: Curves) -> float:
    return max(len(seed.returns) for seed in curves.seeds)


def _steps(curves: Curves) -> float:
    return max(float(seed.steps[-1]) for seed in curves.seeds if seed.steps is not None)
