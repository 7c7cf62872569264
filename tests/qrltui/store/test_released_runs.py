"""Every release opens and resumes the runs of earlier ones, and refuses those of later ones."""

import json
import os
import shutil
from pathlib import Path

import numpy as np
import pytest

import qrltui
from qrltui import InputError, control
from qrltui.analysis.curves import run_curves
from qrltui.envs.making import make_env
from qrltui.plan import make_plan
from qrltui.store.files import load_arrays, save_arrays
from qrltui.store.recordings import load_episodes
from qrltui.store.runs import Runs
from qrltui.tui.feed import RunFeed

RELEASED = Path(__file__).with_name("released")
EXPECTED = {
    f"{path.parent.name}/{name}": facts
    for path in sorted(RELEASED.glob("*/expected.json"))
    for name, facts in json.loads(path.read_text()).items()
}
ENGINE = os.environ["KERAS_BACKEND"]


@pytest.mark.parametrize("source", EXPECTED)
def test_it_opens_whole(source, copied, command):
    run, expected = copied(source), EXPECTED[source]
    assert [row["state"] for row in json.loads(command("list", "--json"))] == [expected["state"]]
    assert json.loads(command("show", "run", "--json"))["steps"] > 0
    assert "Return" in command("show", "run")
    returns, seeds = run.episodes()["return"], run_curves(run).seeds
    in_curves = sum(seed.search_episodes + len(seed.returns) for seed in seeds)
    assert len(returns) == in_curves == expected["episodes"]
    assert returns.sum() == pytest.approx(expected["total_return"])
    assert len(run.metrics()["step"])
    assert all(load_episodes(path, run.plan.task) for path in run.recordings().values())
    assert "Return" in command("replay", "run", "--recorded", "last")
    feed = RunFeed(run)
    feed.refresh()
    assert not feed.problems and feed.views and feed.episodes
    assert bool(feed.search) == source.endswith("search")
    for which in ("latest", "best"):
        assert qrltui.load(run, which, engine=ENGINE).checkpoint == which


@pytest.mark.parametrize("source", [name for name in EXPECTED if "sweep/2" not in name])
def test_it_predicts_as_it_did_and_resumes(source, copied):
    run = copied(source)
    agent, env = qrltui.load(run, engine=ENGINE), make_env(run.config.env)
    outputs = [agent.outputs(env.reset(seed=seed)[0]) for seed in range(2)]
    np.testing.assert_allclose(outputs, EXPECTED[source]["outputs"], atol=1e-4)

    # The photonic run's pretrained file is not where its config says.
    steps, notes, before = run.status.steps, run.status.notes, run.episodes()
    qrltui.resume(run, steps=steps + run.config.steps_per_update)
    status, after = run.status, run.episodes()
    assert (status.state, status.steps) == ("finished", steps + run.config.steps_per_update)
    assert all("started over" in note for note in status.notes[len(notes) :])
    kept = before["step"] <= steps
    np.testing.assert_equal(
        {name: column[: kept.sum()] for name, column in after.items()},
        {name: column[kept] for name, column in before.items()},
    )
    for seed in status.seeds:
        assert after["episode"][after["seed"] == seed.seed].tolist() == list(range(seed.episodes))


def test_a_sweep_and_an_autoencoder_open(copied, command):
    copied("82aa34d/sweep", "sweep")
    assert "2 finished" in command("sweep", "sweep", "--report")
    plan = make_plan({"autoencoder.pretrained": str(RELEASED / "82aa34d/autoencoder.npz")})
    assert plan.config.autoencoder.hidden == (3,)


def as_format_2(path):
    save_arrays(path, load_arrays(path) | {"format": 2})


@pytest.mark.parametrize("status", [None, '{"state": "hibernating"}'])
def test_a_newer_run_is_named_and_left_alone(copied, command, contents, status):
    run = copied()
    copied(name="older")
    config = run.path / "config.toml"
    config.write_text(config.read_text().replace("format = 1", "format = 2\nnew = true"))
    if status:
        (run.path / "status.json").write_text(status)
    (run.path / "lock").unlink()
    before = contents(run.path)
    assert [row["state"] for row in json.loads(command("list", "--json"))] == ["newer", "finished"]
    assert "format 2" in command("list")
    for verb in ("show", "resume", "eval", "replay", "verify", "compare", "overlay", "robustness"):
        with pytest.raises(InputError, match=r"format 2.*Upgrade") as refusal:
            command(verb, "run")
        assert "damaged" not in str(refusal.value)
    with pytest.raises(InputError, match="format 2"):
        command("train", run.path)
    assert "Left out run" in command("compare", "run", "older", "--window", 2)
    with pytest.raises(InputError, match="format 2"):
        command("compare", "run", "older", "--window", 2, "--json")
    assert contents(run.path) == before


@pytest.mark.parametrize("which", ["latest", "best"])
def test_nothing_falls_back_from_a_newer_checkpoint(copied, contents, which):
    run = copied()
    shutil.copy(run.checkpoint_path(), run.checkpoint_path("previous"))
    as_format_2(run.checkpoint_path(which))
    before = contents(run.path)
    with pytest.raises(InputError, match=f"{which}.npz has format 2"):
        qrltui.load(run, which)
    with pytest.raises(InputError, match=f"{which}.npz has format 2"):
        control.resumed_job(Runs().find("run"), {"run.steps": 999, "run.engine": ENGINE})
    assert contents(run.path) == before


def test_a_newer_autoencoder_is_refused(tmp_path):
    path = shutil.copy(RELEASED / "82aa34d/autoencoder.npz", tmp_path)
    as_format_2(Path(path))
    with pytest.raises(InputError, match=r"autoencoder\.npz has format 2"):
        make_plan({"autoencoder.pretrained": path})
