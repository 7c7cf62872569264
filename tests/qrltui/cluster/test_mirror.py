"""What travels between the driver and a node."""

import os
import subprocess
import sys

import pytest

from qrltui.cluster import mirror
from qrltui.cluster.mirror import Change
from qrltui.envs.errors import TrainingError
from qrltui.store.files import replace_text


@pytest.fixture
def folders(tmp_path):
    for name in ("node", "home"):
        (tmp_path / name / "checkpoints").mkdir(parents=True)
        (tmp_path / name / "episodes.csv").write_text("a,b\n1,2\n")
    return tmp_path / "node", tmp_path / "home"


def contents(folder):
    return {p.relative_to(folder): p.read_bytes() for p in folder.rglob("*") if p.is_file()}


def test_only_what_is_new_is_sent_and_logs_come_before_checkpoints(folders):
    node, home = folders
    follower = mirror.Follower(node)
    assert follower.changes() == []
    for name in ("status.json", "checkpoints/latest.npz", "checkpoints/zzz.npz", "unheard-of"):
        replace_text(node / name, name)
    with (node / "episodes.csv").open("a") as log:
        log.write("3,4\n")
    changes = follower.changes()
    assert changes[0] == Change("episodes.csv", b"3,4\n", 8)
    assert [change.name for change in changes[1:]] == [
        "unheard-of",
        "checkpoints/zzz.npz",
        "checkpoints/latest.npz",
        "status.json",
    ]
    mirror.apply(home, changes)
    assert contents(home) == contents(node) and follower.changes() == []


def test_a_log_that_was_cut_back_and_a_file_that_is_gone_follow(folders):
    node, home = folders
    for folder in folders:
        (folder / "old.npz").write_text("ahead of the checkpoint")
    follower = mirror.Follower(node)
    (node / "old.npz").unlink()
    # In place, as when a replaced file gets its old inode again.
    (node / "episodes.csv").write_text("a,b\n5,6\n7,8\n")
    mirror.apply(home, follower.changes())
    assert contents(home) == contents(node)


@pytest.mark.parametrize(
    "name",
    ["../x", "a/../../x", "ABSOLUTE", "", ".", "link/x", "config.toml", "LOCK", "stop", "a\0b"],
)
def test_a_node_cannot_write_outside_the_folder_or_redefine_the_run(folders, tmp_path, name):
    _, home = folders
    (home / "link").symlink_to(tmp_path)
    before = sorted(os.listdir(tmp_path)), sorted(os.listdir(home))  # noqa: PTH208
    name = name.replace("ABSOLUTE", str(tmp_path / "x"))
    with pytest.raises(TrainingError, match="has no place"):
        mirror.apply(home, [Change("fine", b"x"), Change(name, b"x")])
    assert (sorted(os.listdir(tmp_path)), sorted(os.listdir(home))) == before  # noqa: PTH208


def test_links_and_pipes_stay_at_home(folders, tmp_path):
    _, home = folders
    (tmp_path / "secret").write_text("x")
    (home / "views.npz").symlink_to(tmp_path / "secret")
    (home / "recordings").symlink_to(tmp_path)
    os.mkfifo(home / "pipe")
    assert [change.name for change in mirror.whole_folder(home)] == ["episodes.csv"]


MODULE = """
import gymnasium
from helper import LIMIT
gymnasium.register("Own-v0", "gymnasium.envs.classic_control:CartPoleEnv", max_episode_steps=LIMIT)
"""
PACK = """
import pickle
from qrltui.cluster.luggage import luggage_for
from qrltui.config import validate
from qrltui.named_code import named_code
from qrltui.envs.trust import lend
from qrltui.plan import make_plan
lend(named_code({"env.id": "own:Own-v0"}))
choices = make_plan({"env.id": "own:Own-v0"}).config.as_choices()
luggage = luggage_for([validate(choices | {"autoencoder.pretrained": "coder.npz"})])
pickle.dump((choices, luggage), open("../sent", "wb"))
"""
UNPACK = """
import pathlib, pickle
from qrltui.config import validate
from qrltui.named_code import named_code
from qrltui.envs.making import make_env
from qrltui.envs.trust import lend
choices, luggage = pickle.load(open("sent", "rb"))
places = luggage.unpack(pathlib.Path("node").absolute())
lend(named_code(choices))
make_env(validate(choices).env)
import helper
print(helper.LIMIT, open(places["coder.npz"]).read())
"""


def test_own_modules_and_autoencoders_reach_a_node_that_has_other_files(tmp_path):
    (home := tmp_path / "home").mkdir()
    files = {"own.py": MODULE, "helper.py": "LIMIT = 7", "private.py": "", "coder.npz": "weights"}
    for name, text in files.items():
        (home / name).write_text(text)
    subprocess.run([sys.executable, "-P", "-c", PACK], cwd=home, check=True)
    (home / "helper.py").write_text("LIMIT = 1000")
    (home / "coder.npz").unlink()
    said = subprocess.check_output([sys.executable, "-P", "-c", UNPACK], cwd=tmp_path, text=True)
    assert said.split() == ["7", "weights"]
    assert {path.name for path in (tmp_path / "node").rglob("*.py")} == {"own.py", "helper.py"}
