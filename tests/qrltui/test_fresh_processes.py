"""What must not depend on the process: a seed's episodes, and a saved agent's outputs."""

import json
import os
import subprocess
import sys

import numpy as np
import pytest

from qrltui.store.recordings import load_views
from qrltui.store.runs import Runs

ENGINE = os.environ["KERAS_BACKEND"]
# A keyword moves CartPole to the host, where the scaling follows training. DQN explores at random.
PRELUDE = f"""
import json, numpy, qrltui
chosen = {{
    "env.kwargs.sutton_barto_reward": False, "learner.type": "dqn", "circuit.backend": "classical",
    "learner.num_envs": 2, "dqn.gradient_steps": 1, "dqn.learning_starts": 64, "dqn.replay": 256,
}}
def train(name, seed):
    qrltui.train(chosen, name=name, seed=seed, steps=256, engine="{ENGINE}", device="cpu")
seen = numpy.random.default_rng(0).normal(0, 0.1, (100, 4))
"""
FIRST = """
train("first", 0)
print(json.dumps(qrltui.load("first").outputs(seen).tolist()))
"""
SECOND = """
agent = qrltui.load("first")
before = agent.outputs(seen).tolist()
agent.play()
met = numpy.load(agent.run.views_path)["observations"][0]
print(json.dumps([before, agent.outputs(seen).tolist(), agent.outputs(met).tolist()]))
train("other", 1)
train("again", 0)
"""


def python(code, **environment):
    command = [sys.executable, "-P", "-c", code]
    done = subprocess.run(command, capture_output=True, text=True, env=os.environ | environment)
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)


def test_seed_0_and_a_saved_agent_are_the_same_in_another_process(runs_dir):
    outputs = python(PRELUDE + FIRST, PYTHONHASHSEED="1")
    first = Runs().find("first")
    saved = first.checkpoint_path().read_bytes()
    loaded, after_a_replay, of_views = python(PRELUDE + SECOND, PYTHONHASHSEED="2")

    again, other = (Runs().find(name).episodes()["return"].tolist() for name in ("again", "other"))
    assert again == first.episodes()["return"].tolist() != other and len(again) > 3
    assert outputs == loaded == after_a_replay
    assert first.checkpoint_path().read_bytes() == saved
    # The trainer wrote these with the scaling that it held in memory.
    trainers = load_views(first.views_path).outputs[0]
    assert len(of_views) > 1
    for row in of_views:
        assert np.abs(trainers - row).max(axis=1).min() < 1e-5


@pytest.mark.parametrize(("own", "found"), [(False, ["true", "false"]), (True, ["false", "true"])])
def test_gpu_memory_is_taken_on_demand_from_the_frameworks_first_import(runs_dir, own, found):
    names = ["TF_FORCE_GPU_ALLOW_GROWTH", "XLA_PYTHON_CLIENT_PREALLOCATE"]
    code = f"""
import json, os, sys
for name in {names}:
    os.environ.pop(name, None)
os.environ |= {dict(zip(names, found, strict=True)) if own else {}}

def report(event, arguments):
    if event == "import" and arguments[0] in ("keras", "tensorflow", "jax"):
        print(json.dumps([os.environ.get(name) for name in {names}]), flush=True)
        os._exit(0)

sys.addaudithook(report)
import qrltui
qrltui.train(steps=1)
"""
    assert python(code) == found
