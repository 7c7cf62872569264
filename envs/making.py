"""Making an environment from its settings."""

import re
import sys
import warnings
from collections.abc import Mapping
from importlib.util import find_spec
from typing import Any

import gymnasium
import numpy as np

from .catalogue import (
    BUILDER,
    MAZES,
    entry,
)
from .errors import InputError, did_you_mean
from .layout import is_grid
from .minigrid import (
    EmptyRoom,
    FlatView,
    is_empty_room,
    is_minigrid,
    register_minigrid,
)
from .observations import Flattener
from .settings import EnvSettings
from .table import TableEnv
from .target import names_a_file
from .team_making import make_team, team_maker
from .trust import Code, keyword_code, module_code, require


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
    return make_as_given(self_contained(settings), options)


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


def admit(settings: EnvSettings) -> None:
    """Refuses code that is not trusted, and only then puts its folder on the path."""
    module = module_code(settings.id, settings.module_folder)
    package = re.split("[.:]", settings.id)[0]
    if module and not (module.within or package in sys.modules or (package and find_spec(package))):
        reason = f"No module named '{package}'. Install it, or run in the folder that holds it."
        raise InputError(f"cannot make '{settings.id}': {reason}", "env.id")
    require(env_code(settings.id, settings.module_folder, settings.kwargs))
    if module and module.within and module.within not in sys.path:
        sys.path.insert(0, module.within)


def make_as_given(settings: EnvSettings, options: dict[str, Any]) -> gymnasium.Env[Any, Any]:
    """Unlike `make_env`, this reads the files that `settings` name."""
    admit(settings)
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
