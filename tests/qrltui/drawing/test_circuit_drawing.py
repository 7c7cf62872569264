"""Drawings of the named circuits and their readouts."""

import pytest

from qrltui.agents.circuits.ansatz import ANSATZES, build_ansatz, measuring, pooled
from qrltui.drawing.circuit import circuit_diagram
from qrltui.drawing.look import Look


def drawn(circuit, actions=(), width=100, ascii=False):
    text = Look(ascii=ascii).finish(circuit_diagram(circuit, width, actions))
    return [line.rstrip() for line in text.plain.split("\n")]


def test_every_input_is_named_after_its_latent_value():
    assert drawn(build_ansatz("cz", ["atan", "RX"], 2, True, own_inputs=True)) == [
        "0 ─H─RY(z0)─RZ(z0)─RY─RZ─╭●─H─RY(z0)─RZ(z0)─RY─RZ─╭●─┤⟨Z⟩",
        "1 ───RX(z1)────────RY─RZ─╰●───RX(z1)────────RY─RZ─╰●─┤⟨Z⟩",
    ]


def test_pooling_reads_the_sink():
    assert drawn(pooled(build_ansatz("brick", ["RX"] * 2, 1, False, False)), ["go"]) == [
        "0 ─RX(z0)─╭●─RY─RX─RY─RZ─╭●──────────┤",
        "1 ─RX(z1)─╰X─RY─RX─RY─RZ─╰X─RZ─RY─RX─┤⟨Z⟩ go",
    ]


def test_products_are_listed_below():
    circuit = measuring(build_ansatz("brick", ["RX"] * 3, 1, False, False), "Z0X2 X2")
    assert drawn(circuit, ["left", "right"], ascii=True) == [
        "0 -RX(z0)-+*----RY---+Z0",
        "1 -RX(z1)-+X-+*-RY---+",
        "2 -RX(z2)----+X-RY-H-+Z2",
        "",
        "<Z0Z2> left",
        "<Z2> right",
    ]


def test_a_readout_that_actions_share_is_named_after_none():
    circuit = measuring(build_ansatz("brick", ["RX"] * 2, 1, False, False), "Z0Z1")
    assert drawn(circuit, ["left", "right"])[-1] == "⟨Z0Z1⟩"


def test_amplitudes_span_every_wire():
    lines = drawn(build_ansatz("brick", ["amplitude"] * 11, 1, False, False, 147))
    assert [line[4:18] for line in lines] == [f"{mark}Amp(z0..z146)" for mark in f"╭{'├' * 9}╰"]


@pytest.mark.parametrize("name", ANSATZES)
def test_every_circuit_folds_into_plain_ascii(name):
    circuit = pooled(build_ansatz(name, [ANSATZES[name].encoding] * 6, 3, True, True))
    lines = drawn(measuring(circuit, "Z3Z4 Y5"), ["left", "right"], width=40, ascii=True)
    text, counts = "".join(lines), circuit.gate_counts
    assert max(map(len, lines)) <= 40 and text.isascii() and "?" not in text
    assert text.count("*") == counts["CNOT"] + 2 * counts.get("CZ", 0)
