import json
import shutil

import numpy as np
import pytest
import tensorflow as tf

from qrltui import control
from qrltui.agent import Agent
from qrltui.analysis.curves import run_curves
from qrltui.envs.errors import InputError
from qrltui.envs.maze import MazeEnv
from qrltui.paper.importer import import_experiment
from qrltui.store.files import load_arrays
from qrltui.store.runs import Runs

CONFIG = {
    "env_name": "CartPole-v1", "env_workers": 2, "max_episode_len": 150,
    "use_latent_space_policy": True, "train_enc_policy": True, "ae_coeff_policy": 0.5,
    "encoder_classname": "DenseEncoder",
    "encoder_kwargs": {"hidden_layers": [4], "latent_dim": 2, "activation": "sigmoid"},
    "policy_name": "BasicQNNPolicy", "policy_module": "trap",
    "policy_kwargs": {"n_layers": 2, "nwires": 2, "use_data_reuploading": True},
    "critic_name": "DenseCritic", "critic_kwargs": {"hidden_sizes": [8, 4]},
    "critic_lr": 0.1, "policy_lr": 0.1, "epsilon_clip": 0.2, "entropy_coeff": 0.0,
    "gae_lambda": 0.9, "discount_factor": 0.9, "critic_loss_clipping": 0.2, "normalize_gae": True,
    "training_epochs": 1, "training_minibatch": 8, "replay_batch": 16,
}  # fmt: skip
MAZE = {
    "env_name": "latent_qrl_envs/Maze-v0",
    "env_kwargs": {
        "size": 24, "target_block_coords": [3, 1], "forbidden_blocks": [[1, 2]],
        "randomize_starting_point": False,
    },
}  # fmt: skip
LOG = "episode|worker_id|eplen|score|ts\n" + "".join(
    f"{i}|0|{10 + i}|{10.0 + i}|2024-03-21 12:48:0{2 * i}.5\n" for i in range(3)
)
LAYOUTS = [
    {"encoder": "encoder", "decoder": "decoder", "policy": "policy"},
    {part: f"{part}/{part}-10" for part in ("encoder", "decoder", "policy")},
    {"encoder": "encoder", "decoder": "decoder", "policy": "weights-61"},
]


class LowScore(AssertionError):
    """Apart from other failures, so that expecting it hides none of those."""


def save_layers(prefix, shapes, generator, biases=None):
    layers = [
        {"kernel": generator.normal(size=shape), "bias": generator.normal(size=bias)}
        for shape, bias in zip(shapes, biases or [shape[-1] for shape in shapes], strict=True)
    ]
    variables = [{name: tf.Variable(value) for name, value in layer.items()} for layer in layers]
    tf.train.Checkpoint(model=variables).write(str(prefix))
    return layers


def save_circuit(prefix, weights):
    tf.train.Checkpoint(weights=tf.Variable(weights)).write(str(prefix))


def make_folder(folder, config, seeds):
    for seed in seeds:
        (folder / f"results/{seed}/checkpoint").mkdir(parents=True)
        (folder / f"results/{seed}/progress.csv").write_text(LOG)
    (folder / "config.json").write_text(json.dumps(config))
    return folder / f"results/{seeds[0]}/checkpoint"


@pytest.fixture
def runs(tmp_path):
    return Runs(tmp_path / "runs")


@pytest.fixture(scope="module")
def original(tmp_path_factory):
    """Seeds 0, 2 and 10, each in a layout of its own, and what was saved for them."""
    folder, saved = tmp_path_factory.mktemp("theirs") / "study", {}
    make_folder(folder, CONFIG, [0, 2, 10])
    (folder / "trap.py").write_text("raise SystemExit('their code was run')")
    for seed, names in zip([0, 2, 10], LAYOUTS, strict=True):
        generator, place = np.random.default_rng(seed), folder / f"results/{seed}/checkpoint"
        encoder = save_layers(place / names["encoder"], [(4, 4), (4, 2)], generator)
        save_layers(place / names["decoder"], [(2, 4), (4, 4)], generator)
        saved[seed] = encoder, generator.normal(size=(2, 2, 3))
        save_circuit(place / names["policy"], saved[seed][1])
    # An older save, and a newer one that was cut short.
    for older in ("2/checkpoint/policy/policy-11", "10/checkpoint/weights-9"):
        save_circuit(folder / "results" / older, np.zeros((2, 2, 3)))
    (folder / "results/0/checkpoint/info.txt").write_text("{'episode': 1}")
    return folder, saved


