"""The environments of the optional `minigrid` package, which is imported only to make one."""

import math
from collections.abc import Mapping
from importlib import import_module
from itertools import count
from typing import Any

import gymnasium
import numpy as np

from .errors import InputError
from .extras import install_line
from .table import TableEnv, TransitionTable

LARGEST_CODE = 10
LARGEST_KEYWORD = 256
_MOST_DRAWS = 200_000
_NO_SIZES = ("max_steps", "max_episode_steps", "screen_size")
_ACTIONS = ("left", "right", "forward", "pickup", "drop", "toggle", "done")
_MOVING_ACTIONS = 3
# Levels that show several things, and name the one that pays only in their mission.
_NEED_MISSION = (
    "MiniGrid-Fetch-",
    "MiniGrid-GoToDoor-",
    "MiniGrid-GoToObject-",
    "MiniGrid-PutNear-",
)
_TRIED_MISSIONS = 8


def is_minigrid(env_id: str) -> bool:
    return env_id.startswith("MiniGrid-") and ":" not in env_id


def is_empty_room(env_id: str) -> bool:
    return env_id.startswith("MiniGrid-Empty-")


def check_level_keywords(keywords: Mapping[str, Any]) -> None:
    """MiniGrid's numbers are sides of grids and counts of things, and it allocates any of them."""
    for name, value in keywords.items():
        if name not in _NO_SIZES and isinstance(value, int | float) and value > LARGEST_KEYWORD:
            reason = f"{value} is not allowed. Use at most {LARGEST_KEYWORD}."
            raise InputError(reason, f"env.kwargs.{name}")


def check_needs_no_mission(env_id: str) -> None:
    if env_id.startswith(_NEED_MISSION):
        reason = (
            f"'{env_id}' names its goal only in the mission's text, which the agent does not see. "
            "Use another level, or register one that gives the mission as numbers."
        )
        raise InputError(reason, "env.id")


def register_minigrid() -> None:
    try:
        import_module("minigrid")
    except ImportError as error:
        reason = (
            f"MiniGrid is not installed ({error}). To add it: {install_line('minigrid')}, or in "
            "a checkout: scripts/setup --extra minigrid"
        )
        raise InputError(reason, "env.id") from None


def _build_level(env: gymnasium.Env[Any, Any]) -> None:
    """Only a reset shows whether it can be built. With no room, MiniGrid would draw for ever."""
    level: Any = env.unwrapped
    draw, draws = level._rand_int, count()

    def draw_or_give_up(low: int, high: int) -> Any:
        if next(draws) > _MOST_DRAWS:
            reason = "the level has no room for all that it holds. Make it larger."
            raise InputError(reason, "env.kwargs")
        return draw(low, high)

    level._rand_int = draw_or_give_up
    env.reset()
    del level._rand_int


class FlatView(gymnasium.ObservationWrapper[np.ndarray, int, Any]):
    """Only the agent's view, as numbers in [0, 1]: (column, row, [object, colour, state]), flat."""

    def __init__(self, env: gymnasium.Env[Any, Any]) -> None:
        super().__init__(env)
        _build_level(env)
        inner: Any = env.unwrapped
        # MiniGrid's own limit also sets its reward, so it must follow a limit from outside.
        inner.max_steps = (env.spec and env.spec.max_episode_steps) or inner.max_steps
        self.max_steps: int = inner.max_steps
        self.action_names = _ACTIONS[: inner.action_space.n]
        size = math.prod(inner.observation_space["image"].shape)
        self.observation_space = gymnasium.spaces.Box(0.0, 1.0, (size,), np.float32)

    def has_many_missions(self) -> bool:
        return len({self.env.reset(seed=seed)[0]["mission"] for seed in range(_TRIED_MISSIONS)}) > 1

    def observation(self, observation: Any) -> np.ndarray:
        return observation["image"].ravel().astype(np.float32) / LARGEST_CODE


class EmptyRoom(TableEnv):
    """An empty room as a table, found by putting MiniGrid's agent in each pose (x, y, heading)."""

    action_names = _ACTIONS

    def __init__(self, env: FlatView) -> None:
        self._env = env
        room: Any = env.unwrapped
        self._room = room
        self.action_space, self.observation_space = env.action_space, env.observation_space
        self.poses = [
            (x + 1, y + 1, heading)
            for x, y, heading in np.ndindex(room.width - 2, room.height - 2, 4)
        ]
        self.table = self._build_table()

    def observe(self, state: int) -> np.ndarray:
        self._place(state)
        return self._env.observation(self._room.gen_obs())

    def _place(self, state: int) -> None:
        x, y, heading = self.poses[state]
        self._room.agent_pos, self._room.agent_dir = (x, y), heading

    def _build_table(self) -> TransitionTable:
        room, index = self._room, {pose: state for state, pose in enumerate(self.poses)}
        if room.agent_start_pos is None:
            starts = [state for (x, y, _), state in index.items() if room.grid.get(x, y) is None]
        else:
            starts = [index[*room.agent_start_pos, room.agent_start_dir]]
        # With nothing to pick up or open, the other actions leave the agent as it is.
        after = np.arange(len(index))[:, None].repeat(len(_ACTIONS), axis=1)
        arrives = np.zeros(after.shape, bool)
        for state, action in np.ndindex(len(index), _MOVING_ACTIONS):
            self._place(state)
            arrives[state, action] = room.step(action)[2]
            after[state, action] = index[*room.agent_pos, room.agent_dir]
        fade = 0.9 / room.max_steps
        return TransitionTable(after, arrives.astype(float), arrives, np.array(starts), fade)
