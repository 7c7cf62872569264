"""What holds for any list of gates and any genome, tried on seeded random ones."""

import random
import re

import pytest

from qrltui.agents.circuits.circuit import Gate, Input, Weight
from qrltui.agents.circuits.custom import parse_gates
from qrltui.agents.circuits.gate_text import write_gate
from qrltui.agents.search.genome import genome_circuit, genome_text, parse_genome
from qrltui.envs.errors import InputError
from qrltui.plan import make_plan

# Each gate's wires and angles.
QUBITS = {"RX": (1, 1), "RZ": (1, 1), "Rot": (1, 3), "U3": (1, 3), "Hadamard": (1, 0)}
QUBITS |= {"CNOT": (2, 0), "CZ": (2, 0), "CRX": (2, 1), "CU3": (2, 3)}
QUMODES = {"Squeezing": (1, 2), "Beamsplitter": (2, 2), "Phaseshifter": (1, 1), "Kerr": (1, 1)}
SLIPS = [*"()*,;#-. \n0179wx²٣\0", "", "pi", "nan", "1e999", "9" * 12, "CZ", "RY(x1) 1"]
each_seed = pytest.mark.parametrize("seed", range(3))


def random_gates(rng, readout):
    def number():
        return rng.choice([1.0, -1.0, 0.0, rng.uniform(-7, 7), rng.random() * 1e-9])

    def gate(name, wires, angles):
        drawn = (rng.choice([number(), Weight(rng.randrange(9), number())]) for _ in range(angles))
        return Gate(name, tuple(rng.sample(range(3), wires)), tuple(drawn))

    known = QUBITS if readout == "z" else QUMODES
    needed = [Gate("RY", (0,), (Input(0),)), Gate("RY", (1,), (Weight(0),))]
    if readout != "z":
        needed = [Gate("Displacement", (0,), (Input(0), 0.0)), Gate("Kerr", (1,), (Weight(0),))]
    gates = needed + [
        gate(name, *known[name]) for name in rng.choices([*known], k=rng.randrange(8))
    ]
    return tuple(rng.sample(gates, len(gates)))


def with_slips(rng, text):
    for _ in range(rng.randint(1, 3)):
        at = rng.randrange(len(text) + 1)
        text = text[:at] + rng.choice(SLIPS) + text[at + rng.randrange(2) :]
    return text


@each_seed
@pytest.mark.parametrize("readout", "zp")
def test_gates_read_back_however_they_are_typed(seed, readout):
    rng = random.Random(seed)
    for _ in range(100):
        gates = random_gates(rng, readout)
        between = rng.choice([";", " ; ", "\n", "\r\n", "\r", ";\n\n\t", "  # RX(w0) 0; CZ 0 1\n"])
        text = rng.choice(["", "\ufeff", "\n"]) + between.join(map(write_gate, gates)) + between
        text = rng.choice([str, str.lower, str.upper])(text).replace("-", rng.choice("-−"))
        assert parse_gates(text, 3, readout).gates == gates


@each_seed
@pytest.mark.parametrize(("readout", "backend"), [("z", "qubit"), ("p", "qumode")])
def test_gates_with_slips_are_refused_or_can_be_planned(seed, readout, backend):
    rng, accepted = random.Random(seed), []
    for _ in range(300):
        text = with_slips(rng, "; ".join(map(write_gate, random_gates(rng, readout))))
        try:
            circuit = parse_gates(text, 3, readout)
        except InputError as error:
            assert error.key == "circuit.gates"
            continue
        accepted.append(text)
        assert parse_gates("\n".join(map(write_gate, circuit.gates)), 3, readout) == circuit
    assert len(accepted) > 10
    for text in accepted[:10]:
        make_plan({"circuit.gates": text, "circuit.backend": backend, "autoencoder.latent": 3})


@each_seed
def test_a_genome_is_its_blocks_up_to_the_first_zero_after_all_three(seed):
    rng = random.Random(seed)
    for _ in range(200):
        codes = "".join(rng.choices("0123", k=rng.randrange(14)))
        ends = [m.start() for m in re.finditer("0", codes) if set("123") <= set(codes[: m.start()])]
        blocks = codes[: min(ends, default=None)].replace("0", "")
        text = rng.choice(["{}", "[{}]", "\ufeff{}\r\n"]).format(
            rng.choice(["", "-", "–", " ", ", "]).join(codes)
        )
        if "2" not in blocks:
            with pytest.raises(InputError, match="no encoding block"):
                parse_genome(text)
            continue
        genome = parse_genome(text)
        assert genome == tuple(map(int, blocks)) == parse_genome(genome_text(genome))
        circuit = genome_circuit(genome, 3)
        assert circuit.num_inputs == 3 * blocks.count("2")
        assert parse_gates(";".join(map(write_gate, circuit.gates)), 3, "z").gates == circuit.gates


@each_seed
def test_a_genome_with_slips_is_refused_or_reads_back(seed):
    rng = random.Random(seed)
    for _ in range(300):
        try:
            genome = parse_genome(with_slips(rng, "1-3-2-1-2-0"))
        except InputError as error:
            assert error.key == "circuit.genome"
            continue
        assert set(genome) <= {1, 2, 3} and parse_genome(genome_text(genome)) == genome
