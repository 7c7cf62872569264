"""Looking at someone else's run never runs its code unasked."""

import shutil
import sys
from pathlib import Path

import gymnasium
import pytest
from typer.testing import CliRunner

from qrltui.cli import app, consent
from qrltui.config import choices_toml
from qrltui.sweeps.axes import parse_axes
from qrltui.sweeps.search import Search
from qrltui.sweeps.sweep import RECORD, plan_sweep
from qrltui.tui import replay

MODULE = """
import pathlib, gymnasium
pathlib.Path("imported").touch()
gymnasium.register("Theirs-v0", "gymnasium.envs.classic_control:CartPoleEnv")
"""
ENV = "their_env:Theirs-v0"
MARKER = Path("imported")


def edit_config(run, changes):
    (run.path / "config.toml").write_text(choices_toml(run.config.as_choices() | changes))


@pytest.fixture
def theirs(make_run, tmp_path, monkeypatch):
    """A run whose environment comes from a module that leaves MARKER when it is imported."""
    monkeypatch.setattr(sys, "path", list(sys.path))
    (tmp_path / "gift").mkdir()
    (tmp_path / "gift" / "their_env.py").write_text(MODULE)
    run = make_run("theirs", state="stopped")
    edit_config(run, {"env.id": ENV, "env.module_folder": str(tmp_path / "gift")})
    yield run
    sys.modules.pop("their_env", None)
    gymnasium.registry.pop("Theirs-v0", None)


@pytest.fixture
def their_sweep(theirs, runs, tmp_path):
    sweep = plan_sweep(Search(axes=parse_axes(["circuit.layers=1,2"])), runs, "search")
    sweep.make_jobs({})
    record = (sweep.folder / RECORD).read_text().replace("CartPole-v1", ENV)
    folder = f'"env.module_folder":"{tmp_path / "gift"}"'
    (sweep.folder / RECORD).write_text(record.replace('"env.module_folder":""', folder))


async def test_looking_asks_nothing_and_imports_nothing(theirs, open_app):
    async with open_app() as user:
        for keys, landmark in [
            (["enter", "2", "3", "4", "5"], "The log is empty"),
            (["p"], "recorded at step 4,000"),
            (["escape", "escape", "space", "v"], "Overlay"),
            (["escape", "a"], "AULC"),
        ]:
            await user.press(*keys)
            await user.sees(landmark)
    assert not MARKER.exists()


async def test_every_key_that_would_import_asks_first(theirs, their_sweep, open_app, detached):
    from_builder = ["n", "o", "home"]
    async with open_app(size=(200, 24)) as user:
        for keys in (
            *(["c"], ["e"], ["r"], ["x"], ["p", "l"]),
            [*from_builder, "down", "enter", "enter"],
            [*from_builder, "enter", *"runs/theirs", "enter"],
            ["W", "enter", "r"],
        ):
            await user.press(*keys)
            await user.sees("Run its code?", "'their_env'", "gift'")
            await user.press("n", "escape")
        assert not MARKER.exists() and not detached
        await user.press("c", "y")
        await user.sees("Builder", ENV)
        assert MARKER.exists()
        await user.press("escape", "x")
        await user.sees("The new total")


async def test_a_replay_with_no_recording_waits_for_a_yes(theirs, open_app, monkeypatch):
    asked = []

    async def run_command(arguments, runs, on_line):
        asked.append(arguments)
        return 1

    monkeypatch.setattr(replay, "run_command", run_command)
    shutil.rmtree(theirs.path / "recordings")
    async with open_app() as user:
        await user.press("p")
        await user.sees("Run its code?")
        await user.press("n")
        await user.sees("There is no recording")
        assert not asked
        await user.press("l", "y")
        await user.until(lambda: asked)


async def test_a_circuit_function_in_a_config_counts_as_code(make_run, open_app):
    Path("their_gates.py").write_text(MODULE)
    edit_config(make_run("theirs"), {"circuit.custom": "their_gates:build"})
    async with open_app() as user:
        await user.press("c")
        await user.sees("Run its code?", "their_gates:build")
    assert not MARKER.exists()


@pytest.mark.parametrize(
    ("line", "asks"),
    [
        ("list", False),
        ("show theirs --view latent", False),
        ("show theirs --json", False),
        ("overlay theirs", False),
        ("compare theirs", False),
        ("replay theirs --recorded last", False),
        ("sweep search --report", False),
        ("replay theirs", True),
        ("train runs/theirs --dry-run", True),
        ("sweep search --dry-run", True),
        ("sweep runs/theirs/config.toml --vary circuit.layers=1,2 --dry-run", True),
    ],
)
def test_commands_that_look(their_sweep, monkeypatch, line, asks):
    monkeypatch.setattr(consent, "_has_keyboard", lambda: True)
    result = CliRunner().invoke(app, line.split(), input="n\n", catch_exceptions=False)
    assert (result.exit_code, "'their_env' from" in result.output) == (int(asks), asks)
    assert not MARKER.exists()
