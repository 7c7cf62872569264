"""Several GPUs, batch jobs and their limits, beside stand-ins for the driver and for Slurm."""

import os
import re
import signal
import subprocess
import sys
import time
from pathlib import Path
from types import SimpleNamespace

import pytest

from qrltui import machine
from qrltui.gpus import visible_gpus
from qrltui.plan import make_plan
from qrltui.sources import combine
from qrltui.store.queue import Ticket
from qrltui.store.runs import Runs
from qrltui.worker.sharing import deal

GB = 2**30
DRIVER = """
echo 0, GPU-aaaa, 81920, 1024
echo 1, GPU-bbbb, 81920, 71680
echo 2, GPU-cccc, 81920, 81920
echo '3, GPU-dddd, [N/A], [N/A]'
"""


@pytest.fixture
def program(tmp_path, monkeypatch):
    """Puts a shell script on the PATH."""

    def install(name, text):
        (tmp_path / name).write_text(f"#!/bin/sh\n{text}\n")
        (tmp_path / name).chmod(0o755)

    monkeypatch.setenv("PATH", f"{tmp_path}{os.pathsep}{os.environ['PATH']}")
    return install


@pytest.fixture
def three_gpus(program, monkeypatch):
    """The first is nearly full of other people's work."""
    program("nvidia-smi", DRIVER)
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "0,1,2")
    return visible_gpus()


@pytest.mark.parametrize(
    ("listed", "found"),
    [
        (None, ["GPU-aaaa", "GPU-bbbb", "GPU-cccc", "GPU-dddd"]),
        ("2, 0", ["GPU-cccc", "GPU-aaaa"]),
        ("GPU-bb,MIG-1234", ["GPU-bbbb", "MIG-1234"]),
        ("1,-1,2", ["GPU-bbbb"]),
        ("", []),
        ("NoDevFiles", []),
    ],
)
def test_only_the_visible_gpus_are_used(program, monkeypatch, listed, found):
    program("nvidia-smi", DRIVER)
    monkeypatch.delenv("CUDA_VISIBLE_DEVICES", raising=False)
    if listed is not None:
        monkeypatch.setenv("CUDA_VISIBLE_DEVICES", listed)
    assert [gpu.uuid for gpu in visible_gpus()] == found


def test_workers_spread_over_the_gpus_with_room_and_then_wait(three_gpus, tmp_path):
    tickets = [Ticket(tmp_path, 30 * GB) for _ in range(5)]
    taken = [ticket.take_gpu(three_gpus, can_wait=True) for ticket in tickets]
    assert [gpu and gpu.name for gpu in taken] == ["1", "2", "1", "2", None]
    tickets[1].close()
    assert tickets[4].take_gpu(three_gpus, can_wait=True).name == "2"


def test_nobody_waits_for_other_peoples_work(three_gpus, tmp_path):
    assert Ticket(tmp_path, 30 * GB).take_gpu(three_gpus[:1], can_wait=True).name == "0"


def test_machines_that_share_a_folder_do_not_wait_for_each_other(tmp_path, monkeypatch):
    monkeypatch.setattr("qrltui.store.queue.cores", lambda: 1)
    tickets = [Ticket(tmp_path, 1), Ticket(tmp_path, 1)]
    monkeypatch.setattr("socket.gethostname", lambda: "another")
    assert [ticket.waiting_for() for ticket in [*tickets, Ticket(tmp_path, 1)]] == [0, 1, 0]


def test_a_large_call_is_halved_for_an_idle_gpu_and_small_ones_stay_on_the_cpu(
    three_gpus, monkeypatch
):
    monkeypatch.setattr("qrltui.placement.cores", lambda: 16)

    def call(runs, seeds):
        plan = make_plan(combine("cartpole-qubit", {"run.seeds": seeds}))
        return [SimpleNamespace(plan=plan, number=number) for number in range(runs)]

    large, small = call(4, 256), call(2, 1)
    roomy = three_gpus[1:]
    assert deal([large, small], roomy) == {roomy[1]: [large[:2], small], roomy[0]: [large[2:]]}
    assert deal([small], roomy) == deal([large], roomy[:1]) == {}


def test_the_runs_of_a_sweep_go_to_different_gpus(three_gpus, qrltui_process, monkeypatch):
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "2,1")
    words = ("--vary", "learner.entropy=0,0.1", "--seeds", 256, "--steps", 1, "--engine", "jax")
    qrltui_process("sweep", "cartpole-classical", *words, "--detach")
    runs, deadline = list(Runs()), time.monotonic() + 300

    def gpus():
        logs = (run.log_path.read_text() for run in runs if run.log_path.exists())
        return sorted(index for log in logs for index in re.findall(r"for GPU (\d)", log))

    while len(gpus()) < 2 and any(run.is_busy for run in runs) and time.monotonic() < deadline:
        time.sleep(0.02)
    for run in runs:
        run.stop_path.touch()
    while any(run.is_busy for run in runs) and time.monotonic() < deadline:
        time.sleep(0.05)
    assert gpus() == ["1", "2"]


@pytest.mark.parametrize(
    ("own", "files"),
    [
        ("0::/slurm/job/step", {"slurm/job/step/memory.max": "max", "slurm/job/memory.max": 4096}),
        ("0::/", {"memory.max": 4096}),
        ("5:cpu:/\n4:memory:/slurm/job", {"memory/slurm/job/memory.limit_in_bytes": 4096}),
    ],
)
def test_a_jobs_memory_limit_counts(tmp_path, monkeypatch, own, files):
    for name, text in ({"own": own} | files).items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(f"{text}\n")
    monkeypatch.setattr(machine, "_OWN_GROUPS", tmp_path / "own")
    monkeypatch.setattr(machine, "_ALL_GROUPS", tmp_path)
    assert machine.total_memory.__wrapped__() == 4096


def test_a_containers_quota_of_time_counts_as_cores(tmp_path, monkeypatch):
    (tmp_path / "own").write_text("0::/\n")
    (tmp_path / "cpu.max").write_text("250000 100000\n")
    monkeypatch.setattr(machine, "_OWN_GROUPS", tmp_path / "own")
    monkeypatch.setattr(machine, "_ALL_GROUPS", tmp_path)
    monkeypatch.setattr(machine, "_quotas", machine._quotas.__wrapped__)
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: range(64), raising=False)
    assert machine.cores() == 3


def test_the_batch_script_saves_on_either_signal_is_requeued_and_goes_on(
    program, runs_dir, tmp_path
):
    program("qrltui", f'exec "{sys.executable}" -P -m qrltui "$@"')
    program("srun", f'shift; echo $$ > "{tmp_path}/step"; exec "$@"')
    program("scontrol", f'echo "$@" >> "{tmp_path}/asked"')
    script = Path(__file__).parents[2] / "examples" / "slurm.sh"
    command = [script, "cartpole-qubit", "--steps", "1e9", "--engine", "jax"]
    slurm = os.environ | {"SLURM_JOB_ID": "7", "SLURM_CPUS_PER_TASK": "1"}
    saved = 0
    for number in (signal.SIGUSR1, signal.SIGTERM):
        with subprocess.Popen(command, env=slurm) as job:
            while not any(run.status.steps > saved for run in Runs()):
                assert job.poll() is None
                time.sleep(0.02)
            os.kill(int((tmp_path / "step").read_text()), number)
        run = Runs().find("job-7")
        assert (job.returncode, run.status.state) == (130, "stopped")
        saved = run.status.steps
    assert (tmp_path / "asked").read_text() == "requeue 7\n" * 2
    episodes = run.episodes()["episode"]
    assert episodes.tolist() == list(range(len(episodes)))
