"""A folder for `qrltui import` cannot reach outside itself, or claim more than it holds."""

import json
import os
import pickle

import pytest

from qrltui.envs.errors import InputError
from qrltui.paper.importer import import_experiment
from qrltui.paper.their_config import _RENAMED
from qrltui.store.runs import Runs

CONFIG = dict.fromkeys(_RENAMED, 0.5) | {
    "env_name": "CartPole-v1", "env_workers": 2, "max_episode_len": 150, "normalize_gae": True,
    "training_epochs": 1, "training_minibatch": 8, "replay_batch": 16, "ae_coeff_policy": 0.5,
    "use_latent_space_policy": False, "critic_name": "Other", "policy_name": "BasicQNNPolicy",
    "policy_kwargs": {"n_layers": 2, "nwires": 4, "use_data_reuploading": True},
}  # fmt: skip
LOG = "episode|worker_id|eplen|score|ts\n0|0|10|10.0|2024-03-21 12:48:00.5\n"


class Trap:
    def __init__(self, path):
        self.path = str(path)

    def __reduce__(self):
        return os.mkdir, (self.path,)


@pytest.fixture
def folder(tmp_path, runs_dir):
    (tmp_path / "study/results/0/checkpoint").mkdir(parents=True)
    (tmp_path / "study/results/0/progress.csv").write_text(LOG)
    (tmp_path / "study/config.json").write_text(json.dumps(CONFIG))
    return tmp_path / "study"


def refused(folder, cause):
    with pytest.raises(InputError, match=cause):
        import_experiment(folder, Runs())
    assert not list(Runs())


def test_pickles_are_left_unread(folder):
    for name in ("config.pkl", "results/0/checkpoint/policy.pkl", "results/0/checkpoint/policy"):
        (folder / name).write_bytes(pickle.dumps(Trap(folder / "ran")))
    assert import_experiment(folder, Runs()).status.mean_return == 10
    assert not (folder / "ran").exists()


@pytest.mark.parametrize("name", ["config.json", "results/0", "results/0/progress.csv"])
def test_a_link_out_of_the_folder_is_refused(folder, name):
    (folder / name).symlink_to((folder / name).rename(folder.parent / "elsewhere"))
    refused(folder, "leads out")


def test_a_pipe_is_not_waited_for(folder):
    os.mkfifo(folder / "results/0/checkpoint/info.txt")
    refused(folder, "not an ordinary file")


def test_sizes_are_checked_before_anything_is_built(folder, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr("qrltui.paper.importer.total_memory", lambda: 100)
        refused(folder, "more than fit")
    maze = {"env_name": "latent_qrl_envs/Maze-v0", "env_kwargs": {"size": 10**12}}
    (folder / "config.json").write_text(json.dumps(CONFIG | maze))
    refused(folder, "at most")
    (folder / "config.json").write_text("[" * 100_000)
    refused(folder, "config.json")


def test_an_index_that_claims_more_than_its_data_is_refused(folder):
    import tensorflow as tf

    prefix = folder / "results/0/checkpoint/policy"
    tf.train.Checkpoint(weights=tf.Variable(tf.zeros(100_000))).write(str(prefix))
    os.truncate(prefix.with_suffix(".data-00000-of-00001"), 10)
    refused(folder, "100,000 numbers cannot lie in 10 bytes")
