"""Action spaces as an agent sees them: a choice among several, or a vector within bounds."""

from typing import Any

import gymnasium
import numpy as np
from gymnasium import spaces

from .errors import InputError
from .pictures import UNBOUNDED

Bounds = tuple[tuple[float, float], ...]


def action_bounds(space: spaces.Space[Any], env_id: str) -> Bounds:
    """(low, high) of each value of a Box, flattened; none for Discrete. Others are refused."""
    if isinstance(space, spaces.Discrete) and space.n >= 2:
        return ()
    problem = f"the actions of '{env_id}' are {space}."
    if not (isinstance(space, spaces.Box) and space.low.dtype.kind == "f" and space.low.size):
        remedy = "Use one with a Discrete space of two or more actions, or a Box of floats."
        raise InputError(f"{problem} {remedy}", "env.id")
    bounds = np.stack([space.low.ravel(), space.high.ravel()], axis=1).astype(float)
    if (abs(bounds) > UNBOUNDED).any():
        raise InputError(f"{problem} Give the Box finite bounds.", "env.id")
    return tuple((low, high) for low, high in bounds.tolist())


def action_names(env: gymnasium.Env[Any, Any]) -> tuple[str, ...]:
    own = env.get_wrapper_attr("action_names") if env.has_wrapper_attr("action_names") else None
    return names_of_actions(env.action_space, own)


def names_of_actions(space: Any, own: Any) -> tuple[str, ...]:
    """One for each choice or dimension: an environment's `own` names if they fit."""
    if isinstance(space, spaces.Discrete):
        numbered = [str(space.start + action) for action in range(space.n)]
    else:
        numbered = [f"a{dimension}" for dimension in range(space.low.size)]
    fits = isinstance(own, list | tuple) and len(own) == len(numbered)
    return tuple(map(str, own if own and fits else numbered))
