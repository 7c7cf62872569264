"""Recorded episodes, and the views into an agent that the worker writes for the monitor."""

from dataclasses import dataclass, field, fields
from pathlib import Path

import numpy as np

from ..envs.task import Task
from .archives import TEXT, WHOLE, Shape, check_arrays
from .files import Arrays, load_arrays, prefixed, save_arrays, under
from .formats import DamagedError

# Recordings and views cover a run's first seeds, so that large ensembles stay cheap.
RECORDED_SEEDS = 8


@dataclass(frozen=True)
class Episode:
    """T steps of play. `observations` are flat (see `Task.parts`) and include the last one."""

    seed: int
    step: int
    """How far training had come."""
    sampled: bool
    """Actions were drawn as in training, as opposed to taking the likeliest or best."""
    observations: np.ndarray  # (T + 1, observation size)
    actions: np.ndarray  # (T,), or if continuous (T, dimensions) in the environment's units
    rewards: np.ndarray  # (T,)
    latents: np.ndarray  # (T, latent)
    readouts: np.ndarray  # (T, readouts)
    outputs: np.ndarray  # (T, actions): see `Blueprint.output_kind`
    frames: np.ndarray = field(default_factory=lambda: np.array([], str))
    """T + 1 texts from an environment's own "ansi" rendering, or none."""


@dataclass(frozen=True)
class Views:
    """What the latest weights make of n observations.

    For a table environment these are its states, in order; otherwise recent observations from
    training. `observations` holds a few of them and `reconstructions` the decoder's output for
    those, in the same units; both have no rows if there is no autoencoder.
    """

    step: int
    seeds: np.ndarray  # (S,)
    latents: np.ndarray  # (S, n, latent)
    outputs: np.ndarray  # (S, n, actions)
    values: np.ndarray  # (S, n); NaN if the agent estimates none
    observations: np.ndarray  # (S, k, observation size)
    reconstructions: np.ndarray  # (S, k, observation size)


def save_episodes(path: Path, episodes: list[Episode]) -> None:
    arrays: dict[str, np.ndarray] = {}
    for index, episode in enumerate(episodes):
        arrays |= prefixed(str(index), vars(episode))
    save_arrays(path, arrays, compress=True)


def load_episodes(path: Path, task: Task | None = None) -> list[Episode]:
    """With a `task`, they must be episodes of that."""
    arrays = load_arrays(path)
    count = -(-len(arrays) // len(fields(Episode)))
    return [_episode(path, under(str(index), arrays), task) for index in range(count)]


def _episode(path: Path, arrays: Arrays, task: Task | None) -> Episode:
    check_arrays(path, arrays, {"seed": (), "step": ()}, WHOLE)
    check_arrays(path, arrays, {"sampled": (), "rewards": (None,)})
    check_arrays(path, arrays, {"frames": (None,)}, TEXT)
    steps, (size, actions) = len(arrays["rewards"]), _widths(task)
    taken: Shape = (steps, None)[: max(np.ndim(arrays.get("actions", 0)), 1)]
    if task:
        taken = (steps, actions if task.is_continuous else task.actors)
        taken = taken[: 2 if task.is_continuous or task.agents else 1]
    shapes = {"observations": (steps + 1, size), "actions": taken, "outputs": (steps, actions)}
    check_arrays(path, arrays, shapes | dict.fromkeys(("latents", "readouts"), (steps, None)))
    _check_finite(path, arrays, "observations", "actions", "rewards", "latents", "outputs")
    if not steps or len(arrays["frames"]) not in (0, steps + 1):
        raise DamagedError(path, "an episode has no steps, or not a frame for each")
    if task and not task.is_continuous:
        check_arrays(path, arrays, {"actions": taken}, WHOLE)
        if not np.isin(arrays["actions"], np.arange(len(task.own_action_names))).all():
            raise DamagedError(path, "the task has no such actions")
    return Episode(**_fields_of(Episode, arrays))


def save_views(path: Path, views: Views) -> None:
    save_arrays(path, vars(views))


def load_views(path: Path, task: Task | None = None) -> Views:
    """With a `task`, they must be views of that."""
    arrays = load_arrays(path)
    check_arrays(path, arrays, {"step": (), "seeds": (None,)}, WHOLE)
    seeds, (size, actions) = len(arrays["seeds"]), _widths(task)
    states = task.num_states if task and task.stepping == "table" else None
    check_arrays(path, arrays, {"latents": (seeds, states, None)})
    seen = arrays["latents"].shape[1]
    shapes = {"outputs": (seeds, seen, actions), "observations": (seeds, None, size)}
    check_arrays(path, arrays, shapes | ({"values": (seeds, seen)} if task else {}))
    if not (arrays["latents"].size and {"values", "reconstructions"} <= arrays.keys()):
        raise DamagedError(path, "it is empty or incomplete")
    if arrays["observations"].size:
        check_arrays(path, arrays, {"reconstructions": arrays["observations"].shape})
    _check_finite(path, arrays, "latents", "outputs", "observations")
    return Views(**_fields_of(Views, arrays))


def _widths(task: Task | None) -> tuple[int | None, int | None]:
    return (task.observation_size, task.num_actions) if task else (None, None)


def _check_finite(path: Path, arrays: Arrays, *names: str) -> None:
    for name in names:
        if not np.isfinite(arrays[name]).all():
            raise DamagedError(path, f"its {name} are not finite")


def _fields_of(kind: type, arrays: Arrays) -> dict:
    own = ((one.name, arrays[one.name]) for one in fields(kind))
    return {name: array if array.ndim else array.item() for name, array in own}
