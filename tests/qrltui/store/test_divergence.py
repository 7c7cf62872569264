"""A seed that diverges is named, leaves the others as they would have been, and still counts."""

import json

import numpy as np
import pytest

import qrltui
from qrltui import InputError, TrainingError, control
from qrltui.agents.step import Step
from qrltui.analysis.comparison import Recipe, compare
from qrltui.analysis.curves import load_curves
from qrltui.drawing.curves import Curves, Framing
from qrltui.store.files import load_arrays, save_arrays, under
from qrltui.store.recordings import load_episodes, load_views
from qrltui.store.runs import Runs
from qrltui.sweeps.axes import parse_axes
from qrltui.sweeps.ranking import Ranker
from qrltui.sweeps.search import Search
from qrltui.sweeps.sweep import plan_sweep
from qrltui.worker.jobs import work

PHOTONIC = {"circuit.backend": "qumode", "circuit.layers": 1, "autoencoder.type": "linear"}
# Any keyword keeps it on the host, where an action that is not finite would end the run.
ON_HOST = {"env.id": "Pendulum-v1", "env.kwargs.g": 9.0}
SEARCH = {"circuit.backend": "qubit", "autoencoder.type": "linear", "search.type": "evolution"}
SEARCH |= {"search.population": 2, "search.generations": 1, "search.genes": 4, "search.steps": 128}


def poison(run, rows):
    """Their next update makes weights that are not finite."""
    saved = load_arrays(run.checkpoint_path())
    (key,) = (key for key in saved if key.endswith("optimizer/momentum"))
    saved[key][rows] = np.nan
    save_arrays(run.checkpoint_path(), saved)
    return saved


def rows_of(log, seeds):
    return {name: log[name][np.isin(log["seed"], seeds)] for name in log.keys() - {"seconds"}}


@pytest.mark.parametrize("chosen", [PHOTONIC, ON_HOST, SEARCH], ids=["photonic", "host", "search"])
def test_the_others_train_on_as_they_would_have(tiny, copied, chosen):
    chosen = tiny | chosen
    if chosen["circuit.backend"] != "classical":
        del chosen["circuit.hidden"]
    sound = qrltui.train(chosen, steps=192, name="sound")
    hurt = copied(sound.path, "hurt")
    before = poison(hurt, 0)
    work([control.resumed_job(run, {"run.steps": 1600}) for run in (sound, hurt)])
    assert (hurt.status.state, hurt.status.diverged) == ("finished", {0: 192})
    assert hurt.status.cutoff == sound.status.cutoff and not sound.status.warning
    for read in (qrltui.Run.episodes, qrltui.Run.metrics):
        np.testing.assert_equal(rows_of(read(hurt), [1, 2]), rows_of(read(sound), [1, 2]))
        assert rows_of(read(hurt), [0])["step"].max() <= 192
    after, unhurt = (under("weights", load_arrays(run.checkpoint_path())) for run in (hurt, sound))
    for name, weights in after.items():
        np.testing.assert_array_equal(weights[1:], unhurt[name][1:])
        np.testing.assert_array_equal(weights[0], before[f"weights/{name}"][0])
    assert load_views(hurt.views_path, hurt.plan.task).seeds.tolist() == [1, 2]
    assert [one.seed for one in load_episodes(hurt.recording_path(), hurt.plan.task)] == [1, 2]


def test_a_divergence_within_a_call_keeps_the_last_finite_weights(
    tiny, halves, runs_dir, monkeypatch
):
    scheduled = Step.scheduled

    def with_endless_rate(step, state, numbers):
        from keras import ops

        numbers, key = scheduled(step, state, numbers), "learner.learning_rate"
        is_hit = ops.logical_and(ops.equal(state.seeds, 1), ops.equal(state.update, 10))[:, None]
        return numbers | {key: ops.where(is_hit, numbers[key] * np.inf, numbers[key])}

    monkeypatch.setattr(Step, "scheduled", with_endless_rate)
    monkeypatch.setattr("qrltui.worker.training._SECONDS_PER_CALL", 1e9)
    monkeypatch.setattr("qrltui.worker.training._LONGEST_CALL", 1e9)
    run = qrltui.train(tiny | {"run.episodes": 60}, steps=10**5)
    assert (run.status.state, run.status.diverged) == ("finished", {1: 320})
    # Only the others must reach the goal of episodes.
    assert 60 <= min(run.status.seeds[0].episodes, run.status.seeds[2].episodes) < 65
    ours, at_320 = (under("weights", load_arrays(r.checkpoint_path())) for r in (run, halves[0]))
    for name, weights in ours.items():
        np.testing.assert_allclose(weights[1], at_320[name][1], atol=1e-5)
    with pytest.raises(InputError, match="already trained"):
        qrltui.resume(run)


def test_every_report_names_it_and_counts_it_as_the_lowest_return(tiny, runs_dir, command):
    search = Search(None, tiny | {"run.steps": 320}, parse_axes(["learner.entropy=0.01"]))
    sweep = plan_sweep(search, Runs(), "sweep")
    work(sweep.make_jobs(sweep.to_train()))
    (run,) = sweep.started
    poison(run, 0)
    qrltui.resume(run, steps=640)
    log, status = run.episodes(), run.status
    lowest, own = log["return"].min(), [log["return"][log["seed"] == seed] for seed in range(3)]
    assert lowest < own[0].mean()
    assert status.mean_return == pytest.approx(np.mean([lowest, own[1].mean(), own[2].mean()]))
    said = "Seed 0 diverged at step 320, and from there counts as the run's lowest return"
    for words in (["show"], ["eval"], ["compare", "--window", 10], ["overlay"]):
        assert said in command(*words, run.name)
    drawn = Curves.of_returns(run)
    drawn.refresh()
    assert drawn.series("return", Framing()).y[-1] == pytest.approx(status.mean_return)
    assert "3 (1 diverged)" in command("list")

    result = json.loads(command("eval", run.name, "--json"))
    assert [seed["diverged_at"] for seed in result["seeds"]] == [320, None, None]
    means = [seed["mean_return"] for seed in result["seeds"]]
    assert means[0] <= min(lowest, *means) and result["mean_return"] == pytest.approx(
        np.mean(means)
    )
    assert qrltui.load(run).play().seed == 1
    with pytest.raises(InputError, match="Seed 0 diverged at step 320"):
        qrltui.load(run).play(seed=0)
    assert not qrltui.load(run, "best").diverged

    # It has fewer episodes than this window, and is not left out for that.
    (score,) = compare(load_curves([run.name], Runs()), Recipe(window=40)).scores
    assert len(own[0]) < 40
    assert (score.seeds[0].episodes, score.seeds[0].final_return) == (len(own[0]), lowest)
    (row,) = Ranker(sweep, Recipe(window=40)).rank().rows
    assert row.rank == 1 and said in row.note
    finals = [lowest, own[1][-40:].mean(), own[2][-40:].mean()]
    assert row.scores["final_return"].value == pytest.approx(np.mean(finals))

    (run.path / "status.json").unlink()
    assert qrltui.resume(run, steps=672).status.warning.startswith("Seed 0 diverged at step 320")
    poison(run, [1, 2])
    with pytest.raises(
        TrainingError, match=r"Seeds 0 .step 320., 1 .step 672., 2 .* no seed is left"
    ):
        qrltui.resume(run, steps=1000)
