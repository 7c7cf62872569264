"""Sweeps on a real local Ray instance."""

import ipaddress
import json
import signal
import sys
import time
from contextlib import suppress
from importlib.util import find_spec

import numpy as np
import psutil
import pytest

from qrltui.cluster.options import Executor
from qrltui.store.files import load_arrays
from qrltui.store.recovery import resume_point
from qrltui.sweeps.api import sweep as sweep_from_python
from qrltui.sweeps.sweep import open_sweep

pytestmark = pytest.mark.skipif(
    not (find_spec("ray") and find_spec("jax")), reason="the extras ray and jax are not installed"
)
# Each worker loads the engine, and JAX does that in a third of the time.
LONG = {"run.steps": 10**7, "run.seeds": 1, "run.engine": "jax"}


def until(condition):
    deadline = time.monotonic() + 600
    while not (found := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.1)
    return found


def saved_steps(run):
    path = run.checkpoint_path()
    return int(load_arrays(path)["step"][0]) if path.exists() else 0


def is_gone(process):
    with suppress(psutil.NoSuchProcess):
        return not process.is_running() or process.status() == psutil.STATUS_ZOMBIE
    return True


@pytest.fixture
def drivers():
    """The drivers that this test has started. None outlives it."""
    before = psutil.Process().children()

    def find():
        fresh = (one for one in psutil.Process().children() if one not in before)
        return [one for one in fresh if not is_gone(one) and "qrltui.cluster" in one.cmdline()]

    yield find
    for driver in find():
        driver.kill()


def test_a_private_instance_survives_a_lost_worker_and_dies_with_its_driver(
    runs, make_sweep, drivers, monkeypatch
):
    # Neither may count: the instance is our own, and asks for its token.
    monkeypatch.setenv("RAY_ADDRESS", "127.0.0.1:1")
    monkeypatch.setenv("RAY_AUTH_MODE", "disabled")
    sweep = make_sweep("run.seed=3", fixed=LONG)
    sweep.start_on_ray(sweep.to_train(), Executor(executor="ray"))
    (run,), (driver,) = sweep.started, drivers()
    until(lambda: saved_steps(run) and run.recording_path().exists())
    assert run.status.state == "running" and run.is_busy

    family = [driver, *driver.children(recursive=True)]
    sockets = [one for process in family for one in process.net_connections("inet")]
    assert sum(one.status == psutil.CONN_LISTEN for one in sockets) >= 4
    for end in [end for one in sockets for end in (one.laddr, one.raddr) if end]:
        assert ipaddress.ip_address(end.ip.removeprefix("::ffff:")).is_loopback
    commands = {process: " ".join(process.cmdline()) for process in family}
    assert not any("dashboard.py" in command for command in commands.values())
    (raylet,) = [process for process in family if process.name() == "raylet"]
    variables = raylet.environ()
    assert (variables["RAY_USAGE_STATS_ENABLED"], variables["RAY_AUTH_MODE"]) == ("0", "token")
    assert not any(variables["RAY_AUTH_TOKEN"] in command for command in commands.values())

    (worker,) = [process for process in family if commands[process].startswith("ray::Node")]
    assert worker.nice() == driver.nice()
    if sys.platform == "linux":
        assert len(worker.cpu_affinity()) == 1
    # As when a scheduler warns the whole job.
    for process in family[1:]:
        with suppress(psutil.NoSuchProcess):
            process.send_signal(signal.SIGUSR1)
    warned = saved_steps(run)
    until(lambda: saved_steps(run) > warned or is_gone(raylet))
    assert not (is_gone(raylet) or is_gone(worker))
    worker.kill()
    until(lambda: run.status.notes)
    restart = saved_steps(run)
    until(lambda: saved_steps(run) > restart)
    assert ["lost" in note for note in run.status.notes] == [True]

    family = [driver, *driver.children(recursive=True)]
    driver.kill()
    until(lambda: all(map(is_gone, family)))
    assert run.status.state == "interrupted"

    assert [*sweep.to_train()] == [run.name]
    # Each episode is logged once, and the log holds all that the checkpoint counts.
    log, saved = run.episodes(), load_arrays(run.checkpoint_path())
    np.testing.assert_array_equal(log["episode"], np.arange(len(log["episode"])))
    assert np.sum(log["step"] <= saved["step"][0]) == saved["training/episodes"][0] > 0

    # The checkpoint before has arrived too, and fits the logs.
    run.checkpoint_path().write_bytes(b"damaged")
    point = resume_point(run, run.plan)
    assert point.which == "previous" and all(log.is_intact for log in point.logs.values())


def test_asha_prunes_and_a_stop_ends_optunas_search(runs, make_sweep, drivers, sweep_command):
    settings = make_sweep("run.seed=0").variants[0].settings | LONG
    # The first rung comes after 100,000 steps, and the end far too late to be reached.
    del settings["learner.learning_rate"]
    tuning = {"sampler": "optuna", "at_once": 2, "early_stop": "asha", "grace": 1, "reduction": 16}
    vary = {"learner.learning_rate": "log:1e-7:1e-2"}
    given = {
        "settings": settings,
        "samples": 9,
        "search_seed": 1,
        "name": "s",
        "variants_per_trial": 2,
    }
    sweep_from_python(None, vary, detach=True, **given, **tuning)
    (driver,) = drivers()
    first = open_sweep(runs, "s")
    slow, quick = sorted(first.variants, key=lambda one: one.values["learner.learning_rate"])
    until(lambda: not first.run_of(slow).is_busy)
    assert "at 1% of training" in first.run_of(slow).status.message

    report = json.loads(sweep_command("s", "--stop", "--json"))
    until(lambda: is_gone(driver))
    states = {one["name"]: one["state"] for one in report["variants"]}
    assert states.pop(first.name_of(slow)) == "pruned" and set(states.values()) == {"stopped"}
    assert first.name_of(quick) in states and len(states) <= 2
    assert first.refreshed().to_train(retry=True).keys() == states.keys()
    assert saved_steps(first.run_of(quick)) == first.run_of(quick).status.steps > 0
