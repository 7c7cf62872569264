"""Runs with random weights, which need no training."""

import importlib.util
import shlex
import sys

import pytest

from qrltui.cli import main
from qrltui.store.runs import Runs


@pytest.fixture(scope="session")
def checks(request):
    """What the tests share with benchmarks/exports.py."""
    path = request.config.rootpath / "benchmarks" / "export_checks.py"
    spec = importlib.util.spec_from_file_location(path.stem, path)
    module = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module


@pytest.fixture
def make_run(checks, runs_dir, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return lambda *settings, name="run", preset=None: checks.random_run(
        Runs(), name, preset, *settings
    )


@pytest.fixture
def command(monkeypatch, capsys):
    """Runs `qrltui export` in this process: its exit status, output and errors."""

    def run(line):
        monkeypatch.setattr(sys, "argv", ["qrltui", "export", *shlex.split(line)])
        with pytest.raises(SystemExit) as ending:
            main()
        return ending.value.code, *capsys.readouterr()

    return run
