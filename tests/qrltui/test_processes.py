"""The command as users run it: in processes that are stopped, interrupted and killed.

Those that name no engine take the default, TensorFlow, whichever the tests run on.
"""

import json
import os
import shutil
import signal
import subprocess
import sys
import time
import zipfile
from importlib.util import find_spec

import numpy as np
import psutil
import pytest

import qrltui
from qrltui.store.runs import Runs

ENDLESS = ("--steps", 10**9)
OWN_ENV = """
import gymnasium
from gymnasium.envs.classic_control import CartPoleEnv
gymnasium.register("Own-v0", CartPoleEnv, max_episode_steps=50)
"""


def wait_for(condition):
    deadline = time.monotonic() + 300
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


def python(code, **options):
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stderr
    return done.stdout


def without_time(run):
    return [line.rpartition(",")[0] for line in run.episodes_path.read_text().splitlines()]


@pytest.fixture
def endless(runs_dir):
    """A foreground run that has begun to train."""
    command = [sys.executable, "-P", "-m", "qrltui", "train", "--name", "a b", *map(str, ENDLESS)]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        try:
            wait_for(lambda: list(Runs()) and Runs().find("a b").status.steps)
            yield process, Runs().find("a b")
        finally:
            process.kill()


def test_ctrl_c_and_a_kill_lose_nothing(endless, qrltui_process):
    process, run = endless
    process.send_signal(signal.SIGINT)
    assert "To resume: qrltui resume 'a b'" in process.communicate()[0]
    assert (process.returncode, run.status.state) == (130, "stopped")

    # Killed with the log ahead of the checkpoint.
    stopped_at = run.status.steps
    qrltui_process("resume", run.name, "--detach")
    wait_for(lambda: run.status.steps > stopped_at)
    workers = psutil.process_iter(["cmdline"])
    next(one for one in workers if str(run.path) in (one.info["cmdline"] or ())).kill()
    wait_for(lambda: run.status.state == "interrupted")
    with run.episodes_path.open("a") as log:
        log.write("0,1,2,3,4,5\n0,1")

    total = int(run.episodes()["step"].max()) + 50_000
    qrltui_process("resume", run.name, "--steps", total)
    qrltui_process("train", "--name", "unbroken", "--steps", total)
    assert without_time(run) == without_time(Runs().find("unbroken"))


def test_a_users_own_environment_detached_then_stopped(qrltui_process, tmp_path, on_engine):
    (tmp_path / "study" / "envs").mkdir(parents=True)
    (tmp_path / "study" / "envs" / "own.py").write_text(OWN_ENV)
    words = ("train", "--env", "envs.own:Own-v0", "--detach", "--json", *ENDLESS, *on_engine)
    run = Runs().find(json.loads(qrltui_process(*words, cwd=tmp_path / "study").stdout)["name"])
    try:
        wait_for(lambda: run.status.steps or not run.status.is_active)
    finally:
        stopped = json.loads(qrltui_process("stop", run.name, "--json").stdout)
    assert (stopped["state"], stopped["device"][:3]) in (("stopped", "cpu"), ("stopped", "gpu"))
    assert "not training" in qrltui_process("stop", run.name, status=2).stderr
    listed = json.loads(qrltui_process("list", "--json").stdout)
    assert [(row["name"], row["state"]) for row in listed] == [("own-qubit", "stopped")]

    # From another folder, in another process, the normaliser is as it was saved.
    saved = run.checkpoint_path().read_bytes()
    result = json.loads(qrltui_process("eval", run.path, "--episodes", 3, "--json").stdout)
    assert result["actions"] == "likeliest"
    assert result["seeds"] == qrltui.load(run).evaluate(3)["seeds"]
    assert run.checkpoint_path().read_bytes() == saved


