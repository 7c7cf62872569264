"""What people type and save, on runs that never train."""

import json
import threading
import time
from pathlib import Path

import pytest
from typer.testing import CliRunner

from qrltui import InputError, control, train
from qrltui.cli import app
from qrltui.plan import make_plan
from qrltui.sources import combine, load_source
from qrltui.store.runs import Runs

NOISY_ENV = """
import atexit, os, gymnasium
print("from Python")
os.write(1, b"from C")
atexit.register(print, "at exit")
gymnasium.register("Noisy-v0", "gymnasium.envs.classic_control:CartPoleEnv")
"""


@pytest.fixture(autouse=True)
def in_scratch(runs_dir, monkeypatch):
    monkeypatch.chdir(runs_dir.parent)


def qrltui(*words):
    return CliRunner().invoke(app, words, catch_exceptions=False).stdout


def new_job(name):
    return control.new_job(Runs(), make_plan({"circuit.layers": 7}), name)


def obey_stop(job):
    with job.lock:
        deadline = time.monotonic() + 60
        while not job.run.stop_path.exists() and time.monotonic() < deadline:
            time.sleep(0.01)
        job.run.write_status(job.run.stored_status().model_copy(update={"state": "stopped"}))


def test_what_an_environment_prints_stays_out_of_the_json(qrltui_process, tmp_path):
    (tmp_path / "noisy.py").write_text(NOISY_ENV)
    done = qrltui_process("train", "--env", "noisy:Noisy-v0", "--dry-run", "--json")
    assert json.loads(done.stdout)["config"]["env"]["id"] == "noisy:Noisy-v0"
    assert all(text in done.stderr for text in ("from Python", "from C", "at exit"))


@pytest.mark.parametrize("group", ["fig", "runs/fig/"])
def test_stop_takes_a_group_and_leaves_its_neighbours(group):
    new_job("fig/done").lock.close()
    for name in ("fig/a", "fig/panel/b"):
        threading.Thread(target=obey_stop, args=[new_job(name)]).start()
    neighbour = new_job("fig2/a")
    with neighbour.lock:
        stopped = json.loads(qrltui("stop", group, "--json"))
        assert not neighbour.run.stop_path.exists()
    states = {row["name"]: row["state"] for row in stopped}
    assert states == {"fig/a": "stopped", "fig/panel/b": "stopped"}
    with pytest.raises(InputError, match="is training"):
        qrltui("stop", group)
    assert len(json.loads(qrltui("overlay", group, "--json"))["runs"]) == 3
    with pytest.raises(InputError, match=r"group of 3 runs.*'fig/a'"):
        qrltui("delete", group, "--yes")


def test_a_runs_folder_named_through_its_parent(tmp_path):
    new_job("group/a").lock.close()
    (tmp_path / "here").mkdir()
    assert Runs("here/../runs").find("group/a").name == "group/a"


@pytest.mark.parametrize("name", ["~no-such-user", "x" * 300], ids=["tilde", "long"])
@pytest.mark.parametrize("command", ["show", "compare", "train", "stop", "bench"])
def test_odd_names_are_refused_plainly(command, name):
    with pytest.raises(InputError, match="there is no"):
        qrltui(command, name)


def test_a_run_may_be_named_with_a_tilde():
    new_job("~draft").lock.close()
    assert json.loads(qrltui("show", "~draft", "--json"))["name"] == "~draft"


def test_a_runs_folder_is_a_source():
    new_job("a").lock.close()
    assert load_source("runs/a")["circuit.layers"] == 7


def test_a_file_may_extend_a_preset(tmp_path):
    file = tmp_path / "study.toml"
    file.write_text("extends = 'maze-qumode'\ncircuit.layers = 2")
    assert load_source(file) == combine("maze-qumode", {"circuit.layers": 2})
    for text, cause in [("extends = 'maze-qmode'", "'maze-qumode'"), ("# Nothing", "no settings")]:
        file.write_text(text)
        with pytest.raises(InputError, match=cause):
            load_source(file)


def test_version():
    assert qrltui("--version").startswith("qrltui 0.")


def test_a_reproduction_that_is_stopped_has_not_failed(monkeypatch):
    def stop_at_once(*jobs):
        for job in jobs:
            job.run.stop_path.touch()
            obey_stop(job)

    monkeypatch.setattr(control, "detach", stop_at_once)
    result = json.loads(qrltui("reproduce", "fig6", "--quick", "--json"))
    assert {run["state"] for run in result["runs"]} == {"stopped"}


def test_python_takes_a_run_as_a_source_and_a_path_as_a_name(monkeypatch):
    monkeypatch.setattr(control, "detach", lambda job: job.lock.close())
    first = train(layers=7, detach=True)
    second = train(first, name=Path("group", "b"), seed=1, detach=True)
    assert (second.name, second.config.circuit.layers, second.config.run.seed) == ("group/b", 7, 1)
