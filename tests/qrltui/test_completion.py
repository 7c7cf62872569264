"""Completion, asked for as bash asks."""

import pytest
from typer.testing import CliRunner

from qrltui.cli import app
from qrltui.plan import make_plan
from qrltui.store.runs import Runs


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    runs, plan = Runs(tmp_path_factory.mktemp("runs")), make_plan({})
    for name in ("maze-mine", "grid/layers=2", "grid/layers=3", "maze $(touch x)"):
        with runs.creating(name, plan):
            pass
    return runs.folder


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("train maze-qum", {"maze-qumode"}),
        ("show --runs-dir {} ", {"maze-mine", "grid/layers=2", "grid/layers=3"}),
        ("--runs-dir {} eval --json m", {"maze-mine"}),
        ("stop --runs-dir {} g", {"grid", "grid/layers=2", "grid/layers=3"}),
        ("sweep --runs-dir {} gri", {"grid"}),
        ("diagnose --runs-dir {} maze-mi", {"maze-mine"}),
        ("show --runs-dir {}/missing ", set()),
    ],
)
def test_presets_and_runs_are_offered(folder, line, expected):
    line = f"qrltui {line.format(folder)}"
    shell = {"COMP_WORDS": line, "COMP_CWORD": str(line.count(" "))}
    shell["_QRLTUI_COMPLETE"] = "complete_bash"
    done = CliRunner().invoke(app, prog_name="qrltui", env=shell, catch_exceptions=False)
    assert set(done.stdout.split()) == expected
