import json
from pathlib import Path

import numpy as np
import pytest

import qrltui
from qrltui.agents.pretraining import learning_rates, pretrain
from qrltui.agents.start import random_states
from qrltui.envs.steppers import make_stepper
from qrltui.plan import make_plan
from qrltui.store.files import load_arrays, under


def pretrained(choices):
    plan = make_plan({"autoencoder.mode": "frozen"} | choices)
    stepper = make_stepper(plan.config.env, plan.task, "float32")
    return plan, stepper, pretrain(plan.blueprint, stepper, [0, 1], "float32")


def test_the_papers_schedule():
    rates = learning_rates("paper", 20_000)[[0, 249, 250, 500, 750, 1000, 1250, 1500, 19_999]]
    assert rates.tolist() == [0.05, 0.05, 0.01, 0.005, 0.001, 0.0005, 0.0001, 0.00005, 0.00005]


def test_pca_leaves_the_smallest_eigenvalues_and_a_dense_autoencoder_does_about_as_well():
    plan, stepper, pca = pretrained({"autoencoder.type": "pca", "pretrain.train_share": 0.5})
    states = random_states(plan.blueprint, stepper, [0, 1], 4096, "float32")
    scaled = states * pca.start.normalizer.scale[:, :, None]
    least = [np.linalg.eigvalsh(np.cov(seen))[:2].sum() / 4 for seen in scaled]
    np.testing.assert_allclose(pca.loss, least, rtol=0.35)
    assert (pretrained({})[2].loss < 1.5 * pca.loss).all()


@pytest.mark.parametrize(
    "choices",
    [
        {"pretrain.schedule": "paper", "pretrain.epochs": 5},
        {"autoencoder.type": "variational", "pretrain.epochs": 5},
        {"env.id": "FrozenLake-v1", "pretrain.epochs": 20, "pretrain.observations": 1000},
    ],
)
def test_the_held_out_loss_falls(choices):
    result = pretrained(choices)[2]
    assert (result.loss < 0.3 * result.first_loss).all()


def test_a_saved_autoencoder_serves_hot_and_frozen_runs(qrltui_process, tmp_path, on_engine):
    path = tmp_path / "coder.npz"
    words = ("pretrain", "--latent", 3, "--seeds", 2, "--set", "pretrain.epochs=3", "--out", path)
    assert len(json.loads(qrltui_process(*words, *on_engine, "--json").stdout)["seeds"]) == 2
    assert "already exists" in qrltui_process(*words, status=2).stderr
    given = under("weights", load_arrays(path))
    again = qrltui.pretrain(
        out=tmp_path / "again.npz", latent=3, seeds=2, settings={"pretrain.epochs": 3}
    )
    for name, values in under("weights", load_arrays(Path(again["path"]))).items():
        np.testing.assert_allclose(values, given[name], atol=1e-3)
    choices = {"autoencoder.pretrained": str(path), "learner.l2": 0.01, "run.steps": 2000}
    for mode in ("hot", "frozen"):
        run = qrltui.train("cartpole-qubit", seeds=2, settings=choices | {"autoencoder.mode": mode})
        trained = under("weights", load_arrays(run.checkpoint_path()))
        unchanged = {np.array_equal(trained[name], values) for name, values in given.items()}
        assert unchanged == {mode == "frozen"}
    with pytest.raises(qrltui.InputError, match="was made with 3"):
        qrltui.train(choices, latent=2)
    with pytest.raises(qrltui.InputError, match="Pretrain on this environment"):
        qrltui.train(choices, env="Acrobot-v1")


def test_a_frozen_run_pretrains_by_itself(runs_dir):
    choices = {"autoencoder.mode": "frozen", "pretrain.epochs": 3, "run.seeds": 2}
    plan, _, alone = pretrained(choices)
    trained = load_arrays(qrltui.train(choices, steps=1000).checkpoint_path())
    for name, values in plan.blueprint.name_weights(alone.start.weights).items():
        is_frozen = name.startswith(("encoder", "decoder"))
        assert np.array_equal(trained[f"weights/{name}"], values) == is_frozen
