"""CSV, and events as TensorBoard's own reader finds them."""

import csv
import sys
from pathlib import Path
from types import ModuleType

import numpy as np
import pytest

import qrltui
from qrltui import control
from qrltui.plan import make_plan
from qrltui.store.runs import Runs
from qrltui.worker.journal import Journal

SMALL = {"run.seeds": 2, "run.seed": 3, "learner.num_envs": 4, "learner.rollout_steps": 128}


@pytest.fixture
def reader(monkeypatch):
    # This keeps TensorBoard from loading TensorFlow.
    monkeypatch.setitem(sys.modules, "tensorboard.compat.notf", ModuleType("notf"))
    from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

    return lambda folder: EventAccumulator(str(folder), {"scalars": 0})


def scalars(accumulator, tag):
    return [(event.step, event.value) for event in accumulator.Reload().Scalars(tag)]


def logged(rows, name, seed):
    own = rows["seed"] == seed
    return list(zip(rows["step"][own], rows[name][own], strict=True))


def opened(job):
    journal = Journal(job, None)
    journal.open()
    return journal


def update(journal, number):
    """One update of made-up training, in which about 100 episodes of each seed end."""
    generator, shape = np.random.default_rng(number), (1, 128, 2, 4)
    lengths = generator.integers(1, 9, shape) * (generator.random(shape) < 0.2)
    metrics = {name: np.full((1, 2), number / 2) for name in journal.plan.config.metrics}
    journal.record(generator.integers(50, size=shape).astype(float), lengths, metrics, 1.0)


def test_live_events_hold_no_step_twice_after_a_kill(runs_dir, reader):
    job = control.new_job(Runs(), make_plan(SMALL | {"run.tensorboard": True}))
    with job.lock:
        journal, folder = opened(job), job.run.tensorboard_path / "seed-4"
        update(journal, 1)
        journal.save({"seeds": journal.seeds}, 8)
        update(journal, 2)
        watching = reader(folder)
        assert scalars(watching, "train/entropy") == [(512, 0.5), (1024, 1.0)]
        # Killed in the middle of a record, and ahead of its checkpoint.
        with next(folder.iterdir()).open("ab") as file:
            file.write(b"\x30\0\0")
        update(opened(job), 3)
    for accumulator in (watching, reader(folder)):
        assert scalars(accumulator, "train/entropy") == [(512, 0.5), (1024, 1.5)]
        assert scalars(accumulator, "episode/return") == logged(job.run.episodes(), "return", 4)


def test_curves_are_those_of_the_logs(runs_dir, reader, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    job = control.new_job(Runs(), make_plan(SMALL), "=1+1")
    with job.lock:
        journal = opened(job)
        update(journal, 1), update(journal, 2)
    assert not job.run.tensorboard_path.exists()
    episodes = job.run.episodes()
    for _ in range(2):
        qrltui.export(job.run, "out", ["csv", "losses", "tensorboard"], overwrite=True)
    for seed in (3, 4):
        found = scalars(reader(f"out/tensorboard/seed-{seed}"), "episode/length")
        assert found == logged(episodes, "length", seed)

    qrltui.export(job.run, "one.csv", seed=4)
    rows = list(csv.DictReader(Path("one.csv").read_text().splitlines()))
    returns = episodes["return"][episodes["seed"] == 4]
    assert [float(row["return"]) for row in rows] == returns.tolist()
    means = [returns[max(at - 99, 0) : at + 1].mean() for at in range(len(returns))]
    assert len(means) > 150 and [float(row["mean_return"]) for row in rows] == pytest.approx(means)
    losses = csv.DictReader(Path("out/losses.csv").read_text().splitlines())
    assert [row["seed"] + ":" + row["kl"] for row in losses] == ["3:0.5", "3:1", "4:0.5", "4:1"]


def test_a_status_keeps_the_digits_of_a_tiny_score(runs_dir):
    job = control.new_job(Runs(), make_plan({"run.seeds": 2}))
    with job.lock:
        journal, shape = opened(job), (1, 128, 2, 4)
        metrics = {name: np.zeros((1, 2)) for name in journal.plan.config.metrics}
        journal.record(np.full(shape, 1.25e-8), np.ones(shape, int), metrics, 1.0)
    assert [seed.mean_return for seed in journal.status.seeds] == [1.25e-8] * 2
