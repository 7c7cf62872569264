"""The model hands a simulator its whole batch. test_simulators compares that with single calls."""

import numpy as np
import pytest

from qrltui.agents import engine
from qrltui.agents.circuits.fock import FockSimulator
from qrltui.agents.circuits.measurement import QubitSimulator
from qrltui.agents.model import Model
from qrltui.agents.start import cold_start
from qrltui.envs.steppers import make_stepper
from qrltui.plan import make_plan


@pytest.mark.parametrize(
    ("backend", "simulator"), [("qubit", QubitSimulator), ("qumode", FockSimulator)]
)
def test_a_batch_is_one_call_of_the_simulator(backend, simulator, monkeypatch):
    plan = make_plan({"circuit.backend": backend, "circuit.layers": 1, "circuit.cutoff": 3})
    stepper = make_stepper(plan.config.env, plan.task, "float32")
    flat, normalizer = cold_start(plan.blueprint, stepper, [0], "float32")
    model, run, batches = Model(plan.blueprint, "float32", 3), simulator.run, []

    def counted(self, prepared, inputs):
        batches.append(inputs.shape[-1])
        return run(self, prepared, inputs)

    def act(flat, every):
        weights = model.prepare(model.unpack(flat, normalizer))
        return [model.act(weights, seen).logits for seen in every]

    monkeypatch.setattr(simulator, "run", counted)
    seen, sizes = np.random.default_rng(0).normal(0, 0.1, (1, 4, 64)).astype("float32"), [64, 2, 1]
    found = engine.to_numpy(engine.compiled(act)(flat, [seen[..., :size] for size in sizes]))
    assert batches == sizes and plan.blueprint.circuit.wires == 2
    for size, logits in zip(sizes, found, strict=True):
        np.testing.assert_allclose(logits, found[0][..., :size], atol=1e-5)
