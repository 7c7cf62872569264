"""What a trial of the environment found reaches the user, and stored runs keep their reading."""

import gymnasium
import numpy as np
import pytest
from gymnasium import spaces

from qrltui import control
from qrltui.drawing.pipeline import pipeline
from qrltui.envs.observations import Part
from qrltui.plan import Plan, make_plan
from qrltui.store.runs import Runs


class Signed(gymnasium.Env):
    observation_space, action_space = spaces.Box(-1, 1, (8, 8, 1)), spaces.Discrete(2)

    def reset(self, *, seed=None, options=None):
        return np.zeros((8, 8, 1)), {"action_mask": np.ones(2)}

    def step(self, action):
        return np.zeros((8, 8, 1)), 0.0, True, False, {}


@pytest.fixture
def plan(monkeypatch):
    spec = gymnasium.envs.registration.EnvSpec("Signed-v0", Signed)
    monkeypatch.setitem(gymnasium.registry, spec.id, spec)
    return make_plan({"env.id": spec.id, "autoencoder.type": "dense"})


def test_a_mask_is_noted_in_the_plan_and_the_run(plan, tmp_path):
    job = control.new_job(Runs(tmp_path), plan)
    job.lock.close()
    assert "mask is not enforced" in pipeline(plan, 120).plain
    assert "mask is not enforced" in job.run.status.notes[0]


def test_a_run_that_read_a_picture_as_numbers_resumes_so(plan, tmp_path):
    assert plan.task.has_image
    part = Part(name="observation", kind="numbers", shape=(64,), start=0, is_unit=False)
    task = plan.task.model_copy(update={"parts": (part,)})
    job = control.new_job(Runs(tmp_path), Plan.of(plan.config, task))
    job.lock.close()
    assert control.resumed_plan(job.run, {}).task == task
