"""Whole diagnoses: their readings, the command, and what it refuses."""

import json
from importlib import import_module

import numpy as np
import pytest
from typer.testing import CliRunner

import qrltui
from qrltui.agents.initial import initial_weights
from qrltui.cli import app
from qrltui.diagnosis import scan
from qrltui.diagnosis.options import Options
from qrltui.diagnosis.results import Diagnosis, Gradients, Point, fitted_slopes
from qrltui.diagnosis.subject import named_run, of_config
from qrltui.envs.errors import InputError
from qrltui.plan import Plan, make_plan
from qrltui.sources import combine, presets
from qrltui.store.files import prefixed, save_arrays
from qrltui.store.recordings import Views, save_views
from qrltui.store.runs import Runs


@pytest.fixture(autouse=True)
def _own_folder_and_devices(runs_dir, monkeypatch):
    module = import_module("qrltui.cli.diagnose")
    monkeypatch.setattr(module, "claim_one_device", lambda _: None)


def own_size(source=None, latent=None, **circuit):
    settings = {"circuit": circuit}
    return qrltui.diagnose(source, widths=[], depths=[], draws=32, latent=latent, settings=settings)


def command(*words):
    result = CliRunner().invoke(app, ["diagnose", *words], catch_exceptions=False)
    assert result.exit_code == 0, result.output
    return result.stdout


@pytest.mark.tensorflow
def test_a_preset_that_learns_reads_as_trainable():
    found = qrltui.diagnose("cartpole-qubit", widths=[3], depths=[1], draws=32, two_design=True)
    assert (found.reading.verdict, found.reading.remedies) == ("trainable", [])
    assert [point.wires for point in found.widths] == [2, 3] == [p.wires for p in found.born]
    assert [point.layers for point in found.depths] == [1, 3]
    assert [(point.wires, point.angles, point.actions) for point in found.two_design] == [
        (3, 27, 2)
    ]
    # The last RZ on each qubit commutes with the CNOTs' permutation and with Z.
    assert list(found.reach.dead_angles) == [14, 17]
    assert found.measured == found.circuits == 4
    assert Diagnosis.model_validate_json(found.model_dump_json()) == found
    assert all(text in str(found) for text in ("Trainable.", "Against depth", "w14 of Rot("))


def test_circuits_measured_side_by_side_give_what_each_gives_in_turn(monkeypatch):
    given = {"widths": [3], "depths": [1], "states": 2}
    monkeypatch.setattr("qrltui.diagnosis.measuring.default_draws", lambda *_: 32)
    # With a number of draws, none is handed to a thread.
    side_by_side, in_turn = (qrltui.diagnose(**given, draws=draws) for draws in (None, 32))
    assert side_by_side.measured == 3
    assert (side_by_side.widths, side_by_side.depths) == (in_turn.widths, in_turn.depths)


def test_a_wide_deep_circuit_with_a_global_readout_reads_as_flat():
    found = own_size(
        latent=11,
        layers=5,
        initial_angles="uniform",
        initial_spread=6.28,
        readouts="".join(f"Z{wire}" for wire in range(11)),
        head="weights",
    )
    assert found.reading.verdict == "flat"
    assert "circuit.readouts" in found.reading.remedies[0]
    # A scrambled state of n qubits has a variance of about 2^−(n + 1).
    assert found.own.gradients["initial"].partial_variance == pytest.approx(2**-12, rel=0.3)


def test_a_circuit_that_is_blind_to_its_inputs_is_called_out():
    found = own_size(encoding="RZ", reupload=False, layers=1)
    assert (found.reading.verdict, found.reach.unseen_latent) == ("blind", [0, 1])
    assert found.own.gradients["uniform"].steepest > 0.3


def test_a_start_that_alone_is_nearly_level_is_no_plateau():
    found = own_size("paper/chen-frozenlake")
    assert found.own.gradients["initial"].steepest < 0.025
    assert found.reading.verdict == "trainable"


def test_an_observed_value_that_reaches_no_readout_is_named():
    gates = "; ".join(f"RY(x{wire}) {wire}; RY(w{wire}) {wire}" for wire in range(4)) + "; CNOT 2 1"
    settings = {"circuit.gates": gates, "circuit.initial_scale": 1.0}
    found = qrltui.diagnose(ae="none", draws=32, settings=settings)
    assert (found.reading.verdict, found.reach.unseen_latent) == ("doubtful", [3])
    assert found.reach.dead_angles == {3: "RY(w3) 3"}
    assert (found.circuits, found.own.layers, found.depths) == (1, None, [])


