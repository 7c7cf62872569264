import csv
import json

import numpy as np
import pytest
from typer.testing import CliRunner

import qrltui
from qrltui.cli import app
from qrltui.robustness_report.options import parse_options
from qrltui.robustness_report.reading import make_point, read
from qrltui.robustness_report.results import Robustness, Scan

TINY = {
    "env.id": "FrozenLake-v1",
    "env.max_steps": 20,
    "autoencoder.type": "bits",
    "circuit.layers": 1,
    "circuit.head": "contiguous",
    "learner.type": "a2c",
    "noise.shots": 1,
}


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    return qrltui.train(settings=TINY, seeds=2, steps=64, runs_dir=tmp_path_factory.mktemp("runs"))


def test_every_prediction_has_shots_of_its_own(run):
    agent = qrltui.load(run, settings={"noise.shots": 4})
    outputs = np.array([agent.outputs(5) for _ in range(30)])
    np.testing.assert_allclose(4 * outputs, np.round(4 * outputs), atol=1e-4)
    assert len(np.unique(outputs.round(3), axis=0)) > 1


@pytest.mark.tensorflow
def test_a_point_is_what_eval_gives_and_is_saved(run, tmp_path):
    words = f"robustness {run.path} --episodes 200 --shots 1,100 --readout 0.5 --at-shots 1 --json"
    words += f" --depolarizing none --damping none -o {tmp_path / 'table.csv'}"
    done = CliRunner().invoke(app, words.split(), catch_exceptions=False)
    found = json.loads(done.stdout)
    assert [point["level"] for point in found["scans"]["shots"]["points"]] == [100, 1]
    wanted = qrltui.load(run, settings={"noise.readout": 0.5}).evaluate(200)["seeds"]
    returns = found["scans"]["readout"]["points"][1]["seed_returns"]
    assert returns == pytest.approx([seed["mean_return"] for seed in wanted])
    assert sum(returns) > 0
    last = list(csv.DictReader((tmp_path / "table.csv").read_text().splitlines()))[-1]
    assert (last["scan"], last["level"], float(last["seed_1"])) == ("readout", "0.5", returns[1])


def test_a_channel_of_the_other_kind_is_refused(run):
    with pytest.raises(qrltui.InputError, match="photon_loss: this is for qumodes"):
        qrltui.robustness(run, photon_loss=[0.1])


@pytest.mark.parametrize(
    "texts", [{"shots": "1.5"}, {"damping": "0.1,2"}, {"episodes": "1"}, {"at_shots": "many"}]
)
def test_bad_levels_are_refused_by_name(texts):
    with pytest.raises(qrltui.InputError, match=f"^{next(iter(texts))}: "):
        parse_options(texts)


@pytest.mark.parametrize("best", [500, -100])
def test_an_agent_breaks_where_its_loss_is_both_large_and_sure(best):
    exact = best + np.random.default_rng(0).normal(0, 5, (3, 20))
    one_mishap = np.r_[1500, np.zeros(19)]
    losses = {1000: 20, 100: one_mishap, 10: 200, 1: 480}
    scan = Scan(points=[make_point(n, exact - loss, exact, None) for n, loss in losses.items()])
    facts = {"name": "", "checkpoint": "", "actions": "", "episodes": 20, "at_shots": 0, "total": 5}
    point = make_point(0, exact, exact, None)
    read(Robustness(**facts, seeds=[0, 1, 2], exact=point, scans={"shots": scan}))
    assert (scan.holds_to, scan.breaks_at) == (100, 10)
    assert "breaks down at 10 shots" in scan.reading
    assert "More episodes" in scan.reading
    low, high = point.episode_interval
    assert (high - low) / 2 == pytest.approx(2.09 * exact.mean(0).std(ddof=1) / 20**0.5, rel=0.1)
