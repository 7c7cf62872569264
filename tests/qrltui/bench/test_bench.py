import json
import os
import signal
import subprocess
import time
from types import SimpleNamespace

import psutil
import pytest
from typer.testing import CliRunner

from qrltui import engines
from qrltui.bench import sampling, trials
from qrltui.bench.selection import QUICK_SET, choose_subjects
from qrltui.bench.trials import Trial
from qrltui.cli import app
from qrltui.engines import Engine
from qrltui.envs.errors import InputError, TrainingError
from qrltui.processes import module_command
from qrltui.store.status import SeedStatus, Status

ENGINE = os.environ["KERAS_BACKEND"]
WITH_GPU, MISSING = Engine("tensorflow", True, "2", "T4"), Engine("jax", False, problem="absent")
SPEEDS = {"cpu": [90, 100, 500], "gpu": [2000, 3000, 4000], "auto": [1, 2, 3]}


@pytest.fixture
def bench(monkeypatch):
    """The command, on a made-up machine with made-up speeds."""

    def run(line, machine=(WITH_GPU, MISSING), speeds=SPEEDS):
        def trial(choices, engine, device, repeats, seconds):
            if isinstance(speeds[device], str):
                return Trial(engine, device, speeds[device])
            return Trial(engine, device, "", speeds[device], 3.0, 7.0, 10**9, "cpu")

        monkeypatch.setattr(engines, "try_engines", lambda _: list(machine))
        monkeypatch.setattr(trials, "run_trial", trial)
        return CliRunner().invoke(app, ["bench", *line.split()])

    return run


@pytest.fixture
def scratch(tmp_path, monkeypatch):
    """Where child processes keep their temporary files."""
    (tmp_path / "tmp").mkdir()
    monkeypatch.setenv("TMPDIR", str(tmp_path / "tmp"))
    return tmp_path / "tmp"


def test_it_names_the_fastest_and_what_is_missing(bench):
    result = bench("maze-qubit")
    lines = [" ".join(line.split()) for line in result.stdout.splitlines()]
    assert result.exit_code == 0 and "jax: absent" in lines and "maze-qubit, 8 seeds" in lines
    assert "tensorflow on cpu 100 90 to 500 3.0 s 7.0 s 1.0 GB" in lines
    assert lines[-1] == "Fastest: tensorflow on gpu, 30.00 times tensorflow on cpu."


def test_a_lead_within_the_spread_is_not_called_clear(bench):
    close = SPEEDS | {"gpu": [110, 120, 130]}
    assert "ranges overlap" in bench("maze-qubit", speeds=close).stdout
    (agent,) = json.loads(bench("maze-qubit --json", speeds=close).stdout)["agents"]
    assert agent["fastest"] == {"engine": "tensorflow", "device": "gpu", "is_clear": False}


def test_a_failed_trial_leaves_the_others(bench):
    result = bench("--json", speeds=SPEEDS | {"gpu": "Out of memory."})
    assert isinstance(result.exception, TrainingError) and "Out of memory." in result.stderr
    agents = json.loads(result.stdout)["agents"]
    assert [(one["name"], one["fastest"]["device"]) for one in agents] == [
        (name, "cpu") for name in QUICK_SET
    ]


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("cartpole-qubit maze-qbit", "Did you mean 'maze-qubit'"),
        ("--engine torch", "run.engine"),
        ("--device tpu", "run.device"),
        ("--seeds 8 --seeds 0", "run.seeds"),
        ("--seconds nan", "--seconds"),
        ("--set circuit.layer=2", "no such setting"),
        ("--device gpu", "no GPU"),
    ],
)
def test_refusals(bench, line, cause):
    result = bench(line, machine=[Engine("tensorflow")])
    assert isinstance(result.exception, InputError) and cause in str(result.exception)
    assert not result.stdout


def test_what_is_timed(tmp_path):
    def titles(*arguments):
        return [subject.title for subject in choose_subjects(*arguments)]

    file = tmp_path / "a.toml"
    file.write_text("[run]\nseeds = 3\nepisodes = 5\ndevice = 'gpu'")
    assert titles([str(file)], {}, []) == [f"{file}, 3 seeds"]
    assert titles([], {"env.id": "Acrobot-v1"}, [1, 2]) == [
        "acrobot-qubit, 1 seed",
        "acrobot-qubit, 2 seeds",
    ]
    choices = choose_subjects([str(file)], {}, [])[0].choices
    assert choices["run.episodes"] == 0 and "run.device" not in choices


def test_samples_leave_out_warming_up_and_compiling_again(monkeypatch, tmp_path):
    watch, run = sampling.Stopwatch(2, 1.0), SimpleNamespace(stop_path=tmp_path / "stop")
    seeds = [SeedStatus(seed=0), SeedStatus(seed=1)]
    for now, state, steps in [
        (0, "compiling", 0),
        (5, "running", 0),
        (6, "running", 1),
        (6.5, "running", 50),
        (7, "running", 101),
        (8, "compiling", 101),
        (20, "running", 101),
        (21, "running", 102),
        (23, "running", 202),
    ]:
        assert not run.stop_path.exists()
        with monkeypatch.context() as patch:
            patch.setattr(sampling, "time", SimpleNamespace(time=lambda now=now: now))
            watch(run, Status(state=state, steps=steps, seeds=seeds))
    assert watch.samples == [200, 100] and run.stop_path.exists()
    assert watch.entered == {"compiling": 0, "running": 5}


def test_a_real_trial_keeps_nothing(qrltui_process, runs_dir, scratch):
    words = "bench --backend classical --seeds 1 --engine tensorflow --device cpu --seconds 0.01"
    (agent,) = json.loads(qrltui_process(*words.split(), "--json").stdout)["agents"]
    (trial,) = agent["trials"]
    assert (agent["name"], trial["ran_on"], len(trial["samples"])) == (
        "cartpole-classical",
        "cpu",
        5,
    )
    assert trial["steps_per_second"] == sorted(trial["samples"])[2] > 0
    assert min(trial["startup_seconds"], trial["compile_seconds"]) > 0
    assert 1e8 < trial["peak_memory_bytes"] < 1e10
    assert not runs_dir.exists() and not list(scratch.iterdir())


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_an_interruption_leaves_nothing_behind(runs_dir, scratch, number):
    command = module_command("qrltui", "bench", "--engine", ENGINE, "--seconds", "100")
    with subprocess.Popen(command, stderr=subprocess.PIPE) as process:
        while not list(scratch.glob("*/run")):
            assert process.poll() is None
            time.sleep(0.02)
        (trial,) = psutil.Process(process.pid).children()
        process.send_signal(number)
        assert b"Traceback" not in process.communicate()[1]
    assert process.returncode == 130 and not trial.is_running()
    assert not runs_dir.exists() and not list(scratch.iterdir())