def test_a_cutoff_that_loses_the_norm_is_not_trusted():
    found = own_size("cartpole-qumode", layers=1, cutoff=2, fixed_cutoff=True, input_scale=1.0)
    assert found.own.kept_norm < 0.9
    assert (found.reading.verdict, found.born) == ("doubtful", [])
    assert "truncated" in found.reading.reasons[0]


@pytest.mark.tensorflow
def test_a_run_is_read_from_its_folder_alone():
    plan = make_plan({"circuit.gates": "RY(x0) 0; RY(w0) 0; RY(x1) 1; RY(w1) 1"})
    env = plan.config.env.model_copy(update={"id": "no_such_module:Task-v0"})
    plan = Plan.of(plan.config.model_copy(update={"env": env}), plan.task)
    named = plan.blueprint.name_weights(initial_weights(plan.blueprint, [0]))
    named["circuit"][:] = 0.2
    with Runs().creating("cartpole-qubit", plan) as run:
        facts = {"seeds": np.array([0]), "step": np.array([500]), "cutoff": np.array(8)}
        save_arrays(run.checkpoint_path(), prefixed("weights", named) | facts)
        save_views(run.views_path, Views(500, facts["seeds"], *[np.full((1, 5, 2), 0.5)] * 5))
    lines = command("cartpole-qubit", "--draws", "8", "--json", "--stream").splitlines()
    first, last = map(json.loads, lines)
    assert first["reading"] is None
    assert "a run at step 500" in last["examined"]
    # ⟨Z⟩ = cos(x + θ).
    assert last["own"]["gradients"]["trained"]["steepest"] == pytest.approx(np.sin(0.7), rel=1e-5)
    assert list(last["fisher"]) == ["uniform", "initial", "trained"]
    assert named_run("cartpole-qubit", Runs(), {"circuit.layers": 2}) is None


def test_slopes_count_halvings_and_leave_out_what_is_untrue():
    def point(wires, variance, kept_norm=None):
        figures = dict.fromkeys(Gradients.model_fields, variance)
        sizes = {"wires": wires, "layers": 1, "angles": 1, "draws": 8}
        return Point(**sizes, gradients={"uniform": figures}, kept_norm=kept_norm)

    points = [point(2, 1 / 4), point(5, 1 / 32), point(6, 7.0, kept_norm=0.5), point(8, 0.0)]
    slopes = fitted_slopes(points, "wires", ["uniform", "initial"])
    assert slopes["uniform"]["partial_variance"] == pytest.approx(-1)
    assert slopes["initial"]["partial_variance"] is None


def planned(source, **options):
    """The diagnosis before anything is measured."""
    subject = of_config(source, combine(source, {}))
    return next(scan.diagnose(subject, Options(**options)))


def test_sizes_that_cannot_be_had_are_left_out_with_their_reason():
    found = planned("frozenlake-dqn", widths=[2, 5, 36], depths=[])
    assert found.circuits == 2
    assert "Left out 2 qubits and 4 layers: each of the 4 actions needs" in found.notes[-2]
    assert "Left out 36 qubits" in found.notes[-1]


@pytest.mark.parametrize("name", [name for name in presets() if "/" not in name])
def test_every_preset_has_a_circuit_to_examine_or_is_refused(name):
    if make_plan(combine(name, {})).blueprint.circuit:
        assert "angles" in planned(name).examined
    else:
        with pytest.raises(InputError, match="no circuit"):
            planned(name)


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("cartpole-qubi", "no run, preset or TOML file .* Did you mean 'cartpole-qubit'"),
        ("absent.toml", "absent.toml"),
        ("--draws 3", "draws: 3 is not allowed"),
        ("--draws many", "draws: cannot read 'many'"),
        ("--widths 2;4", "widths: cannot read"),
        ("--depths 0", "depths: 0 is not allowed"),
        ("--actions 6", "power of two"),
        ("cartpole-qumode --actions 2", "photonic"),
        ("--seed -1", "run.seed"),
        ("--stream", "Add --json"),
        ("--latent 20 --draws 100000", "draws need about"),
        ("paper/fig5-maze-qumode-joint", "many minutes or hours"),
    ],
)
def test_bad_input_is_refused_by_name(words, message):
    with pytest.raises(InputError, match=message):
        command(*words.split())
