"""From settings to a task, by looking into the environment that they make."""

import math
from functools import lru_cache
from typing import Any

import gymnasium

from .actions import action_bounds, action_names
from .catalogue import (
    BUILDER,
    CARTPOLES,
    ENVIRONMENTS,
    MAZES,
    TEAMS,
    entry,
)
from .errors import InputError
from .making import admit, as_table, make_as_given, plain_id
from .maze import MazeEnv
from .minigrid import (
    FlatView,
    check_needs_no_mission,
)
from .observations import Flattener, Part
from .settings import EnvSettings
from .table import TableEnv
from .target import stored_target
from .task import Task
from .team import TeamEnv
from .team_making import check_common_cause
from .trial import try_out
from .trust import module_code

# For each setting that only some environments have, those environments.
_OWN_SETTINGS = {
    name: owners
    for name in EnvSettings.model_fields
    if (owners := [env_id for env_id, one in ENVIRONMENTS.items() if name in one.settings])
}


def resolve_env(settings: EnvSettings, stored: Task | None = None) -> tuple[EnvSettings, Task]:
    """`settings` with all that was unset filled in, and the task that they describe.

    For a run that goes on, `stored` is its task. That decides how observations are read, and the
    environment is not put on trial again.
    """
    settings = settings.model_copy(update={"id": plain_id(settings.id)})
    module, has_module, _ = settings.id.partition(":")
    if has_module and module.endswith(".py"):
        reason = f"name the module, not its file: {settings.id.replace('.py:', ':')}."
        raise InputError(reason, "env.id")
    if (code := module_code(settings.id, "")) and code.within and not settings.module_folder:
        settings = settings.model_copy(update={"module_folder": code.within})
    _check_own_settings(settings)
    # The answer below may be a remembered one, and a worker must not be the first to refuse.
    admit(settings)
    if settings.id == BUILDER:
        settings = settings.model_copy(update={"target": stored_target(settings.target)})
    # A layout's file may change between calls, so only self-contained settings are remembered.
    inspect = _inspect if not settings.layout else _inspect.__wrapped__
    return inspect(settings.model_dump_json(exclude_unset=True), stored)


def _check_own_settings(settings: EnvSettings) -> None:
    for name, owners in _OWN_SETTINGS.items():
        is_changed = getattr(settings, name) != EnvSettings.model_fields[name].default
        if is_changed and settings.id not in owners:
            reason = f"'{settings.id}' has no such setting; it is for {' and '.join(owners)}."
            raise InputError(f"{reason} Remove it.", f"env.{name}")
        # Steppers and scenes go by the setting. A maze's are built from its environment.
        if name in settings.kwargs and settings.id in owners and settings.id not in MAZES:
            raise InputError(
                f"this has a setting of its own. Use env.{name}.", f"env.kwargs.{name}"
            )


@lru_cache(maxsize=32)
def _inspect(settings_json: str, stored: Task | None) -> tuple[EnvSettings, Task]:
    settings = EnvSettings.model_validate_json(settings_json)
    with make_as_given(settings, {}) as env:
        task = _describe(env, settings, stored.parts if stored else ())
        filled: dict[str, Any] = {"max_steps": task.max_steps}
        if settings.id in MAZES and isinstance(env.unwrapped, MazeEnv):
            filled["layout"] = str(env.unwrapped.layout)
        elif settings.id in TEAMS:
            filled["agents"] = task.actors
        elif isinstance(env, TeamEnv):
            check_common_cause(env, settings.id)
        if task.stepping == "host" and not stored:
            task = task.model_copy(update={"notes": _tried(env, settings, task)})
    if len(settings.divide_by) not in (0, 1, task.observation_size):
        reason = (
            f"it has {len(settings.divide_by)} numbers, and an observation of '{settings.id}' has "
            f"{task.observation_size}. Give one number, or one for each value."
        )
        raise InputError(reason, "env.divide_by")
    return settings.model_copy(update=filled), task


def _tried(env: gymnasium.Env[Any, Any], settings: EnvSettings, task: Task) -> tuple[str, ...]:
    """Refuses what would be trained wrongly, and returns the task's notes."""
    check_needs_no_mission(settings.id)
    Flattener(env.observation_space).check_whole()
    asked = settings.max_steps or math.inf
    if "max_steps" in settings.model_fields_set and 0 < (inner := _shortest_limit(env)) < asked:
        reason = (
            f"a TimeLimit within '{settings.id}' ends its episodes after {inner} steps. Use no "
            "more, or remove that wrapper."
        )
        raise InputError(reason, "env.max_steps")
    with make_as_given(settings, {}) as twin:
        notes = try_out(env, twin, task.max_steps)
    return tuple(notes)


def _describe(
    env: gymnasium.Env[Any, Any], settings: EnvSettings, stored: tuple[Part, ...]
) -> Task:
    team = env if isinstance(env, TeamEnv) else None
    is_choice_of_each = team and isinstance(env.action_space, gymnasium.spaces.MultiDiscrete)
    bounds = () if is_choice_of_each else action_bounds(env.action_space, settings.id)
    max_steps = _time_limit(env)
    known = entry(settings.id)
    facts: dict[str, Any] = {"stepping": "host"}
    if known.stepper and not settings.kwargs:
        best: float | None = (max_steps or None) if settings.id in CARTPOLES else None
        facts = {"stepping": "physics", "best_return": best}
        if best_within := getattr(env.unwrapped, "best_return", None):
            facts["best_return"] = best_within(max_steps)
        facts["hidden_size"] = getattr(env.unwrapped, "hidden_size", 0)
    elif finite := as_table(env, settings):
        states, best_return = len(finite.table.reward), finite.best_return(max_steps)
        facts = {"stepping": "table", "num_states": states, "best_return": best_return}
    names = (team or known).action_names or action_names(env)
    parts = Flattener(env.observation_space, stored).parts
    if settings.standardize:
        unbounded = {"is_unit": False}
        parts = tuple(p.model_copy(update=unbounded) if p.kind == "numbers" else p for p in parts)
    return Task(
        parts=parts,
        action_names=names,
        agents=tuple(map(str, team.agents)) if team else (),
        action_bounds=bounds,
        max_steps=max_steps,
        **facts,
    )


def _time_limit(env: gymnasium.Env[Any, Any]) -> int:
    if isinstance(env, FlatView | TeamEnv):
        return env.max_steps
    limit = _shortest_limit(env)
    return env.unwrapped.time_limit(limit) if isinstance(env.unwrapped, TableEnv) else limit


def _shortest_limit(env: gymnasium.Env[Any, Any]) -> int:
    """Of all its TimeLimit wrappers: an entry point may have made an environment that has one."""
    limits = []
    while isinstance(env, gymnasium.Wrapper):
        if isinstance(env, gymnasium.wrappers.TimeLimit):
            limits.append(env._max_episode_steps)
        env = env.env
    return min(limits, default=0)
