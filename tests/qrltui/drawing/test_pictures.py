"""Circuits, pipelines and views."""

import numpy as np
import pytest

from qrltui.agents.circuits.templates import qubit_policy, qumode_policy
from qrltui.drawing.agent_art import AgentArt
from qrltui.drawing.circuit import circuit_diagram, circuit_summary
from qrltui.drawing.look import Look
from qrltui.drawing.pipeline import pipeline
from qrltui.drawing.policy_map import policy_map
from qrltui.drawing.views import VIEWS, latent_space, reconstruction
from qrltui.plan import make_plan
from qrltui.store.recordings import Views

MAZE = {"env.id": "qrltui/Maze-v0"}
LAKE = {"env.id": "qrltui/FrozenLake-v0", "autoencoder.type": "bits"}
AGENTS = [
    LAKE | {"learner.type": "dqn"},
    {"env.id": "Pendulum-v1", "autoencoder.latent": 1, "learner.type": "evolution"},
    {"circuit.backend": "classical", "critic.type": "hybrid"},
    {"circuit.backend": "qumode"},
    {"circuit.backend": "classical", "autoencoder.latent": 1},
    {"env.id": "Blackjack-v1"},
    {"env.id": "qrltui/CuedMaze-v0"},
    MAZE | {"env.solid_walls": False},
    MAZE | {"circuit.backend": "classical", "autoencoder.type": "none"},
]


def lines(text):
    return [line.rstrip() for line in text.plain.split("\n")]


def test_a_qubit_circuit():
    assert lines(circuit_diagram(qubit_policy(["RY", "RY", "RX"], 1), 80, ["a", "b"])) == [
        "0 ─RY(z0)─Rot─╭●────╭X─┤⟨Z⟩ a",
        "1 ─RY(z1)─Rot─╰X─╭●─│──┤⟨Z⟩ b",
        "2 ─RX(z2)─Rot────╰X─╰●─┤",
    ]


def test_a_photonic_circuit():
    assert lines(circuit_diagram(qumode_policy(2, 1), 80)) == [
        "0 ─S─D(z0)─╭BS─R─S─╭BS─R─D─K─┤⟨p⟩",
        "1 ─S─D(z1)─╰BS───S─╰BS───D─K─┤⟨p⟩",
    ]


def test_folding_keeps_every_gate_within_the_width():
    circuit = qumode_policy(6, 3)
    drawing = circuit_diagram(circuit, 40)
    assert max(map(len, lines(drawing))) <= 40
    assert drawing.plain.count("╭BS") == circuit.gate_counts["Beamsplitter"]
    assert drawing.plain.count("K") == circuit.gate_counts["Kerr"]


@pytest.mark.parametrize("width", [40, 110])
def test_the_pipeline_has_the_papers_counts(width):
    shape = {"autoencoder.filters": [2, 2], "autoencoder.pool": 4, "autoencoder.latent": 6}
    circuit = {"circuit.backend": "qumode", "circuit.layers": 3, "circuit.cutoff": 6}
    drawing = pipeline(make_plan(MAZE | shape | circuit), width)
    assert all(count in drawing.plain for count in ("172", "221", "282", "675", "462 amplitudes"))
    assert max(map(len, lines(drawing))) <= width


@pytest.mark.parametrize("width", [40, 108])
@pytest.mark.parametrize(
    ("choices", "expected"),
    [
        (
            {"learner.type": "a3c", "critic.type": "quantum", "circuit.input_weights": True},
            ["A3C, 8 workers", "quantum critic", "input weights", "RY encoding", "layered"],
        ),
        (
            {"learner.type": "evolution", "autoencoder.type": "mps", "circuit.pooling": True},
            ["population 64", "no critic", "mps, no decoder", "pooled"],
        ),
        (
            {"env.id": "Pendulum-v1", "circuit.readouts": "Z0Z1", "circuit.head": "linear"},
            ["torque, -2 to 2", "reads Z0Z1", "linear head"],
        ),
        ({"circuit.backend": "classical", "critic.type": "hybrid"}, ["network", "hybrid critic"]),
    ],
)
def test_the_pipeline_names_every_part(choices, expected, width):
    drawing = pipeline(make_plan(choices), width)
    assert [text for text in expected if text not in drawing.plain] == []
    assert max(map(len, lines(drawing))) <= width


def test_the_lakes_map_without_values():
    moves, unknown = np.eye(4)[None, np.arange(16) % 4], np.full((1, 16), np.nan)
    views = Views(1, np.array([0]), unknown, moves, unknown, unknown, unknown)
    picture = policy_map(AgentArt(make_plan(LAKE)), views, 0, 4, 4, Look())
    assert lines(picture) == ["←↓→↑", "←O→O", "←↓→O", "O↓→G"]


def test_continuous_actions_are_scattered_by_thirds_of_their_range():
    plan = make_plan({"env.id": "Pendulum-v1", "autoencoder.latent": 1})
    torques, unknown = np.array([[[-1.0], [0.0], [0.5], [1.0]]]), np.full((1, 4), np.nan)
    views = Views(1, np.array([0]), torques, torques, unknown, unknown, unknown)
    legend, *plot = lines(latent_space(AgentArt(plan), views, 0, 60, 12, Look()))
    assert legend.strip() == "● torque < -0.67  ○ between  × > 0.67"
    assert ["".join(plot).count(marker) for marker in "●○×"] == [1, 2, 1]


def test_the_policy_map_puts_each_arrow_and_value_in_its_cell():
    plan = make_plan(MAZE | {"env.layout": "S.T/#.."})
    chances, values = np.eye(4)[[[3, 3, 0, 0, 2]]], np.array([[0.5, 1, 0, -0.25, 0.1]])
    views = Views(1, np.array([0]), values, chances, values, values, values)
    picture = policy_map(AgentArt(plan), views, 0, 21, 2, Look())
    assert lines(picture) == ["→.50   →1.00     T", "▒▒▒▒▒▒▒↑-.25  ←.10"]


def test_a_category_is_rebuilt_on_the_scale_of_probabilities():
    plan, nothing = make_plan({"env.id": "FrozenLake-v1"}), np.empty(0)
    seen, rebuilt = np.eye(16)[None, :1], np.full((1, 1, 16), 0.01)
    views = Views(1, np.array([0]), nothing, nothing, nothing, seen, rebuilt)
    rows = lines(reconstruction(AgentArt(plan), views, 0, 60, 17, Look()))
    assert ["━" in row for row in rows[1:]] == [True] + [False] * 15


@pytest.mark.parametrize("choices", AGENTS)
@pytest.mark.parametrize("fill", [0.3, np.nan])
def test_every_kind_of_agent_can_be_drawn_in_ascii(choices, fill):
    plan, look = make_plan(choices), Look(ascii=True)
    task, count = plan.task, plan.task.num_states or 9
    latent, rebuilt = (plan.blueprint.latent, 2) if plan.blueprint.has_autoencoder else (0, 0)
    shapes = [(count, latent), (count, task.num_actions), (count,)]
    shapes += [(rebuilt, task.observation_size)] * 2
    views = Views(1, np.array([0]), *(np.full((1, *shape), fill) for shape in shapes))
    art = AgentArt(plan)
    for width, height in ((78, 18), (38, 6)):
        drawings = [draw(art, views, 0, width, height, look) for _, draw in VIEWS.values()]
        for drawing in [*drawings, pipeline(plan, width), circuit_summary(plan, width)]:
            text = look.finish(drawing)
            assert text.plain.strip() and text.plain.isascii() and "?" not in text.plain
            assert max(map(len, lines(text))) <= width
