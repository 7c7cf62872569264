"""released/ holds runs that the named commits stored. They are never made again or edited."""

import os
import shutil
from pathlib import Path

import pytest

import qrltui
from qrltui.cli import app
from qrltui.store.runs import Runs

RELEASED = Path(__file__).with_name("released")
TINY = {
    "circuit.backend": "classical",
    "circuit.hidden": [3],
    "autoencoder.type": "none",
    "env.max_steps": 12,
    "learner.num_envs": 2,
    "learner.rollout_steps": 16,
    "run.seeds": 3,
    "run.device": "cpu",
    "run.engine": os.environ["KERAS_BACKEND"],
}


@pytest.fixture(scope="session")
def tiny():
    """Each update takes 32 steps."""
    return TINY


@pytest.fixture(scope="session")
def halves(tmp_path_factory):
    """A run after 320 steps, and the same one after 640 with no break."""
    folder = tmp_path_factory.mktemp("halves")
    return [qrltui.train(TINY, steps=steps, runs_dir=folder) for steps in (320, 640)]


@pytest.fixture
def copied(runs_dir):
    """Copies a run, by its path or its place in released/, into the runs folder."""

    def copy(source="82aa34d/qubit-ppo", name="run"):
        shutil.copytree(RELEASED / source, runs_dir / name)
        return Runs().find_all(name)[0]

    return copy


@pytest.fixture
def command(runs_dir, capsys):
    """Returns what the command prints. A refusal is raised."""

    def run(*words):
        capsys.readouterr()
        app(list(map(str, words)), standalone_mode=False)
        return capsys.readouterr().out

    return run


@pytest.fixture
def contents():
    return lambda folder: {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}