@pytest.fixture
def folder(original, tmp_path):
    return shutil.copytree(original[0], tmp_path / "study")


def test_all_three_layouts_are_read(original, runs, monkeypatch):
    folder, saved = original
    monkeypatch.syspath_prepend(folder)
    run = import_experiment(folder, runs)
    arrays = load_arrays(run.checkpoint_path())
    assert (run.name, run.status.state) == ("study", "finished")
    assert (arrays["seeds"].tolist(), arrays["step"].tolist()) == ([0, 2, 10], [21, 33, 33])
    first_kernel = next(iter(run.plan.blueprint.weight_shapes))
    for row, (encoder, circuit) in enumerate(saved.values()):
        assert np.array_equal(arrays["weights/circuit"][row], circuit.ravel())
        assert np.array_equal(arrays[f"weights/{first_kernel}"][row], encoder[0]["kernel"])
    config, log = run.config, run.episodes()
    assert (config.env.max_steps, config.autoencoder.c_ae, config.critic.hidden) == (150, 1, (8,))
    assert log["step"].tolist() == [10] * 3 + [21] * 3 + [33] * 3
    assert log["seconds"][log["seed"] == 2].tolist() == [0, 2, 4]
    assert run.status.mean_return == 11
    with pytest.raises(InputError, match="no training state"):
        control.resumed_job(run)


def test_incomplete_seeds_keep_what_they_have(folder, runs):
    results = folder / "results"
    (results / "0/progress.csv").unlink()
    shutil.rmtree(results / "2/checkpoint")
    (results / "2/progress.csv").write_text(LOG + "3|0|1")
    (results / "10/checkpoint/decoder.index").unlink()
    (results / "11").mkdir()
    run = import_experiment(folder, runs, "group/mine")
    assert load_arrays(run.checkpoint_path())["seeds"].tolist() == [0, 10]
    assert [(one.seed, len(one.returns)) for one in run_curves(run).seeds] == [
        (0, 0),
        (2, 3),
        (10, 3),
    ]
    notes = " ".join(run.status.notes)
    for note in ("0 has no logged", "2 has no checkpoint", "10 has no decoder", "11 has no"):
        assert f"Seed {note}" in notes


@pytest.mark.parametrize(
    ("file", "content", "named"),
    [
        ("config.json", "{", "config.json is not valid JSON"),
        ("config.json", "[]", "config.json"),
        ("config.json", "{}", "config.json lacks the entry 'env_name'"),
        ("config.json", json.dumps(CONFIG | {"policy_name": "Mine"}), 'config.json.*"Mine"'),
        ("config.json", json.dumps(CONFIG | {"variational_ae": True}), "config.json.*variational"),
        ("config.json", json.dumps(CONFIG | {"policy_lr": "x"}), "config.json.*learning_rate"),
        ("config.json", json.dumps(CONFIG).replace("[4]", "[5]"), "encoder.index.*shapes"),
        (
            "config.json",
            json.dumps(CONFIG).replace('s": 2, "n', 's": 3, "n'),
            "policy.index.*shapes",
        ),
        ("results/10/progress.csv", LOG.replace("11.0", "x"), "10/progress.csv, line 3"),
        ("results/10/progress.csv", "garbage", "10/progress.csv"),
        ("results/10/checkpoint/encoder.index", "garbage", "10/checkpoint/encoder.index"),
        ("results/10/checkpoint/weights-61.data-00000-of-00001", "", "weights-61.data"),
        ("results/10/checkpoint/weights-61.data-00000-of-00001", None, "weights-61.data"),
    ],
)
def test_a_broken_import_names_the_file_and_leaves_no_run(folder, runs, file, content, named):
    (folder / file).unlink()
    if content is not None:
        (folder / file).write_text(content)
    with pytest.raises(InputError, match=named):
        import_experiment(folder, runs)
    assert not list(runs.folder.rglob("*.*"))


