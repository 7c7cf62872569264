"""Making an environment from its settings, and what an agent must know about it."""

import math
import re
import sys
import warnings
from collections.abc import Mapping
from functools import lru_cache
from importlib.util import find_spec
from typing import Any, Literal

import gymnasium
import numpy as np
from pydantic import BaseModel, ConfigDict, model_serializer

from .actions import Bounds, action_bounds, action_names
from .catalogue import BUILDER, CARTPOLE_VIEWS, CUED_MAZE, ENVIRONMENTS, MAZE, TEAMS, entry
from .errors import InputError, did_you_mean
from .layout import is_grid
from .maze import MazeEnv
from .minigrid import (
    EmptyRoom,
    FlatView,
    check_needs_no_mission,
    is_empty_room,
    is_minigrid,
    register_minigrid,
)
from .observations import Flattener, Part
from .settings import EnvSettings
from .table import TableEnv
from .target import names_a_file, stored_target
from .team import TeamEnv
from .team_making import check_common_cause, make_team, team_maker
from .trial import try_out
from .trust import Code, keyword_code, module_code, require

CARTPOLES = tuple(CARTPOLE_VIEWS)
MAZES = (MAZE, CUED_MAZE)
# For each setting that only some environments have, those environments.
_OWN_SETTINGS = {
    name: owners
    for name in EnvSettings.model_fields
    if (owners := [env_id for env_id, one in ENVIRONMENTS.items() if name in one.settings])
}


