"""Sweeps of made-up runs, and the command in this process."""

import os

import numpy as np
import pytest

from qrltui.cli import app
from qrltui.store.logs import EPISODE_COLUMNS, LogWriter
from qrltui.store.runs import Runs
from qrltui.sweeps.axes import parse_axes
from qrltui.sweeps.search import Search
from qrltui.sweeps.sweep import plan_sweep

TINY = {
    "env.id": "CartPole-v1",
    "autoencoder.mode": "joint",
    "circuit.backend": "classical",
    "critic.hidden": [4],
    "learner.num_envs": 2,
    "learner.rollout_steps": 32,
    "learner.epochs": 1,
    "learner.minibatch": 64,
    "run.seeds": 2,
    "run.steps": 1280,
    "run.episodes": 0,
    "run.engine": os.environ["KERAS_BACKEND"],
}


@pytest.fixture
def runs(runs_dir, monkeypatch):
    monkeypatch.chdir(runs_dir.parent)
    return Runs()


@pytest.fixture
def make_sweep(runs):
    def make(*vary, name="s", fixed=None, **options):
        search = Search(None, TINY | (fixed or {}), parse_axes(list(vary)), **options)
        return plan_sweep(search, runs, name)

    return make


@pytest.fixture
def pretend():
    """Create a sweep's runs. `outcome` gives each a state and, for each seed, its returns."""

    def fill(sweep, outcome):
        for job, variant in zip(sweep.make_jobs(sweep.to_train()), sweep.variants, strict=True):
            state, returns = outcome(*variant.values.values())
            seed, episode = np.indices(np.shape(returns)).reshape(2, -1)
            columns = seed, episode, 10 * (episode + 1), np.ravel(returns), 0 * seed + 10, episode
            log = LogWriter(job.run.episodes_path, EPISODE_COLUMNS)
            log.append(dict(zip(EPISODE_COLUMNS, columns, strict=True)))
            facts = {"state": state, "message": "It diverged." * (state == "failed")}
            job.run.write_status(job.run.stored_status().model_copy(update=facts))
            job.lock.close()
        return sweep

    return fill


@pytest.fixture
def sweep_command(runs, capsys):
    """Returns what `qrltui sweep WORDS` prints."""

    def run(*words):
        app(["sweep", *map(str, words)], standalone_mode=False)
        return capsys.readouterr().out

    return run
