"""The named qubit circuits, and the ways to end one."""

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import count

from qrltui.envs.errors import InputError

from .blocks import Block, brick, chain, cnots, cz_ring, ring, rotations, second_ring, varying_ring
from .circuit import Circuit, Gate, Weight
from .encoding import embedding, upload


@dataclass(frozen=True)
class Ansatz:
    """Each layer is `before`, the encoding and `after`. The last is followed by `closing`."""

    description: str
    encoding: str
    """The usual encoding."""
    reupload: bool
    """Whether every layer usually encodes, and not only the first."""
    before: tuple[Block, ...] = ()
    after: tuple[Block, ...] = ()
    closing: tuple[Block, ...] = ()


_AXES = ("RX", "RY", "RZ")
_ROT, _XYZ = rotations("Rot"), rotations(*_AXES)

ANSATZES: dict[str, Ansatz] = {
    "layered": Ansatz(
        "Rot, then a CNOT ring of varying range", "RY", True, after=(_ROT, cnots(varying_ring))
    ),
    "layered-near": Ansatz("Rot, then a CNOT ring", "RY", True, after=(_ROT, cnots(ring))),
    "atan": Ansatz(
        "Two CNOT rings, then Rot", "atan", False, after=(cnots(ring), cnots(second_ring), _ROT)
    ),
    "brick": Ansatz(
        "A CNOT brick, then RY", "hadamard", False, after=(cnots(brick), rotations("RY"))
    ),
    "reup": Ansatz(
        "RX RY RZ, a CZ ring, then the encoding",
        "RX",
        True,
        before=(_XYZ, cz_ring),
        closing=(_XYZ,),
    ),
    "chain": Ansatz("A CNOT chain, then Rot", "basis", False, after=(cnots(chain), _ROT)),
    "ring": Ansatz("A CNOT ring, then Rot", "RX", False, after=(cnots(ring), _ROT)),
    "cz": Ansatz("RY RZ, then a CZ ring", "RX", True, after=(rotations("RY", "RZ"), cz_ring)),
    "xyz": Ansatz("A CNOT chain, then RX RY RZ", "basis", False, after=(cnots(chain), _XYZ)),
}

# The gate and angles after which Z reads what X or Y would have read before.
_BASIS_CHANGES = {"X": ("Hadamard", ()), "Y": ("RX", (math.pi / 2,))}
_FACTOR = r"([XYZ])([0-9]{1,9})"


def build_ansatz(
    name: str,
    encoding: Sequence[str],
    layers: int,
    reupload: bool,
    own_inputs: bool,
    amplitudes: int = 0,
) -> Circuit:
    """One wire for each name in `encoding`. Weights are numbered in the order of the gates.

    With `own_inputs` each upload reads the next block of inputs; otherwise all read the first.
    `amplitudes` is the number of inputs of the "amplitude" encoding.
    """
    if name not in ANSATZES:
        reason = f"there is no circuit '{name}'. Choose from {', '.join(ANSATZES)}."
        raise InputError(reason, "circuit.ansatz")
    ansatz, wires, weights = ANSATZES[name], len(encoding), map(Weight, count())

    def gates_of(blocks: tuple[Block, ...], layer: int) -> list[Gate]:
        return [gate for block in blocks for gate in block(wires, layer, weights)]

    is_embedded = "amplitude" in encoding
    gates = [embedding(encoding, amplitudes)] if is_embedded else []
    for layer in range(layers):
        gates += gates_of(ansatz.before, layer)
        if not is_embedded and (reupload or layer == 0):
            gates += upload(encoding, layer if own_inputs else 0)
        gates += gates_of(ansatz.after, layer)
    return Circuit(wires, (*gates, *gates_of(ansatz.closing, layers)), "z")


def pooled(circuit: Circuit) -> Circuit:
    """`circuit`, with wire i pooled into wire i + n/2, and Z read on each of these sinks.

    A pool has three new weights for its source, and then three for its sink.
    """
    _require_qubits(circuit, "circuit.pooling")
    half, is_odd = divmod(circuit.wires, 2)
    if is_odd:
        reason = f"pooling pairs the qubits, so it needs an even number, not {circuit.wires}."
        raise InputError(f"{reason} Change their number, or turn it off.", "circuit.pooling")
    indices, sinks = count(circuit.num_weights), range(half, circuit.wires)
    pairs = list(enumerate(sinks))
    turns = [(name, wire, next(indices)) for pair in pairs for wire in pair for name in _AXES]
    gates = (
        *circuit.gates,
        *(Gate(name, (wire,), (Weight(i, math.pi),)) for name, wire, i in turns),
        *(Gate("CNOT", pair) for pair in pairs),
        *(Gate(name, (w,), (Weight(i, -math.pi),)) for name, w, i in turns[::-1] if w in sinks),
    )
    return replace(circuit, gates=gates, observables=tuple((sink,) for sink in sinks))


def measuring(circuit: Circuit, text: str) -> Circuit:
    """`circuit`, reading the products in `text`, such as "Z0Z1 Z2Z3" or "x0 y1, z2"."""
    _require_qubits(circuit, "circuit.readouts")
    words = text.replace(",", " ").split() or [text]
    products = [_product(word, circuit.wires) for word in words]
    bases: dict[int, str] = {}
    for wire, basis in (factor for product in products for factor in product.items()):
        if bases.setdefault(wire, basis) != basis:
            reason = f"qubit {wire} is read as both {bases[wire]} and {basis}. Keep to one of them."
            raise InputError(reason, "circuit.readouts")
    gates = list(circuit.gates)
    for wire, basis in sorted(bases.items()):
        if basis in _BASIS_CHANGES:
            name, angles = _BASIS_CHANGES[basis]
            gates.append(Gate(name, (wire,), angles))
    return replace(circuit, gates=tuple(gates), observables=tuple(map(tuple, products)))


def _product(word: str, wires: int) -> dict[int, str]:
    """The basis of each wire in a product such as "X0Z1"."""
    factors = re.findall(_FACTOR, word.upper())
    bases = {int(wire): basis for basis, wire in factors}
    if not re.fullmatch(f"({_FACTOR})+", word.upper()):
        reason = f"cannot read '{word}'. Write products of X, Y or Z and a qubit, like Z0Z1 X2."
    elif len(bases) < len(factors):
        reason = f"'{word}' names a qubit twice. Name each once, or part products with a space."
    elif max(bases) >= wires:
        reason = f"'{word}' reads qubit {max(bases)}, which is not there. Use 0 to {wires - 1}."
    else:
        return bases
    raise InputError(reason, "circuit.readouts")


def _require_qubits(circuit: Circuit, key: str) -> None:
    if circuit.is_photonic:
        raise InputError("this is for qubits, and the circuit is photonic. Remove it.", key)
