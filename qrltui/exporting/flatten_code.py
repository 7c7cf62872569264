"""The source of `flatten`, which turns an environment's observation into the agent's vector."""

from typing import Any

import numpy as np
from gymnasium import spaces

from ..envs.errors import InputError
from ..envs.minigrid import LARGEST_CODE, is_minigrid
from ..envs.observations import Flattener, Leaf, Part
from .code import bracketed, function, indented, literal
from .source import Source

_DOCSTRING = "An observation as one row of numbers."


def flatten_code(source: Source) -> str:
    """It takes an observation, and for a team also the agent that made it."""
    env = source.env
    flattener = Flattener(env.observation_space, source.task.parts)
    now, then = flattener.parts, source.task.parts
    if [(part.name, part.shape) for part in now] != [(part.name, part.shape) for part in then]:
        reason = f"the observations of '{source.plan.config.env.id}' have changed since training."
        raise InputError(f"{reason} Restore the environment.")
    if source.task.agents:
        return function("flatten(observation, agent)", _DOCSTRING, _team_lines(env))
    lines = []
    if is_minigrid(source.plan.config.env.id):
        lines = [
            "if isinstance(observation, dict):  # As MiniGrid itself gives it.",
            f'    observation = np.divide(observation["image"], {LARGEST_CODE})',
        ]
    leaves = zip(flattener.leaves, now, strict=True)
    terms = [term for leaf, part in leaves for term in _part_terms(leaf, part)]
    return function("flatten(observation)", _DOCSTRING, lines + _returning(terms))


def _team_lines(env: Any) -> list[str]:
    alike: dict[tuple[str, ...], list[str]] = {}
    for agent in env.agents:
        terms = _terms(env.parallel.observation_space(agent), "observation")
        if not terms:
            raise InputError(f"a script cannot read what '{agent}' observes. Use simpler spaces.")
        alike.setdefault(tuple(_returning(terms)), []).append(literal(agent))
    *special, (usual, _) = alike.items()
    lines = []
    for body, agents in special:
        lines += [f"if agent in [{', '.join(agents)}]:", *indented(body)]
    return [*lines, *usual]


def _returning(terms: list[str]) -> list[str]:
    if len(terms) == 1:
        return [f"return {terms[0]}"]
    return bracketed("return np.concatenate([", terms, "])")


def _part_terms(leaf: Leaf, part: Part) -> list[str]:
    value = "observation" + "".join(f"[{literal(key)}]" for key in leaf.path)
    if not (picture := leaf.picture):
        return _terms(leaf.space, value)
    if list(picture.axes) != sorted(picture.axes):
        value = f"np.transpose({value}, {picture.axes})"
    term = f"numbers({value}, {part.size})"
    if picture.low:
        term = f"({term} - {picture.low!r})"
    width = picture.high - picture.low
    return [term if width == 1 else f"{term} / {width:.17g}"]


def _terms(space: Any, value: str) -> list[str]:
    """As `gymnasium.spaces.flatten`; nothing for a space that holds more than numbers."""
    match space:
        case spaces.Box() | spaces.MultiBinary():
            return [f"numbers({value}, {spaces.flatdim(space)})"]
        case spaces.Discrete():
            return [f"one_hot({value}, {space.start}, {space.n})"]
        case spaces.MultiDiscrete():
            each = enumerate(zip(np.ravel(space.start), np.ravel(space.nvec), strict=True))
            return [f"one_hot(np.ravel({value})[{at}], {first}, {n})" for at, (first, n) in each]
        case spaces.Tuple() | spaces.Dict():
            items = space.items() if isinstance(space, spaces.Dict) else enumerate(space)
            inner = [_terms(one, f"{value}[{literal(key)}]") for key, one in items]
            return [term for terms in inner for term in terms] if all(inner) else []
    return []
