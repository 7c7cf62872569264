import json
import subprocess
import sys

import pytest

from qrltui import control
from qrltui.envs.errors import InputError
from qrltui.paper.experiments import EXPERIMENTS
from qrltui.paper.reproduction import plan_reproduction
from qrltui.store.runs import Runs

ROOMY = {"run.memory_gb": 1000}


@pytest.fixture
def runs(tmp_path):
    return Runs(tmp_path / "runs")


@pytest.mark.parametrize("figure", EXPERIMENTS)
@pytest.mark.parametrize("corrected", [False, True])
def test_the_quick_form_keeps_every_variant_and_is_quicker(runs, figure, corrected):
    full, quick = (plan_reproduction(figure, runs, q, corrected, (), ROOMY) for q in (False, True))
    for long, short in zip(full.variants, quick.variants, strict=True):
        assert (
            short.plan.blueprint.parameters["circuit"] == long.plan.blueprint.parameters["circuit"]
        )
        assert short.plan.blueprint.agent_parameters == long.plan.blueprint.agent_parameters
        assert (long.plan.config.run.seeds, short.plan.config.run.seeds) == (8, 3)
        assert 0 < short.seconds_left < long.seconds_left
    assert not runs.folder.exists()


@pytest.mark.parametrize("quick", [False, True])
def test_the_corrected_form_mends_the_four_faults(runs, quick):
    def faults(corrected):
        study = plan_reproduction("fig5", runs, quick, corrected, ["qumode"], ROOMY)
        pole, maze = (study.variants[index].plan for index in (1, 3))
        return [
            maze.task.best_return == pytest.approx(0.96),
            not pole.blueprint.parameters["output_scale"],
            pole.config.circuit.fixed_cutoff,
            pole.config.pretrain.divide_by == 255,
        ]

    assert all(faults(corrected=False))
    assert not any(faults(corrected=True))


@pytest.mark.parametrize(
    ("request_", "message"),
    [
        ({"figure": "fig8"}, "Use fig5, fig6, fig7"),
        ({"only": ["photon"]}, "no panel"),
        ({"overrides": {"run.episodes": 10}}, "averages 100 episodes"),
        ({"group": "../up"}, "inside"),
    ],
)
def test_a_bad_request_is_refused_before_any_run_is_made(runs, request_, message):
    with pytest.raises(InputError, match=message):
        plan_reproduction(**{"figure": "fig5", "runs": runs, "quick": True} | request_)
    assert not runs.folder.exists()


def test_a_reproduction_stops_goes_on_and_reports(runs):
    def reproduce(*options):
        command = "reproduce fig5 --quick --only cartpole-qubit --json --set run.episodes=120"
        words = [*command.split(), "--set", "pretrain.epochs=2", "--runs-dir", runs.folder]
        return subprocess.run(
            [sys.executable, "-m", "qrltui", *words, *options], capture_output=True, text=True
        )

    def planned():
        overrides = {"run.episodes": 120, "pretrain.epochs": 2}
        return plan_reproduction("fig5", runs, True, False, ["cartpole-qubit"], overrides)

    assert json.loads(reproduce("--detach").stdout)["name"] == "fig5-quick"
    planned().stop()
    assert [control.wait_until_idle(run).state for run in runs] == ["stopped"] * 2

    done = reproduce()
    (panel,) = json.loads(done.stdout)["panels"]
    assert [run["name"] for run in panel["runs"]] == [
        "cartpole-qubit-joint",
        "cartpole-qubit-frozen",
    ]
    assert [seed["episodes"] for run in panel["runs"] for seed in run["seeds"]] == [120] * 6
    assert "never reached" in (runs.folder / "fig5-quick/results.txt").read_text()
    assert (runs.folder / "fig5-quick/figure.png").read_bytes().startswith(b"\x89PNG")

    updated = [run.status.updated for run in runs]
    assert reproduce().stdout == done.stdout
    refused = reproduce("--seeds", "4")
    assert refused.returncode == 2 and "run.seeds = 3, not 4" in refused.stderr
    assert [run.status.updated for run in runs] == updated
