"""Finding and making a team, and refusing games that a team with one reward cannot play."""

from collections.abc import Callable
from functools import partial
from importlib import import_module
from typing import Any

import gymnasium
import numpy as np
from gymnasium import spaces

from .actions import action_bounds
from .catalogue import TEAMS, entry, load
from .errors import InputError
from .team import TeamEnv

_TRIAL_STEPS = 500


def team_maker(env_id: str) -> Callable[..., Any] | None:
    """What makes the PettingZoo environment: one of ours, or the function of module:function."""
    if env_id in TEAMS:
        return partial(load("parallel:RulesEnv"), load(entry(env_id).stepper))
    module, has_module, name = env_id.partition(":")
    found = getattr(import_module(module), name, None) if has_module else None
    is_gymnasiums = any(spec.name == name for spec in gymnasium.registry.values())
    return found if callable(found) and not is_gymnasiums else None


def make_team(env_id: str, max_episode_steps: int | None = None, **keywords: Any) -> TeamEnv:
    """As in gymnasium.make, a limit of None is the environment's own, and −1 asks for none."""
    limit = max(max_episode_steps or 0, 0)
    if env_id in TEAMS and max_episode_steps:
        keywords = {"max_cycles": limit} | keywords
    maker = team_maker(env_id)
    assert maker
    parallel = _as_parallel(maker(**keywords), env_id)
    _check_agents(parallel, env_id)
    # PettingZoo has no rule for time limits, but its own environments call theirs max_cycles.
    own = int(getattr(parallel.unwrapped, "max_cycles", None) or 0)
    if 0 < own < limit:
        reason = (
            f"'{env_id}' ends its episodes after {own} steps. Use no more, or raise its own "
            "limit, usually env.kwargs.max_cycles."
        )
        raise InputError(reason, "env.max_steps")
    return TeamEnv(parallel, limit or own)


def _as_parallel(made: Any, env_id: str) -> Any:
    from pettingzoo import AECEnv, ParallelEnv
    from pettingzoo.utils.conversions import aec_to_parallel

    if isinstance(made, ParallelEnv):
        return made
    if not isinstance(made, AECEnv):
        raise _refusal(
            f"'{env_id}' gave a {type(made).__name__}, which is no PettingZoo environment. "
            "Register a Gymnasium environment, and name it as module:Id."
        )
    if not made.metadata.get("is_parallelizable"):
        raise _refusal(
            f"the agents of '{env_id}' take turns, and a team's act at once. Use a parallel "
            "environment, or one whose metadata says is_parallelizable."
        )
    return aec_to_parallel(made)


def _check_agents(parallel: Any, env_id: str) -> None:
    agents = getattr(parallel, "possible_agents", None)
    if not agents:
        raise _refusal(f"'{env_id}' names no agents. List them all in its possible_agents.")
    for agent in agents:
        action_bounds(parallel.action_space(agent), f"{agent}' in '{env_id}")
        if not (view := parallel.observation_space(agent)).is_np_flattenable:
            raise _refusal(f"'{agent}' in '{env_id}' observes {view}. Use a space of fixed size.")
        for kind, space_of, form in (
            ("observations", parallel.observation_space, spaces.flatdim),
            ("actions", parallel.action_space, lambda space: (space.shape, spaces.flatdim(space))),
        ):
            if form(space_of(agent)) != form(space_of(agents[0])):
                raise _refusal(
                    f"in '{env_id}' the {kind} of '{agents[0]}' are {space_of(agents[0])}, and "
                    f"those of '{agent}' are {space_of(agent)}. Pad them to one kind and size."
                )


def check_common_cause(team: TeamEnv, env_id: str) -> None:
    """Refuse a game if random play earns rewards, and those of every step add up to nothing."""
    team.action_space.seed(0)
    was_paid = False
    try:
        team.reset(seed=0)
        for _ in range(_TRIAL_STEPS):
            _, mean, terminated, truncated, info = team.step(team.action_space.sample())
            largest = np.abs(info["rewards"]).max()
            if abs(mean) > 1e-6 * largest:
                return
            was_paid |= largest > 0
            if terminated or truncated:
                team.reset()
    except Exception as error:  # Anything can go wrong in a user's own module.
        raise _refusal(f"cannot play '{env_id}': {type(error).__name__}: {error}") from error
    if was_paid:
        raise _refusal(
            f"the rewards of '{env_id}' cancel out: what one agent wins, others lose. A team "
            "learns from one shared reward, their mean. Use a cooperative game."
        )


def _refusal(reason: str) -> InputError:
    return InputError(reason, "env.id")
