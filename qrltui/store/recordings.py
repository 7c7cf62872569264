"""Recorded episodes, and the views into an agent that the worker writes for the monitor."""

from dataclasses import dataclass, field, fields
from pathlib import Path

import numpy as np

from .files import load_arrays, prefixed, save_arrays, under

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


def load_episodes(path: Path) -> list[Episode]:
    arrays = load_arrays(path)
    count = len(arrays) // len(fields(Episode))
    return [Episode(**_plain(under(str(index), arrays))) for index in range(count)]


def save_views(path: Path, views: Views) -> None:
    save_arrays(path, vars(views))


def load_views(path: Path) -> Views:
    return Views(**_plain(load_arrays(path)))


def _plain(arrays: dict[str, np.ndarray]) -> dict:
    return {name: array if array.ndim else array.item() for name, array in arrays.items()}