def test_a_name_that_is_taken_is_refused(original, runs):
    created = import_experiment(original[0], runs).status.created
    with pytest.raises(InputError, match="already taken"):
        import_experiment(original[0], runs)
    assert runs.find("study").status.created == created


def test_a_transposed_convolution_becomes_the_same_plain_one(tmp_path, runs):
    shape = {"conv_filters": [2, 3], "hidden_layers": [], "latent_dim": 4, "activation": "relu"}
    config = CONFIG | MAZE | {"encoder_classname": "Conv2DEncoderGeneric", "encoder_kwargs": shape}
    place, generator = make_folder(tmp_path / "maze", config, [0]), np.random.default_rng(0)
    save_layers(place / "encoder", [(3, 3, 1, 2), (3, 3, 2, 3), (108, 4)], generator)
    shapes = [(4, 108), (3, 3, 3, 3), (3, 3, 2, 3), (3, 3, 1, 2)]
    theirs = save_layers(place / "decoder", shapes, generator, [108, 3, 2, 1])[2]["kernel"]
    save_circuit(place / "policy", np.zeros((2, 4, 3)))
    run = import_experiment(tmp_path / "maze", runs)
    assert run.config.env.layout == "S.../...T/.#../...."
    decoder = run.plan.blueprint.coders[0].decoder.name
    ours = load_arrays(run.checkpoint_path())[f"weights/{decoder}/2/kernel"][0]
    image = generator.normal(size=(1, 5, 5, 3))
    expected = tf.nn.conv2d_transpose(image, theirs, (1, 5, 5, 2), 1, "SAME")
    assert np.allclose(tf.nn.conv2d(image, ours, 1, "SAME"), expected)


@pytest.mark.tensorflow
def test_the_cnn_control_acts_as_tensorflow_says(tmp_path, runs):
    policy = {"filter_counts": [4, 2, 2], "hidden_sizes": [5], "activation": "relu"}
    config = CONFIG | MAZE | {"use_latent_space_policy": False, "policy_name": "ConvImgActorV2"}
    place = make_folder(tmp_path / "cnn", config | {"policy_kwargs": policy}, [0])
    shapes = [(8, 8, 1, 4), (4, 4, 4, 2), (3, 3, 2, 2), (8, 5), (5, 4)]
    *convolutions, hidden, last = save_layers(place / "policy", shapes, np.random.default_rng(3))
    run = import_experiment(tmp_path / "cnn", runs)
    image = MazeEnv(run.config.env.layout).observe(5)
    x = image[None].astype(float)
    for layer, stride in zip(convolutions, (4, 2, 2), strict=True):
        x = np.maximum(tf.nn.conv2d(x, layer["kernel"], stride, "SAME") + layer["bias"], 0)
    logits = (
        np.maximum(x.ravel() @ hidden["kernel"] + hidden["bias"], 0) @ last["kernel"] + last["bias"]
    )
    assert x.any()
    assert np.allclose(Agent(run).outputs(image), tf.nn.softmax(logits), atol=1e-4)


@pytest.mark.parametrize(
    ("name", "least"),
    [
        ("fig5-cartpole-qubit-joint", 175),
        ("fig6-large-l3", 175),
        pytest.param(
            "fig5-cartpole-qumode-joint",
            150,
            marks=pytest.mark.xfail(
                strict=True,
                raises=LowScore,
                reason="with the listed outputs, these weights push left in every state",
            ),
        ),
        ("fig5-maze-qubit-joint", 0.0),
        ("fig7-maze-qumode-l3", 0.8),
    ],
)
def test_the_published_agents_act_and_score_as_published(published, runs, name, least):
    theirs = json.loads((published / f"agents/{name}.json").read_text())
    agent = Agent(import_experiment(published / "experiments" / theirs["experiment"], runs))
    maze = MazeEnv(solid_walls=False)
    for case in theirs["cases"][:4]:
        seen = case.get("observation") or maze.observe(
            maze.states.index((tuple(case["player_xy"]), 0))
        )
        assert np.allclose(agent.outputs(seen), case["action_probabilities"], atol=1e-4)
    if (score := agent.evaluate(100, sample=True)["mean_return"]) < least:
        raise LowScore(score)
