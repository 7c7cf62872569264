"""Ray's options, packing, ASHA and Optuna, on made-up runs. No Ray instance starts."""

import json
import shlex
from pathlib import Path

import numpy as np
import pytest

from qrltui.cluster import instance
from qrltui.cluster.options import Executor, Tuning
from qrltui.cluster.packing import pack
from qrltui.envs.errors import InputError
from qrltui.sweeps.search import read_search
from qrltui.sweeps.sweep import open_sweep

RATES = ["cartpole-qubit", "--vary", "learner.learning_rate=log:1e-3:1e-1:3"]


@pytest.mark.parametrize(
    ("flags", "reason"),
    [
        ("--executor slurm", "'local' or 'ray'"),
        ("--cpus-per-trial 2", "Use --executor ray"),
        ("--executor ray --cpus-per-trial 0", "greater than or equal to 1"),
        ("--executor ray --gpus-per-trial 0 --device gpu", "does not go with --device gpu"),
        ("--executor ray --gpus-per-trial 1e-5", "too small a share"),
        ("--executor local --address 127.0.0.1:1", "Use --executor ray"),
        ("--executor local --early-stop asha", "need Ray"),
        ("--address local", "HOST:PORT"),
        ("--sampler optuna", "Add --samples"),
        ("--grace 5", "Add --early-stop asha"),
    ],
)
def test_options_that_make_no_sense_are_refused(runs, sweep_command, flags, reason):
    with pytest.raises(InputError, match=reason):
        sweep_command(*RATES, *flags.split())
    assert not runs.folder.exists()


def test_a_missing_extra_names_its_install_line(runs, sweep_command, monkeypatch):
    monkeypatch.setattr("qrltui.envs.extras.find_spec", lambda name: name != "ray")
    with pytest.raises(InputError, match=r"ray is not installed.*pip install.*ray\[tune\].*optuna"):
        sweep_command(*RATES, "--executor", "ray")


def test_no_local_instance_starts_on_a_release_that_was_not_checked(monkeypatch):
    monkeypatch.setattr(instance, "version", lambda name: "2.610.0")
    with pytest.raises(InputError, match=r"2\.610\.0 is installed.*--address"):
        instance.isolate()


@pytest.mark.parametrize(("share", "slots"), [(0, 64), (1, 2), (0.6, 2), (0.4, 4), (0.1, 20)])
def test_a_share_of_a_gpu_never_spans_two(share, slots):
    fitness = pytest.importorskip("qrltui.cluster.fitness")
    node = {"Alive": True, "Resources": {"CPU": 64.0, "GPU": 2.0, "memory": 1e12}}
    assert fitness.Needs(1, share, 10**6).slots_on(node) == slots


def test_a_file_holds_the_options_but_cannot_join_a_cluster_by_itself(runs, sweep_command):
    pytest.importorskip("optuna")
    chosen = {"sampler": "optuna", "early_stop": "asha", "grace": 20, "address": "127.0.0.1:1"}
    lines = [f"{key} = {json.dumps(value)}" for key, value in chosen.items()]
    lines = ["[sweep]", "samples = 3", *lines, "[sweep.vary]", "circuit.layers = [1, 2, 3]"]
    Path("f.toml").write_text("\n".join(lines))
    search = read_search("f.toml")
    Path("again.toml").write_text(search.as_toml())
    again = read_search("again.toml")
    assert again.tuning.given | again.executor.given == chosen
    assert "--grace 20 --address 127.0.0.1:1" in shlex.join(shlex.split(search.command_line()))
    assert search.with_options({"executor": "local"}).executor == Executor(executor="local")
    with pytest.raises(InputError, match=r"To join it, add --address 127.0.0.1:1"):
        sweep_command("f.toml")
    assert not runs.folder.exists()


def test_variants_that_can_share_a_call_fill_the_cluster_if_they_are_long(make_sweep, monkeypatch):
    monkeypatch.setattr("qrltui.cluster.packing.cores", lambda: 2)

    def sizes(steps, *more, slots=8, room=1e12, most=None):
        sweep = make_sweep("run.seed=int:1:16", *more, fixed={"run.steps": steps})
        plans = sweep.to_train()
        trials = pack(plans, dict.fromkeys(plans, 0), slots, room, most)
        assert sorted(name for trial in trials for name in trial) == sorted(plans)
        assert all(len({plans[name].shape for name in trial}) == 1 for trial in trials)
        return [len(trial) for trial in trials]

    assert sizes(1000) == [8, 8]
    assert sizes(10**9) == [2] * 8
    assert sizes(10**9, "learner.num_envs=2,4", slots=2) == [16, 16]
    assert sizes(1000, most=5) == [5, 5, 5, 1]
    assert sizes(1000, room=1) == [1] * 16


@pytest.mark.parametrize("order", [1, -1])
def test_asha_keeps_the_best_third_in_whichever_order_they_come(make_sweep, pretend, order):
    pruning = pytest.importorskip("qrltui.cluster.pruning")
    # Each ends as low as it begins high, so only the returns up to the rung can give this verdict.
    sweep = pretend(
        make_sweep("run.seed=int:1:9", fixed={"run.steps": 1000}),
        lambda seed: ("stopped", [[order * seed] * 10 + [-order * seed] * 10] * 2),
    )
    statuses = {
        run: run.status.model_copy(update={"steps": run.status.total_steps // 5})
        for run in sweep.started
    }
    for run, status in statuses.items():
        run.write_status(status.model_copy(update={"seeds": []}))
    names, tuning = [run.name for run in sweep.started][::order], Tuning(early_stop="asha")
    pruner = pruning.Pruner(tuning, [])
    assert sorted(pruner.judge(statuses)) == sorted(names[:6])
    assert pruner.judge(statuses) == {}

    # After a resume the others still set the bar, though a lone variant is never pruned.
    worst, *others = sweep.started[::order]
    assert pruning.Pruner(tuning, []).judge({worst: statuses[worst]}) == {}
    assert [*pruning.Pruner(tuning, others).judge({worst: statuses[worst]})] == [worst.name]


def test_optuna_closes_in_on_the_best_and_goes_on_from_the_folder(runs, make_sweep, monkeypatch):
    proposing = pytest.importorskip("qrltui.cluster.proposing")

    def distance(variant):
        return abs(np.log10(variant.values["learner.learning_rate"]) + 3)

    def planned():
        axes = "learner.learning_rate=log:1e-8:1", "learner.clip=0.1,0.2"
        return make_sweep(*axes, samples=32, tuning=Tuning(sampler="optuna", at_once=4))

    planned().make_jobs({})
    monkeypatch.setattr(proposing.Sweep, "state_of", lambda *_: "finished")
    monkeypatch.setattr(proposing.Sweep, "run_of", lambda _, variant: variant)
    monkeypatch.setattr(proposing, "final_return_at", lambda variant: -distance(variant))
    while (sweep := open_sweep(runs, "s")).unproposed:
        assert len(proposing.Proposer(sweep, {}).propose(4)) == 4
    assert len({repr(variant.values) for variant in sweep.variants}) == 32
    assert planned().variants == sweep.variants
    # Of random draws, half lie more than 2 away.
    assert np.median([distance(variant) for variant in sweep.variants[16:]]) < 1
    with pytest.raises(InputError, match="exists with --sampler optuna"):
        make_sweep(*(f"{axis.key}={axis.text}" for axis in sweep.axes), samples=32)
