"""Trying an environment that steps on the host, for what its spaces do not tell."""

from collections.abc import Iterator
from contextlib import suppress
from itertools import islice
from typing import Any, NamedTuple

import gymnasium
import numpy as np

from .errors import InputError
from .minigrid import FlatView
from .observations import Flattener, Part

_STEPS, _REPEATED_STEPS = 256, 16
# Noise that is added to values in [0, 1] may take them a little outside.
_SLACK = 0.5


class _Moment(NamedTuple):
    seen: np.ndarray
    reward: float
    info: dict[str, Any]
    cut_after: int = 0
    """The episode's length, if it was cut off here."""


def try_out(env: gymnasium.Env[Any, Any], twin: gymnasium.Env[Any, Any], limit: int) -> list[str]:
    """Refuses observations that belie their space, and returns what else its user must know.

    `twin` is another of the same, and `limit` the time limit that is asked for.
    """
    flatten = Flattener(env.observation_space)
    low, high = np.full((2, sum(part.size for part in flatten.parts)), [[np.inf], [-np.inf]])
    opening: list[_Moment] = []
    repeated: list[_Moment] = []
    has_mask = any(part.name.endswith("action_mask") for part in flatten.parts)
    shortest = limit
    # Training meets a user's error too, and keeps its traceback in the run's log.
    with suppress(Exception):
        for moment in islice(_random_play(env, flatten), _STEPS):
            low, high = np.fmin(low, moment.seen), np.fmax(high, moment.seen)
            has_mask |= "action_mask" in moment.info
            shortest = min(shortest, moment.cut_after or limit)
            if len(opening) < _REPEATED_STEPS:
                opening.append(moment)
        repeated = list(islice(_random_play(twin, flatten), _REPEATED_STEPS))
    for part, leaf in zip(flatten.parts, flatten.leaves, strict=True):
        least, most = low[part.span].min(), high[part.span].max()
        _check_range(part, leaf.picture.high if leaf.picture else 1, least, most)
    notes = [f"The agent does not see the text in {name!r}." for name in flatten.texts]
    if isinstance(env, FlatView) and env.has_many_missions():
        notes.append("The level's mission varies, and the agent does not see it.")
    if has_mask:
        notes.append("The action mask is not enforced: the agent may take any action.")
    if shortest < limit:
        notes.append(
            f"The environment itself cut an episode off after {shortest:,} steps, before "
            f"env.max_steps ({limit:,})."
        )
    if not all(map(_are_alike, opening, repeated)):
        notes.append(
            "The environment plays differently from one seed, so this run cannot be repeated. "
            "Let it draw only from self.np_random, after super().reset(seed=seed)."
        )
    return notes


def _random_play(env: gymnasium.Env[Any, Any], flatten: Flattener) -> Iterator[_Moment]:
    env.action_space.seed(0)
    seed: int | None = 0
    while True:
        seen, info = env.reset(seed=seed)
        yield _Moment(flatten(seen), 0.0, info)
        seed, length, is_over = None, 0, False
        while not is_over:
            seen, reward, terminated, truncated, info = env.step(env.action_space.sample())
            length, is_over = length + 1, terminated or truncated
            cut_after = length if truncated and not terminated else 0
            yield _Moment(flatten(seen), float(reward), info, cut_after)


def _are_alike(one: _Moment, other: _Moment) -> bool:
    first, second = (np.append(moment.seen, moment.reward) for moment in (one, other))
    return np.allclose(first, second, equal_nan=True)


def _check_range(part: Part, brightest: float, least: float, most: float) -> None:
    """`least` and `most` are as the networks get them; `brightest` is a picture's upper bound."""
    if part.is_unit and (least < -_SLACK or most > 1 + _SLACK):
        problem = "leave the bounds of its space by far"
    elif brightest == 255 and 0 < most <= 1 / 255:
        problem = "never exceed 1, though its space goes up to 255"
    else:
        return
    reason = f"the values of {part.name!r} {problem}. Give the Box its true bounds."
    raise InputError(reason, "env.id")
