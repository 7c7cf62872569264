"""A photonic agent whose encoding sends far too many photons past the first cutoff."""

import json

import pytest

import qrltui
from qrltui.plan import make_plan

LEAKY = {
    "circuit.backend": "qumode",
    "circuit.layers": 1,
    "circuit.cutoff": 3,
    "circuit.input_scale": 1.0,
    "run.steps": 2000,
}


def test_training_raises_the_cutoff_before_any_untrue_episode(runs_dir):
    run = qrltui.train(LEAKY)
    status = run.status
    assert status.cutoff > 3
    assert status.lowest_kept_norm >= 0.99 and run.metrics()["kept_norm"].min() >= 0.99
    assert "played again at cutoff" in status.notes[0] and not status.warning
    assert qrltui.load(run).evaluate(4)["kept_norm"] >= 0.99
    assert "kept only" in qrltui.load(run, cutoff=2).evaluate(4)["warning"]


def test_training_stops_when_no_higher_cutoff_fits(runs_dir):
    choices = LEAKY | {"learner.minibatch": 1, "learner.num_envs": 1}
    limit = (make_plan(choices).footprint().total_bytes + 1) / 1e9
    with pytest.raises(qrltui.TrainingError, match="no higher cutoff fits"):
        qrltui.train(choices | {"run.memory_gb": limit})


def test_a_fixed_cutoff_trains_on_and_is_marked(qrltui_process):
    run = qrltui.train(LEAKY | {"circuit.fixed_cutoff": True, "circuit.norm_weight": 0})
    shown = json.loads(qrltui_process("show", run.name, "--json").stdout)
    assert (shown["state"], shown["cutoff"]) == ("finished", 3)
    assert shown["kept_norm"] < 0.99
    assert "describe the truncation" in shown["warning"]
    assert "fixed cutoff" in qrltui_process("list").stdout


def test_the_norm_term_holds_the_energy_down(runs_dir):
    fixed = LEAKY | {"circuit.fixed_cutoff": True, "run.steps": 6000}
    free, held = (qrltui.train(fixed | {"circuit.norm_weight": weight}) for weight in (0, 30))
    assert free.status.kept_norm < 0.99 < held.status.kept_norm
