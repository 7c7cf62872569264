"""The authors' five trained agents give their listed outputs, from observation to action."""

import json

import gymnasium
import numpy as np
import pytest

from qrltui.agents import engine, normalizer
from qrltui.agents.initial import initial_weights
from qrltui.agents.model import Model
from qrltui.plan import make_plan
from qrltui.sources import load_source

engine.allow_dtype("float64")


@pytest.mark.parametrize(
    "name",
    [
        "fig5-cartpole-qubit-joint",
        "fig5-cartpole-qumode-joint",
        "fig5-maze-qubit-joint",
        "fig6-large-l3",
        "fig7-maze-qumode-l3",
    ],
)
def test_listed_outputs(published, name):
    agent = json.loads((published / "agents" / f"{name}.json").read_text())
    plan = make_plan(load_source(f"paper/{name}"))
    blueprint, cases = plan.blueprint, agent["cases"]
    named = blueprint.name_weights(initial_weights(blueprint, [0]))
    arrays = [layer[part] for layer in agent["encoder"] for part in ("kernel", "bias")]
    for key, values in zip(blueprint.coders[0].encoder.weight_shapes, arrays, strict=True):
        named[key][0] = values
    named["circuit"][0] = np.ravel(agent["circuit_weights"])

    maze = gymnasium.make("qrltui/Maze-v0", solid_walls=False).unwrapped
    seen = [
        case.get("observation") or maze.observe(maze.states.index((tuple(case["player_xy"]), 0)))
        for case in cases
    ]
    # The maze's pictures are float32, so its grey levels are restored first.
    seen = np.array(seen, float).reshape(len(cases), -1).T[None]
    seen = np.round(seen * 255) / 255 if plan.task.has_image else seen

    model = Model(blueprint, "float64", plan.config.circuit.cutoff)
    act = engine.compiled(lambda *at: model.act(model.prepare(model.unpack(*at)), seen))
    flat = blueprint.flatten_weights(named)
    decision = engine.to_numpy(act(flat, normalizer.identity(plan.task, 1)))
    for index, case in enumerate(cases):
        logits, readouts, latent, kept_norm = (leaf[0, :, index] for leaf in decision[:4])
        listed = case.get("expect_z") or case["mean_x"]
        np.testing.assert_allclose(latent, case["latent"], atol=1e-6)
        np.testing.assert_allclose(readouts, listed[: len(readouts)], atol=1e-6)
        np.testing.assert_allclose(kept_norm, case.get("kept_norm", 1), atol=1e-6)
        odds = np.exp(logits)
        np.testing.assert_allclose(odds / odds.sum(), case["action_probabilities"], atol=1e-6)
