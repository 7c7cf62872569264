"""The pieces that the layers of named qubit circuits are made of."""

from collections.abc import Callable, Iterable, Iterator
from itertools import islice

from .circuit import Gate, Weight

# From the number of wires, the layer's number and the weights not yet used, to gates.
Block = Callable[[int, int, Iterator[Weight]], list[Gate]]
# From the number of wires and the layer's number, to (control, target) pairs.
Wiring = Callable[[int, int], Iterable[tuple[int, int]]]


def rotations(*names: str) -> Block:
    """These gates on each wire in turn, with a new weight for every angle."""
    return lambda wires, layer, weights: [
        Gate(name, (wire,), tuple(islice(weights, 3 if name == "Rot" else 1)))
        for wire in range(wires)
        for name in names
    ]


def cnots(wiring: Wiring) -> Block:
    return lambda wires, layer, weights: [Gate("CNOT", pair) for pair in wiring(wires, layer)]


def cz_ring(wires: int, layer: int, weights: Iterator[Weight]) -> list[Gate]:
    # On two wires, a second CZ would undo the first.
    wiring = ring if wires > 2 else chain
    return [Gate("CZ", pair) for pair in wiring(wires, layer)]


def chain(wires: int, layer: int) -> list[tuple[int, int]]:
    return [(wire, wire + 1) for wire in range(wires - 1)]


def brick(wires: int, layer: int) -> list[tuple[int, int]]:
    pairs = chain(wires, layer)
    return pairs[0::2] + pairs[1::2]


def ring(wires: int, layer: int, reach: int = 1) -> list[tuple[int, int]]:
    return [(wire, (wire + reach) % wires) for wire in range(wires)] if wires > reach else []


def second_ring(wires: int, layer: int) -> list[tuple[int, int]]:
    return ring(wires, layer, 2)


def varying_ring(wires: int, layer: int) -> list[tuple[int, int]]:
    """As in PennyLane's `StronglyEntanglingLayers`."""
    return ring(wires, layer, layer % max(wires - 1, 1) + 1)