@pytest.mark.skipif(not find_spec("jax"), reason="needs the jax extra")
def test_both_engines_train_alike_and_open_each_others_checkpoints(qrltui_process):
    words = ("train", "--set", "run.precision=float64", "--device", "cpu")
    qrltui_process(*words, "--steps", 4096, "--name", "one", "--engine", "tensorflow")
    qrltui_process(*words, "--steps", 2048, "--name", "both", "--engine", "jax")
    qrltui_process("resume", "both", "--steps", 4096, "--engine", "tensorflow")
    assert without_time(Runs().find("one")) == without_time(Runs().find("both"))
    seen = np.random.default_rng(0).normal(0, 0.1, (100, 4))
    code = "import qrltui; agent = qrltui.load('one', engine='jax'); "
    code += f"print(agent.outputs({seen.tolist()}).tolist())"
    np.testing.assert_allclose(
        json.loads(python(code)), qrltui.load("one").outputs(seen), atol=1e-9
    )


def test_light_commands_import_no_framework(runs_dir):
    code = """
import sys, gymnasium
from qrltui.cli import app
gymnasium.make("qrltui.envs:qrltui/Maze-v0").reset()
for line in ("--help", "list", "presets", "train maze-qumode --dry-run"):
    app(line.split(), standalone_mode=False)
heavy = {"tensorflow", "jax", "keras", "torch", "pennylane", "piquasso", "textual", "matplotlib"}
assert not heavy & sys.modules.keys(), heavy & sys.modules.keys()
"""
    assert "462 amplitudes" in python(code)


def test_training_needs_no_peer_library_and_takes_gpu_memory_on_demand(runs_dir):
    code = """
import os, sys, qrltui
qrltui.train(steps=1)
assert not {"pennylane", "piquasso", "textual"} & sys.modules.keys()
print(os.environ["TF_FORCE_GPU_ALLOW_GROWTH"], os.environ["XLA_PYTHON_CLIENT_PREALLOCATE"])
"""
    environment = {key: value for key, value in os.environ.items() if not key.startswith("TF_")}
    users_choice = {"XLA_PYTHON_CLIENT_PREALLOCATE": "true"}
    assert python(code, env=environment | users_choice).split() == ["true", "true"]


@pytest.mark.tensorflow
def test_a_commands_engine_loads_without_its_optional_libraries():
    code = """
import os, sys
from qrltui.agents.startup import choose_engine, claim_one_device
claim_one_device("cpu")
choose_engine(os.environ["KERAS_BACKEND"])
assert "keras" in sys.modules and not {"scipy.signal", "matplotlib"} & sys.modules.keys()
import matplotlib
print(matplotlib.__name__)
"""
    assert python(code).split() == ["matplotlib"]


def test_doctor(qrltui_process):
    checks = {
        check["name"]: check for check in json.loads(qrltui_process("doctor", "--json").stdout)
    }
    assert "compiles and is right" in checks["tensorflow"]["detail"]


def test_the_wheel_has_one_import_name_and_leaves_agents_to_others(tmp_path, request):
    root, source = request.config.rootpath, tmp_path / "source"
    # Without the links, as a checkout on a file system that has none.
    for folder in ("qrltui", "agents", "envs"):
        skipped = shutil.ignore_patterns("__pycache__", "agents", "envs")
        shutil.copytree(root / folder, source / folder, ignore=skipped)
    for name in ("pyproject.toml", "README.md", "LICENSE"):
        shutil.copy(root / name, source)
    python("from setuptools import build_meta; build_meta.build_wheel('..')", cwd=source)
    with zipfile.ZipFile(next(tmp_path.glob("*.whl"))) as wheel:
        wheel.extractall(tmp_path / "site")
        packed = {name for name in wheel.namelist() if ".dist-info/" not in name}
    wanted = {
        "/".join(("qrltui", *path.relative_to(source).parts)).replace("qrltui/qrltui/", "qrltui/")
        for folder in ("qrltui", "agents", "envs")
        for path in (source / folder).rglob("*.*")
    }
    assert packed == wanted

    (tmp_path / "site" / "agents").mkdir()
    (tmp_path / "site" / "agents" / "__init__.py").write_text("THEIRS = True")
    code = "import agents, qrltui.agents.blueprint; assert agents.THEIRS"
    for folder in (root, tmp_path):
        python(code, cwd=folder, env=os.environ | {"PYTHONPATH": str(tmp_path / "site")})
