"""A run's curves as CSV. They hold numbers only, and none of the run's text."""

import csv
import io

import numpy as np

from ..analysis.measures import moving_mean
from ..envs.errors import InputError
from ..store.files import Arrays
from ..store.status import SCORE_WINDOW
from .source import Source


def returns_csv(source: Source) -> str:
    """episodes.csv, seed by seed, with the mean return of each seed's last episodes."""
    seeds = _by_seed(source, source.run.episodes(), "finished no episode")
    for rows in seeds:
        returns = rows["return"]
        early = returns[: SCORE_WINDOW - 1]
        so_far = np.cumsum(early) / np.arange(1, len(early) + 1)
        rows["mean_return"] = np.concatenate([so_far, moving_mean(returns, SCORE_WINDOW)])
    return _table(seeds)


def losses_csv(source: Source) -> str:
    return _table(_by_seed(source, source.run.metrics(), "logged no update"))


def split_by_seed(log: Arrays) -> dict[int, Arrays]:
    order = np.argsort(log["seed"], kind="stable")
    seeds, starts = np.unique(log["seed"][order], return_index=True)
    return {
        int(seed): {name: column[rows] for name, column in log.items()}
        for seed, rows in zip(seeds, np.split(order, starts[1:]), strict=False)
    }


def _by_seed(source: Source, log: Arrays, lack: str) -> list[Arrays]:
    seeds = split_by_seed(log)
    if not (found := [seeds[seed] for seed in source.seeds if seed in seeds]):
        raise InputError(f"'{source.run.name}' has {lack} yet.")
    return found


def _table(seeds: list[Arrays]) -> str:
    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    writer.writerow(seeds[0])
    for rows in seeds:
        cells = ([f"{value:.12g}" for value in column.tolist()] for column in rows.values())
        writer.writerows(zip(*cells, strict=True))
    return text.getvalue()
