"""task.json decides the size of every array, so its numbers are checked before any is made."""

from itertools import accumulate
from pathlib import Path

from pydantic import ValidationError

from ..envs.catalogue import PHYSICS
from ..envs.errors import InputError
from ..envs.minigrid import is_empty_room
from ..envs.task import Task
from .files import read_plain
from .formats import DamagedError

MOST_BYTES = 4_000_000
MOST_NUMBERS = 2**24
"""In an observation or a compiled state, and states in a table."""
_MOST_STEPS = 10**9


def read_task(path: Path) -> Task:
    try:
        task = Task.model_validate_json(read_plain(path, MOST_BYTES))
    except ValidationError:
        raise DamagedError(path, "it does not describe a task") from None
    if not _is_possible(task):
        raise DamagedError(path, "no task has its sizes")
    return task


def check_stepping(task: Task, env: str) -> None:
    """Before the environment is stepped in the way that a stored task says."""
    has_table = env.startswith("qrltui/") or is_empty_room(env)
    if not {"host": True, "physics": env in PHYSICS, "table": has_table}[task.stepping]:
        raise InputError(f"task.json is damaged: {env!r} has no {task.stepping}. Restore it.")


def _is_possible(task: Task) -> bool:
    shapes = [part.shape for part in task.parts]
    if not shapes or not all(len(s) <= 8 and min(s, default=1) >= 1 for s in shapes):
        return False
    starts = [0, *accumulate(part.size for part in task.parts)]
    return (
        [part.start for part in task.parts] == starts[:-1]
        and all(len(part.shape) == 3 for part in task.parts if part.kind == "image")
        and all(len(part.limits) in (0, part.size) for part in task.parts)
        and all(0 <= n <= MOST_NUMBERS for n in (starts[-1], task.num_states, task.hidden_size))
        and 0 <= task.max_steps <= _MOST_STEPS
        and task.num_actions > 0
        and len(task.action_bounds) in (0, task.num_actions)
        and not (task.num_actions % task.actors or starts[-1] % task.actors)
        and (task.stepping != "table" or task.num_states > 0)
    )