class Task(BaseModel):
    model_config = ConfigDict(frozen=True)

    parts: tuple[Part, ...]
    action_names: tuple[str, ...]
    """One for each choice, or for each dimension of a continuous action."""
    stepping: Literal["physics", "table", "host"]
    max_steps: int
    num_states: int = 0
    best_return: float | None = None
    action_bounds: Bounds = ()
    """(low, high) for each dimension of a continuous action."""
    hidden_size: int = 0
    """Numbers in a compiled state that is much larger than the observation."""
    agents: tuple[str, ...] = ()
    """A team's members. Observation, action names and bounds hold one's after another's."""
    notes: tuple[str, ...] = ()
    """What a trial of the environment showed that its user must know."""

    @model_serializer(mode="wrap")
    def _without_empty_notes(self, serialize: Any) -> dict[str, Any]:
        return {key: value for key, value in serialize(self).items() if key != "notes" or value}

    @property
    def actors(self) -> int:
        return max(len(self.agents), 1)

    @property
    def own_action_names(self) -> tuple[str, ...]:
        """Those of one actor, without a team member's name before each."""
        first = self.action_names[: self.num_actions // self.actors]
        return (
            tuple(name.removeprefix(f"{self.agents[0]} ") for name in first)
            if self.agents
            else first
        )

    @property
    def is_continuous(self) -> bool:
        return bool(self.action_bounds)

    @property
    def num_actions(self) -> int:
        return len(self.action_names)

    @property
    def observation_size(self) -> int:
        return sum(part.size for part in self.parts)

    @property
    def has_image(self) -> bool:
        return any(part.kind == "image" for part in self.parts)


def plain_id(env_id: str) -> str:
    """`env_id` with its version, and without the module prefix that ours and MiniGrid's spare."""
    name = env_id.strip().removeprefix(f"{__package__}:")
    if is_minigrid(bare := name.removeprefix("minigrid:")):
        name = bare
        if not re.search(r"-v\d+$", name):
            register_minigrid()
    specs = [spec for spec in gymnasium.registry.values() if spec.id == f"{name}-v{spec.version}"]
    return max(specs, key=lambda spec: spec.version or 0).id if specs else name


def env_code(env_id: str, module_folder: str, keywords: Mapping[str, Any]) -> set[Code]:
    """What must be trusted before this environment is made."""
    # A maze's layout is only ever parsed.
    open_ended = {k: one for k, one in keywords.items() if k != "layout" or env_id not in MAZES}
    module = module_code(env_id, module_folder)
    return keyword_code(open_ended) | ({module} if module else set())


def make_env(settings: EnvSettings, **options: Any) -> gymnasium.Env[Any, Any]:
    """The Gymnasium environment, with its own time limit if `max_steps` is unset.

    A PettingZoo environment comes as a `TeamEnv`.
    """
    return _make(self_contained(settings), options)


def self_contained(settings: EnvSettings) -> EnvSettings:
    """Refuses a file. `resolve_env` copies any into the settings, so a run need not name one."""
    keywords = dict(settings.kwargs)
    if settings.id in MAZES and settings.layout:
        keywords.pop("layout", None)
    layout = settings.layout or keywords.get("layout", "")
    if settings.id in MAZES and not is_grid(str(layout)):
        raise InputError("a run holds its maze itself. Write the rows, not a file.", "env.layout")
    target = str(keywords.get("target", settings.target))
    if settings.id == BUILDER and target and names_a_file(target):
        raise InputError("a run holds its target itself. Write it, not a file.", "env.target")
    return settings.model_copy(update={"kwargs": keywords})


def _admit(settings: EnvSettings) -> None:
    """Refuses code that is not trusted, and only then puts its folder on the path."""
    module = module_code(settings.id, settings.module_folder)
    package = re.split("[.:]", settings.id)[0]
    if module and not (module.within or package in sys.modules or (package and find_spec(package))):
        reason = f"No module named '{package}'. Install it, or run in the folder that holds it."
        raise InputError(f"cannot make '{settings.id}': {reason}", "env.id")
    require(env_code(settings.id, settings.module_folder, settings.kwargs))
    if module and module.within and module.within not in sys.path:
        sys.path.insert(0, module.within)


def _make(settings: EnvSettings, options: dict[str, Any]) -> gymnasium.Env[Any, Any]:
    _admit(settings)
    given = settings.model_dump(exclude_unset=True)
    own = {name: given[name] for name in given if name in entry(settings.id).settings}
    keywords: dict[str, Any] = own | settings.kwargs | options
    if "max_steps" in settings.model_fields_set:
        keywords["max_episode_steps"] = settings.max_steps or -1
    if is_minigrid(settings.id):
        if keywords.get("max_episode_steps") == -1:
            raise InputError(
                "MiniGrid's reward needs a time limit. Use 1 or more.", "env.max_steps"
            )
        register_minigrid()
    try:
        with warnings.catch_warnings(action="ignore", category=DeprecationWarning):
            if team_maker(settings.id):
                return make_team(settings.id, **keywords)
            env = gymnasium.make(settings.id, disable_env_checker=True, **keywords)
        return FlatView(env) if is_minigrid(settings.id) else env
    except InputError:
        raise
    except gymnasium.error.UnregisteredEnv:
        hint = did_you_mean(settings.id, gymnasium.registry)
        reason = (
            f"no environment '{settings.id}' is registered.{hint} For your own, use module:Id, "
            "or module:function for a PettingZoo team."
        )
        raise InputError(reason, "env.id") from None
    except Exception as error:  # Anything can go wrong in a user's own module.
        reason = f"cannot make '{settings.id}': {type(error).__name__}: {error}"
        raise InputError(reason, "env.id") from error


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
    _admit(settings)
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
    with _make(settings, {}) as env:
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
    with _make(settings, {}) as twin:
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


def as_table(env: gymnasium.Env[Any, Any], settings: EnvSettings) -> TableEnv | None:
    """The table that `env` follows, if it is one of ours or an unchanged empty room."""
    if isinstance(env, FlatView) and is_empty_room(settings.id) and not settings.kwargs:
        return EmptyRoom(env)
    is_ours = settings.id.startswith("qrltui/")
    return env.unwrapped if is_ours and isinstance(env.unwrapped, TableEnv) else None


def observation_table(env: TableEnv) -> np.ndarray:
    """The flat observation of every state: (states, size)."""
    flatten = Flattener(env.observation_space)
    return np.stack([flatten(env.observe(state)) for state in range(len(env.table.reward))])
