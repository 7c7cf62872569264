"""Every kind of agent is examined through the circuit that it really has."""

import numpy as np
import pytest

from qrltui.agents.circuits.reference import reference_readouts
from qrltui.agents.initial import initial_weights
from qrltui.diagnosis.samples import draw_samples
from qrltui.diagnosis.stand_in import stand_in
from qrltui.diagnosis.trained import trained_weights, winner_weights
from qrltui.diagnosis.variants import core_of, resized
from qrltui.plan import make_plan
from qrltui.store.run import Run

# Each kind's settings, and the copies of its circuit among two seeds' weights.
KINDS = {
    "plain": ({"circuit.head": "parity"}, 2),
    "critic": ({"circuit.backend": "classical", "critic.type": "hybrid"}, 2),
    "lstm": ({"memory.type": "lstm", "circuit.input_weights": True}, 10),
    "fastweights": ({"memory.type": "fastweights"}, 0),
    "team": ({"env.id": "qrltui/Offloading-v0", "critic.type": "quantum"}, 8),
    "generator": ({"circuit.generates": True}, 2),
}


def first_weights(agent):
    return agent.name_weights(initial_weights(agent, [0, 1]))


@pytest.mark.parametrize("kind", KINDS)
def test_the_stand_in_has_the_agents_circuit_and_takes_its_weights(kind, tmp_path):
    choices, copies = KINDS[kind]
    agent = make_plan(choices).blueprint
    plain, named = stand_in(agent).blueprint, first_weights(agent)
    core = core_of(plain)
    assert core.circuit == agent.circuit
    wider = core_of(resized(plain, 9, 2)).circuit
    assert (wider.wires, wider.gate_counts.keys()) == (9, agent.circuit.gate_counts.keys())
    trained = trained_weights(Run(tmp_path, "run"), agent, core, named)
    samples = draw_samples(plain, trained, copies or 1, np.random.default_rng(0))
    assert ("trained" in samples) == bool(copies)
    if copies:
        name = f"{core.prefix}circuit"
        assert samples["trained"].named[name].ravel().tolist() == named[name].ravel().tolist()


@pytest.mark.parametrize("kind", ["evolution", "sampled", "weighted"])
def test_a_winner_computes_what_it_did_within_its_space(kind):
    choices = {"search.type": kind, "run.steps": 10**6, "circuit.input_weights": True}
    agent = make_plan(choices | {"circuit.readouts": "X0 Z1"}).blueprint
    assert stand_in(agent).blueprint.circuit == agent.circuit
    structure, named, generator = agent.structure, first_weights(agent), np.random.default_rng(0)
    named |= {
        name: generator.normal(size=named[name].shape) for name in ("circuit", "input_weights")
    }
    layout = np.resize([2, 1, 3, 1], structure.slots).tolist()
    core, own = core_of(stand_in(agent, layout).blueprint), winner_weights(agent, layout, named)
    assert all(own[name].shape[1:] == shape for name, shape in core.weight_shapes.items())

    def readouts(circuit, weights):
        angles, inputs = (weights[name][0].ravel() for name in ("circuit", "input_weights"))
        return reference_readouts(circuit, angles, inputs, 0)[0]

    expected = readouts(structure.space.circuit(layout), named)
    np.testing.assert_allclose(readouts(core.circuit, own), expected, atol=1e-12)
