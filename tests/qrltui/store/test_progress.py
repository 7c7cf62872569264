"""What a worker reports and keeps must follow the run, and not the clock."""

import gymnasium
import numpy as np
import pytest
from gymnasium.envs.classic_control import MountainCarEnv
from gymnasium.envs.registration import EnvSpec

import qrltui
from qrltui import control
from qrltui.agents import player
from qrltui.plan import make_plan
from qrltui.store.files import load_arrays
from qrltui.store.runs import Runs
from qrltui.worker import training
from qrltui.worker.jobs import work


def test_the_best_checkpoint_does_not_depend_on_speed(tiny, runs_dir, monkeypatch):
    def best(seconds_per_call, seconds_per_save):
        monkeypatch.setattr(training, "_SECONDS_PER_CALL", seconds_per_call)
        monkeypatch.setattr(training, "_SECONDS_PER_SEED", 0)
        monkeypatch.setattr(training, "_SECONDS_PER_SAVE", seconds_per_save)
        run = qrltui.train(tiny | {"env.max_steps": 30}, steps=32 * 130)
        return load_arrays(run.checkpoint_path("best"))

    slow, fast = best(0, 0), best(2, 100)
    assert np.isfinite(slow["score"]).all()
    np.testing.assert_equal(slow, fast)


def test_progress_and_time_left_follow_a_goal_of_episodes(tiny, runs_dir, monkeypatch):
    monkeypatch.setattr(training, "_next_time", lambda *_: 0)
    plan, seen = make_plan(tiny | {"run.episodes": 30, "run.steps": 10**6}), []
    work([control.new_job(Runs(), plan)], lambda _, status: seen.append(status.model_copy()))
    last = [status for status in seen if status.seconds_left][-1]
    assert last.share_done == min(seed.episodes for seed in last.seeds) / 30 > 0.8
    # At most 6 episodes of 12 steps are left.
    assert last.seconds_left * last.steps_per_second / len(last.seeds) < 100


def test_episodes_that_never_end_are_named(tiny, runs_dir, monkeypatch):
    spec = EnvSpec("test/Endless-v0", MountainCarEnv)
    monkeypatch.setitem(gymnasium.registry, spec.id, spec)
    endless = {key: value for key, value in tiny.items() if key != "env.max_steps"}
    run = qrltui.train(endless, env=spec.id, steps=32)
    assert "No episode ended in 32 steps" in run.status.warning
    monkeypatch.setattr(player, "LONGEST_EPISODE", 10)
    assert "6 episodes had not ended after 10" in qrltui.load(run).evaluate(2)["warning"]


def test_a_pretrained_file_does_not_overrule_standardizing(runs_dir, tmp_path):
    quick = {"pretrain.observations": 200}
    path = qrltui.pretrain(out=tmp_path / "a.npz", ae="pca", seeds=1, settings=quick)["path"]
    qrltui.dry_run(settings={"autoencoder.pretrained": path})
    with pytest.raises(qrltui.InputError, match=r"env\.standardize.*was made with false"):
        qrltui.dry_run(settings={"autoencoder.pretrained": path, "env.standardize": True})
