"""The parameter counts of the paper, and sizes that follow from the environment."""

import pytest

from qrltui.config import parse_assignments
from qrltui.plan import make_plan

MAZE = "env.id=qrltui/Maze-v0 autoencoder.latent=6 "
CNN = "env.id=qrltui/Maze-v0 circuit.backend=classical autoencoder.type=none "


def blueprint(assignments):
    return make_plan(parse_assignments(assignments.split())).blueprint


@pytest.mark.parametrize(
    ("assignments", "encoder", "decoder"),
    [
        ("autoencoder.hidden=[]", 10, 12),
        ("autoencoder.hidden=[8]", 58, 60),
        (MAZE, 172, 221),
        (MAZE + "autoencoder.latent=8", 210, 257),
        (MAZE + "autoencoder.filters=[2,4,8,8] autoencoder.pool=2", 1414, 2057),
    ],
)
def test_autoencoders(assignments, encoder, decoder):
    counts = blueprint(assignments).parameters
    assert (counts["encoder"], counts["decoder"]) == (encoder, decoder)


@pytest.mark.parametrize(
    ("assignments", "total"),
    [
        (MAZE + "circuit.backend=qumode circuit.layers=1", 487),
        (MAZE + "circuit.backend=qumode circuit.layers=3", 675),
        (MAZE + "circuit.backend=qumode circuit.layers=6", 957),
        (MAZE + "autoencoder.latent=8 circuit.layers=1", 491),
        (MAZE + "autoencoder.latent=8 circuit.layers=3", 539),
        (MAZE + "autoencoder.latent=8 circuit.layers=5", 587),
        (CNN + "circuit.filters=[4,2,2] circuit.hidden=[13]", 731),
        (CNN + "circuit.filters=[3,3,3] circuit.hidden=[17]", 974),
    ],
)
def test_agents_of_figure_7(assignments, total):
    assert blueprint(assignments).agent_parameters == total


def test_circuits_on_two_wires():
    assert blueprint("circuit.layers=6").parameters["circuit"] == 36
    assert blueprint("circuit.backend=qumode circuit.layers=1").parameters["circuit"] == 14


@pytest.mark.parametrize(("assignments", "size"), [("", 136), (MAZE, 54_264)])
def test_state_sizes(assignments, size):
    words = f"{assignments} circuit.backend=qumode circuit.cutoff=16".split()
    assert make_plan(parse_assignments(words)).state_size == size


@pytest.mark.parametrize("layers", [1, 3, 6])
@pytest.mark.parametrize("match", ["qubit", "qumode"])
@pytest.mark.parametrize("control", [MAZE + "circuit.backend=classical ", CNN])
def test_controls_are_just_as_large_as_the_hybrid_agent(control, match, layers):
    hybrid = blueprint(f"{MAZE} circuit.backend={match} circuit.layers={layers}").agent_parameters
    ours = blueprint(f"{control} circuit.match={match} circuit.layers={layers}").agent_parameters
    assert hybrid <= ours <= 1.06 * hybrid


def test_parts_share_the_latent_and_keep_their_own_gates():
    built = blueprint(
        "env.id=qrltui/CuedMaze-v0 autoencoder.latent=7 autoencoder.parts.cue.encoding=RX"
    )
    parts = {
        coder.part.name: (coder.settings.type, coder.settings.latent) for coder in built.coders
    }
    assert parts == {"cue": ("dense", 1), "image": ("conv", 6)}
    assert [gate.name for gate in built.circuit.gates[:7]] == ["RX"] + ["RY"] * 6
