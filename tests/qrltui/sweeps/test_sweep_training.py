"""Real training: many runs in one worker."""

import json
import subprocess
import sys

import numpy as np
import pytest

from qrltui.worker import jobs
from qrltui.worker.jobs import work

RATES = "learner.learning_rate=0.001,0.03"


@pytest.fixture
def calls(monkeypatch):
    """The number of seeds in each training step that is compiled."""
    from qrltui.agents.trainer import Trainer

    sizes, build = [], Trainer.build

    def counting(self, *arguments):
        sizes.append(len(self.state.seeds))
        build(self, *arguments)

    monkeypatch.setattr(Trainer, "build", counting)
    return sizes


def train(sweep, watch=None):
    work(sweep.make_jobs(sweep.to_train()), watch)
    return sweep.started


def played(run):
    episodes = run.episodes()
    return np.stack([episodes[name] for name in ("seed", "step", "return")]).tolist()


def files(run):
    return {path: path.read_bytes() for path in run.path.rglob("*") if path.is_file()}


@pytest.mark.tensorflow
def test_variants_share_a_call_and_each_ends_or_goes_on_by_itself(make_sweep, sweep_command, calls):
    def stop_the_third(run, status):
        if "/3_" in run.name and status.state == "running":
            run.stop_path.touch()

    sweep = make_sweep(RATES, "learner.reward_scale=1,1e38")
    slow, diverged, fast, _ = train(sweep, stop_the_third)
    assert calls == [8]
    assert [run.status.state for run in sweep.started] == [
        "finished",
        "failed",
        "stopped",
        "failed",
    ]
    assert "no longer finite" in diverged.status.message and 0 < fast.status.steps < 1280

    before = files(slow), files(diverged)
    report = json.loads(sweep_command("s", "--json"))
    assert [one["state"] for one in report["variants"]] == ["finished"] * 2 + ["failed"] * 2
    assert (files(slow), files(diverged)) == before and calls == [8, 2]

    # The same variant, never stopped and in a call of its own.
    (alone,) = train(make_sweep("learner.learning_rate=0.03", "learner.reward_scale=1", name="one"))
    assert played(fast) == played(alone) != played(slow)


def test_a_stop_reaches_waiting_variants_and_a_resume_shares_the_call_again(make_sweep, calls):
    sweep = make_sweep("learner.epochs=1,2", RATES)
    order = []

    def stop_the_waiting_then_all(run, status):
        if status.state == "running" and not order:
            for waiting in sweep.started[2:]:
                if waiting.is_busy:
                    waiting.stop_path.touch()
        if status.state == "stopped":
            order.append(run.name[2])
        if status.state == "running" and status.steps and order:
            sweep.stop()

    train(sweep, stop_the_waiting_then_all)
    assert order == ["3", "4", "1", "2"] and calls == [4]
    plans = dict(list(sweep.to_train().items())[:2])
    work(sweep.make_jobs(plans))
    assert [run.status.state for run in sweep.started] == ["finished"] * 2 + ["stopped"] * 2
    assert calls == [4, 4]


def test_a_photonic_variant_that_runs_away_leaves_the_others_their_cutoff(make_sweep):
    photonic = {"circuit.backend": "qumode", "circuit.layers": 1, "circuit.cutoff": 3}
    calm = {"circuit.input_scale": 0.01, "circuit.squeezing": 0.0, "circuit.initial_spread": 0.01}
    short = {"autoencoder.latent": 2, "circuit.fixed_cutoff": False, "run.steps": 192}
    sweep = make_sweep("learner.learning_rate=1e-5,1", fixed=photonic | calm | short)

    def stop_the_wild_one_once_it_is_alone(run, status):
        if status.state == "queued":
            run.stop_path.touch()

    steady, wild = train(sweep, stop_the_wild_one_once_it_is_alone)
    assert (steady.status.state, steady.status.cutoff, steady.status.notes) == ("finished", 3, [])
    assert (wild.status.state, wild.status.steps) == ("stopped", 64)


def test_a_background_worker_leaves_later_groups_to_a_fresh_one(make_sweep, monkeypatch):
    handed = []
    monkeypatch.setattr(jobs, "GROUPS_PER_PROCESS", 2)
    monkeypatch.setattr(jobs, "_train_in_turn", lambda group, _: group.live[0].end("finished"))
    monkeypatch.setattr(jobs, "detach", lambda *left: handed.extend(job.run for job in left))
    sweep = make_sweep("circuit.layers=1,2,3,4")
    work(sweep.make_jobs(sweep.to_train()), queued_at=1)
    assert handed == sweep.started[2:]


def test_more_variants_than_open_files_detach_and_stop(sweep_command):
    words = ["--vary", "run.seed=int:1:48", "--steps", "1000M", "--name", "many", "--detach"]
    limited = ["sh", "-c", 'ulimit -Sn 32 && exec "$@"', "sh", sys.executable, "-m", "qrltui"]
    command = [*limited, "sweep", "cartpole-classical", *words]
    started = subprocess.run(command, capture_output=True, text=True, check=True)
    report = json.loads(sweep_command("many", "--stop", "--json"))
    assert "qrltui sweep many --stop" in started.stdout
    assert [one["state"] for one in report["variants"]] == ["stopped"] * 48
