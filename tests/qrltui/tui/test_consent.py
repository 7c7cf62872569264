"""Someone else's run never runs its code unasked."""

import os
import shutil
import sys
from pathlib import Path

import gymnasium
import numpy as np
import pytest
import typer
from typer.testing import CliRunner

import qrltui
from qrltui import control
from qrltui.agents.devices.link import Link
from qrltui.cli import app, consent
from qrltui.cli.trusting import trust as trust_command
from qrltui.config import choices_toml, validate
from qrltui.envs import trust
from qrltui.envs.errors import InputError
from qrltui.envs.making import make_env
from qrltui.envs.settings import EnvSettings
from qrltui.plan import make_plan
from qrltui.store.files import save_arrays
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
PAID = {"simulator.name": "pennylane:paid.device", "simulator.options": "token=$PAID_LOGIN"}
PAID |= {"simulator.budget": 10**9}


@pytest.fixture(autouse=True)
def new_user(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path / "state"))
    monkeypatch.setenv(trust.LENT, "")


def command(line, answer=None):
    """With an `answer` at a terminal, and otherwise in a script."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(consent, "_has_keyboard", lambda: answer is not None)
        return CliRunner().invoke(app, line.split(), input=answer, catch_exceptions=False)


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
    on_host = run.plan.task.model_copy(update={"stepping": "host"})
    (run.path / "task.json").write_text(on_host.model_dump_json())
    shapes, steps = run.plan.blueprint.weight_shapes, np.zeros(2, int)
    weights = {f"weights/{name}": np.zeros((2, *shape)) for name, shape in shapes.items()}
    save_arrays(run.checkpoint_path(), weights | {"seeds": [0, 1], "cutoff": 6, "step": steps})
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
            await user.sees("Run its code?", ENV, "gift'")
            await user.press("n", "escape")
        assert not MARKER.exists() and not detached
        await user.press("c", "y")
        await user.sees("Builder", ENV)
        assert MARKER.exists()
    async with open_app() as user:
        await user.press("/", *"theirs", "enter", "x")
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
        ("train runs/theirs/config.toml --detach", True),
        (f"train runs/theirs --env {ENV} --dry-run", True),
        ("resume theirs", True),
        ("eval theirs", True),
        ("verify theirs", True),
        ("robustness theirs", True),
        ("diagnose theirs --layers 3", True),
        ("pretrain runs/theirs", True),
        ("bench runs/theirs", True),
        ("export theirs -f gif", True),
        ("sweep search", True),
        ("sweep search --dry-run", True),
        ("sweep runs/theirs/config.toml --vary circuit.layers=1,2 --dry-run", True),
    ],
)
def test_a_terminal_is_asked_and_a_script_refused(their_sweep, line, asks):
    result = command(line, "n\n")
    assert (result.exit_code, f"'{ENV}' from" in result.output) == (int(asks), asks)
    if asks:
        with pytest.raises(InputError, match="qrltui trust env"):
            command(line)
    assert not MARKER.exists()


@pytest.mark.parametrize(
    "call",
    [
        qrltui.load,
        qrltui.resume,
        qrltui.train,
        lambda run: qrltui.train(run.config),
        lambda run: qrltui.train(run.config.as_choices()),
        lambda run: qrltui.diagnose(run, layers=3),
        lambda run: qrltui.export(run, format="gif"),
        lambda run: qrltui.Agent(run).predict([0.0] * 4),
        lambda run: make_plan(run.config.as_choices()),
        lambda run: make_env(run.config.env),
    ],
)
def test_python_refuses_down_to_the_import_itself(theirs, call):
    with pytest.raises(InputError, match="not trusted"):
        call(theirs)
    assert not MARKER.exists() and not any("gift" in folder for folder in sys.path)


def test_a_yes_is_remembered_and_can_be_taken_back(theirs):
    assert command("train runs/theirs --dry-run", "y\n").exit_code == 0
    assert command("train runs/theirs --dry-run").exit_code == 0
    assert [code.value for code in qrltui.trust("theirs", forget=True)] == [ENV]
    with pytest.raises(InputError, match="not trusted"):
        command("train runs/theirs --dry-run")


def test_the_command_in_a_refusal_is_its_remedy(theirs):
    edit_config(theirs, {"env.kwargs.render_mode": "a.b"})
    with pytest.raises(InputError) as refusal:
        qrltui.load(theirs)
    (alone := typer.Typer()).command()(trust_command)
    done = CliRunner().invoke(alone, str(refusal.value).partition(": qrltui trust ")[2])
    assert ENV in done.output and "a.b" in done.output
    assert qrltui.load(theirs) and not MARKER.exists()
    assert CliRunner().invoke(alone, "").output == done.output


@pytest.mark.parametrize("source", ["search", "runs/theirs/config.toml", "runs/theirs"])
def test_trust_takes_sweeps_files_and_runs(their_sweep, source):
    assert [code.value for code in qrltui.trust(source)] == [ENV]
    assert command("sweep search --dry-run").exit_code == 0


@pytest.mark.parametrize(
    "line",
    [
        f"train --env {ENV} --dry-run",
        f"train --set env.id={ENV} --dry-run",
        f"sweep --vary env.id=CartPole-v1,{ENV} --dry-run",
    ],
)
def test_what_is_typed_is_trusted_but_only_in_its_own_folder(theirs, line):
    Path("their_env.py").write_text(MODULE.replace('"imported"', '"own"'))
    assert command(line).exit_code == 0 and Path("own").exists()
    with pytest.raises(InputError, match="gift"):
        qrltui.load(theirs)
    edit_config(theirs, {"env.module_folder": str(Path.cwd())})
    assert qrltui.load(theirs)


async def test_what_is_typed_in_the_builder_is_trusted(theirs, open_app):
    Path("their_env.py").write_text(MODULE)
    async with open_app() as user:
        await user.press("n")
        user.screen.draft.set("env.id", ENV)
        assert user.screen.draft.problem is None and MARKER.exists()


def test_a_circuit_function_is_refused_at_its_import(runs):
    Path("their_gates.py").write_text(MODULE)
    with pytest.raises(InputError, match="not trusted"):
        make_plan({"circuit.custom": "their_gates:build"})
    assert not MARKER.exists()
    assert "their_gates" in command("trust circuit.custom=their_gates:build").output


def test_a_folder_without_the_module_stays_off_the_path(runs, tmp_path):
    """It could shadow anything that the trusted module imports."""
    env = "gymnasium.envs.classic_control:CartPole-v1"
    qrltui.trust(f"env.id={env}")
    (tmp_path / "gift").mkdir()
    make_env(EnvSettings(id=env, module_folder=str(tmp_path / "gift")))
    assert str(tmp_path / "gift") not in sys.path


@pytest.mark.parametrize(
    "settings",
    [
        {"id": "os:mkdir", "kwargs": {"path": "imported"}},
        {"id": "qrltui/Drones", "kwargs": {"env_id": "os:mkdir", "path": "imported"}},
    ],
)
def test_a_function_that_is_installed_is_not_called_either(runs, settings):
    with pytest.raises(InputError, match="not trusted"):
        make_env(EnvSettings(**settings))
    assert not MARKER.exists()


def test_numbers_and_plain_words_are_no_code():
    assert make_env(EnvSettings(id="FrozenLake-v1", kwargs={"map_name": "8x8", "is_slippery": 0}))


def test_a_stored_run_reads_no_maze_file(runs):
    Path("secret").write_text("S.T")
    for given in ({"layout": "secret"}, {"kwargs": {"layout": "secret"}}):
        with pytest.raises(InputError, match="not a file"):
            make_env(EnvSettings(id="qrltui/Maze-v0", **given))
    planned = make_plan({"env.id": "qrltui/Maze-v0", "env.kwargs.layout": "secret"}).config.env
    Path("secret").unlink()
    assert str(make_env(planned).unwrapped.layout) == "S.T"


def test_a_worker_inherits_trust_that_cannot_be_stored(theirs, qrltui_process, monkeypatch):
    Path("file").touch()
    monkeypatch.setenv("XDG_STATE_HOME", str(Path("file").absolute()))
    qrltui.trust(theirs)
    assert not trust.remembered()
    qrltui_process("train", theirs.path, "--dry-run")
    assert MARKER.exists()


def test_trust_is_never_read_from_the_current_folder(theirs, monkeypatch):
    qrltui.trust(theirs)
    monkeypatch.setenv("HOME", str(Path("home").absolute()))
    monkeypatch.setenv("XDG_STATE_HOME", "state")
    assert os.listdir("state") and not trust.remembered()  # noqa: PTH208


@pytest.fixture
def paid(make_run, monkeypatch):
    """A run on a plug-in that is listed as installed, and that cannot be loaded."""
    monkeypatch.setattr("qrltui.agents.devices.checks.installed_devices", lambda: {"paid.device"})
    monkeypatch.setenv("PAID_LOGIN", "made-up")
    return make_run("paid", settings=PAID, state="stopped", steps=0)


@pytest.mark.parametrize(
    "line",
    ["resume paid", "train runs/paid", "sweep runs/paid --vary circuit.layers=1,2"],
)
def test_a_paid_device_from_a_file_needs_a_yes(paid, runs, monkeypatch, line):
    started = []

    def detach(*jobs):
        started.extend(jobs)
        for job in jobs:
            job.lock.close()

    monkeypatch.setattr(control, "detach", detach)
    line += " --detach --json"
    with pytest.raises(InputError, match="may cost money"):
        command(line)
    declined = command(line, "n\n")
    assert declined.exit_code == 1 and "$PAID_LOGIN" in declined.output
    assert not started and list(runs) == [paid]
    assert command(line, "y\n").exit_code == 0 and started
    # A batch job may now go on, while a terminal is asked about the money again.
    assert command(line).exit_code == 0
    assert command(line, "n\n").exit_code == 1


def test_a_paid_device_that_is_typed_needs_none_but_a_files_options_do(paid, detached):
    named = "--simulator pennylane:paid.device --set simulator.budget=1000M --detach"
    assert command(f"train {named}").exit_code == 0
    with pytest.raises(InputError, match="credentials"):
        command(f"train runs/paid {named}")
    assert len(detached) == 1


def test_python_and_workers_open_no_paid_device_unasked(paid, detached):
    for call in (qrltui.resume, qrltui.train):
        with pytest.raises(InputError, match="may cost money"):
            call(paid, detach=True)
    with pytest.raises(InputError, match="may cost money"):
        Link(validate(PAID)).open(2)
    assert not detached
    qrltui.resume(paid, settings=PAID, detach=True)
    assert detached


async def test_the_workbench_asks_about_a_paid_device_and_then_its_cost(paid, open_app, detached):
    async with open_app() as user:
        for keys in ("n", "yn"):
            await user.press("r")
            await user.sees("Run its code?", "paid.device")
            await user.press(*keys)
        await user.press("r")
        await user.sees("Use this simulator?", "at most")
        assert not detached
        await user.press("y")
        await user.until(lambda: detached)
