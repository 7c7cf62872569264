"""The spaces and genomes as structure, against published counts and the named circuits."""

import subprocess
import sys

import numpy as np
import pytest

from qrltui.agents.circuits.ansatz import build_ansatz, measuring
from qrltui.agents.circuits.custom import parse_gates
from qrltui.agents.circuits.reference import reference_readouts
from qrltui.agents.circuits.stages import sort_into_stages
from qrltui.agents.search.genome import (
    decode,
    genome_circuit,
    genome_layout,
    genome_text,
    parse_genome,
)
from qrltui.agents.search.space import genome_space, sampled_space, weighted_space
from qrltui.drawing.circuit import circuit_diagram
from qrltui.envs.errors import InputError

PUBLISHED = "3-3-2-3-3-1-2-1-3-2-3-2-0"
READ = "X0Z1 Y2"
SPACES = [
    genome_space(3, 8, READ),
    sampled_space(3, 2, 3, "large", READ),
    weighted_space(3, 2, READ),
]


def test_the_published_genome():
    circuit = genome_circuit(parse_genome(PUBLISHED), 4)
    assert (circuit.num_weights, circuit.num_inputs) == (36, 16)
    assert genome_text(parse_genome(PUBLISHED)) == PUBLISHED


def test_the_control_genome_is_reup():
    reup = build_ansatz("reup", ["RX"] * 4, 5, True, own_inputs=True)
    assert genome_circuit(parse_genome("132" * 5 + "0"), 4) == reup


def test_decoding_stops_once_every_block_has_appeared():
    assert decode([0, 1, 0, 2, 0, 3, 3, 0, 1]) == (1, 2, 3, 3)
    assert genome_layout([2, 0, 1, 0, 2]) == (2, 1, 2, 0, 0)


@pytest.mark.parametrize("text", ["3-3-2", "3 3 2", " 3, 3,2 ", "332", "3-3-2-0"])
def test_ways_to_write_a_genome(text):
    assert parse_genome(text) == (3, 3, 2)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("1-4-2", "'4' is an unknown code"),
        ("1.2", "'.' is an unknown code"),
        ("1-3-0", "no encoding block"),
        ("", "no encoding block"),
        ("2" * 31, "too long, with 31 blocks"),
    ],
)
def test_bad_genomes_are_refused(text, cause):
    with pytest.raises(InputError, match=f"^circuit.genome: .*{cause}"):
        parse_genome(text)


def test_the_published_pools():
    small, large = (sampled_space(4, 5, 4, pool) for pool in ("small", "large"))
    assert set(small.slots[0]) == {"RY", "RZ", "I", "CNOT", "RY0-2", "RY1-3", "RZ0-2", "RZ1-3"}
    pairs = {f"{axis}{low}-{low + 1}" for axis in ("RY", "RZ") for low in range(3)}
    assert set(large.slots[0]) == {*small.slots[0], "CZ", *pairs}
    assert (small.num_weights, large.num_weights, large.uploads) == (400, 640, 5)


def test_the_hand_made_layout_is_the_cz_circuit():
    space = sampled_space(4, 2, 4, "large")
    layout = [space.slots[0].index(name) for name in ("RY", "I", "RZ", "CZ")]
    named, found = build_ansatz("cz", ["RX"] * 4, 2, True, True), space.compact(layout)
    assert space.describe(layout) == "RY, RZ, CZ"
    assert circuit_diagram(found, 200) == circuit_diagram(named, 200)


@pytest.mark.parametrize(("readouts", "count"), [("Z0 X1", 12), ("", 14)])
def test_some_weighted_candidates_ignore_their_input(readouts, count):
    space, rng = weighted_space(2, 2, readouts), np.random.default_rng(0)
    weights, inputs = rng.normal(size=4), rng.normal(size=(2, 2))
    assert (len(space.slots[0]), space.num_weights, space.uploads) == (36, 4, 1)
    blind = [[option] for option in range(36) if not space.sees_input([option])]
    assert len(blind) == count
    for layout in blind:
        one, other = (reference_readouts(space.circuit(layout), weights, x, 0)[0] for x in inputs)
        assert one == pytest.approx(other)
    assert not genome_space(2, 3).sees_input([1, 3, 0])


@pytest.mark.parametrize("space", SPACES)
def test_a_winner_is_written_as_own_gates(space):
    layout = [2, 1, 0, 3, 0, 2, 2, 0][: len(space.slots)]
    circuit = space.compact(layout)
    assert measuring(parse_gates(space.gate_text(layout), 3, "z"), READ) == circuit
    assert "z3" not in circuit_diagram(circuit, 80).plain


@pytest.mark.parametrize("space", SPACES)
def test_the_largest_circuit_has_a_round_for_each_step(space):
    assert len(sort_into_stages(space.largest).input_index) == len(space.steps)
    assert space.largest.num_inputs == space.uploads * space.wires


@pytest.mark.parametrize("layout", [[1], [1, 4], [1, -1], [1, 0.5]])
def test_a_wrong_layout_is_refused(layout):
    with pytest.raises(ValueError, match="2 numbers from 0 to 3"):
        genome_space(2, 2).circuit(layout)


def test_no_numerical_framework_is_loaded():
    code = "import sys; from qrltui.agents.search import genome, space; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert not {"keras", "tensorflow", "jax", "scipy", "pymoo"} & set(loaded)
