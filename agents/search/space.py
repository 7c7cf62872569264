"""Spaces of circuits. A layout, which is one option's number for each slot, picks a candidate."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import count, product
from typing import Literal

from ..circuits.ansatz import measuring
from ..circuits.blocks import brick, cnots, cz_ring, ring, rotations
from ..circuits.circuit import Angle, Circuit, Gate, Input, Weight
from ..circuits.encoding import upload
from ..circuits.gate_text import write_gate

Layout = Sequence[int]
Gates = tuple[Gate, ...]

NOTHING, TRAINED, ENCODING, ENTANGLER = GENES = range(4)
# A device does not execute a set of weights with this in its layout, which reads 0.
NO_LAYOUT = -1
_AXES = ("RX", "RY", "RZ")


@dataclass(frozen=True)
class Step:
    """A stretch of the circuit, and its gates for each option of `slot`.

    An option has, in this order and each only if it wants: fixed rotations and one input on every
    wire; rotations with up to three weights on each wire; CNOTs and CZs. The nth step that has
    inputs reads the nth upload.
    """

    slot: int
    options: tuple[Gates, ...]

    @property
    def encodes(self) -> list[bool]:
        """For each option."""
        return [any(_kind(gate) is Input for gate in gates) for gates in self.options]


@dataclass(frozen=True)
class Space:
    """The inputs are `uploads` · `wires` values: wire j of upload u is number u · wires + j."""

    wires: int
    slots: tuple[tuple[str, ...], ...]
    """The names of each slot's options. All slots have equally many."""
    steps: tuple[Step, ...]
    ending: Circuit
    """The readouts, and the changes of basis for them that end the last step."""
    blind: frozenset[tuple[int, ...]] = frozenset()
    """Layouts whose encoding only changes phases that are never read."""

    @property
    def num_weights(self) -> int:
        every = (gate for step in self.steps for gates in step.options for gate in gates)
        return self._circuit_of(tuple(every)).num_weights

    @property
    def uploads(self) -> int:
        return sum(any(step.encodes) for step in self.steps)

    @property
    def largest(self) -> Circuit:
        """No candidate, but as costly as simulating them: each step's most gates of each kind."""
        gates: list[Gate] = []
        for step, kind in product(self.steps, (float, Input, Weight, None)):
            offered = [[g for g in option if _kind(g) is kind] for option in step.options]
            gates.extend(sorted(offered, key=len)[-1])
        return self._circuit_of(tuple(gates))

    def circuit(self, layout: Layout) -> Circuit:
        """The candidate, reading the same weights and inputs as it does within the space."""
        chosen = self._checked(layout)
        return self._circuit_of(tuple(g for s in self.steps for g in s.options[chosen[s.slot]]))

    def compact(self, layout: Layout) -> Circuit:
        """The candidate, with its weights and its uploads numbered from 0 without gaps."""
        circuit = self.circuit(layout)
        weights: dict[int, int] = {}
        uploads: dict[int, int] = {}

        def renumbered(angle: Angle) -> Angle:
            if isinstance(angle, Weight):
                return replace(angle, index=weights.setdefault(angle.index, len(weights)))
            if isinstance(angle, Input):
                number, wire = divmod(angle.index, self.wires)
                return Input(uploads.setdefault(number, len(uploads)) * self.wires + wire)
            return angle

        gates = (replace(g, angles=tuple(map(renumbered, g.angles))) for g in circuit.gates)
        return replace(circuit, gates=tuple(gates))

    def gate_text(self, layout: Layout) -> str:
        """`compact` for `circuit.gates`: without the changes of basis, which the readouts add."""
        gates = self.compact(layout).gates
        return "\n".join(map(write_gate, gates[: len(gates) - len(self.ending.gates)]))

    def sees_input(self, layout: Layout) -> bool:
        return self._checked(layout) not in self.blind and self.circuit(layout).num_inputs > 0

    def describe(self, layout: Layout) -> str:
        """The chosen options' names, without those that do nothing."""
        names = (slot[n] for slot, n in zip(self.slots, self._checked(layout), strict=True))
        return ", ".join(name for name in names if name != "I") or "I"

    def _circuit_of(self, gates: Gates) -> Circuit:
        return replace(self.ending, gates=gates)

    def _checked(self, layout: Layout) -> tuple[int, ...]:
        slots, options = len(self.slots), len(self.slots[0])
        if len(layout) != slots or not all(option in range(options) for option in layout):
            raise ValueError(f"a layout is {slots} numbers from 0 to {options - 1}, not {layout}")
        return tuple(map(int, layout))


def genome_space(wires: int, genes: int, readouts: str = "") -> Space:
    """Ding and Spector, arXiv:2208.11167. A gene is 1 for RX RY RZ on each qubit, 2 for an upload
    by RX, 3 for a CZ ring, or 0 for nothing. One more RX RY RZ closes the circuit.
    """
    weights, trained = map(Weight, count()), rotations(*_AXES)
    steps = []
    for gene in range(genes):
        blocks = trained(wires, 0, weights), upload(["RX"] * wires, gene)
        steps.append(_step(gene, [[], *blocks, cz_ring(wires, 0, weights)]))
    steps.append(_step(0, [trained(wires, 0, weights)] * len(GENES)))
    return _space(wires, [("I", "XYZ", "encode", "CZ")] * genes, steps, readouts)


def sampled_space(
    wires: int, layers: int, slots: int, pool: Literal["small", "large"], readouts: str = ""
) -> Space:
    """Sun et al., arXiv:2309.10392. Each layer is an upload by RX and then the slots. Layers share
    the layout, and every layer, slot, option and qubit has an angle of its own.
    """
    weights = map(Weight, count())
    steps = []
    for layer, slot in product(range(layers), range(slots)):
        encoding = [] if slot else upload(["RX"] * wires, layer)
        options = _pool(wires, pool, weights).values()
        steps.append(_step(slot, [encoding + gates for gates in options]))
    return _space(wires, [tuple(_pool(wires, pool, weights))] * slots, steps, readouts)


def weighted_space(wires: int, layers: int, readouts: str = "") -> Space:
    """Chen, arXiv:2407.18202. One slot of 36 candidates: H or not, an upload about one of three
    axes, and layers of a CNOT brick or ring followed by rotations about one of three axes.
    All read the same wires · layers weights.
    """
    candidates = list(product(("H", ""), _AXES, (brick, ring), _AXES))
    stretches = []
    for first, encoding, wiring, axis in candidates:
        weights = map(Weight, count())
        start = [Gate("Hadamard", (wire,)) for wire in range(wires) if first]
        turns = [rotations(axis)(wires, layer, weights) for layer in range(layers)]
        *joined, last = [start + upload([encoding] * wires, 0), *turns]
        stretches.append([*(gates + cnots(wiring)(wires, 0, weights) for gates in joined), last])
    steps = [_step(0, options) for options in zip(*stretches, strict=True)]
    names = tuple(f"{h} {x}(x) {w.__name__} {axis}".strip() for h, x, w, axis in candidates)
    space = _space(wires, [names], steps, readouts)
    blind = [
        (number,)
        for number, (first, encoding, _, axis) in enumerate(candidates)
        if (first, encoding) in (("H", "RX"), ("", "RZ"))
        or (encoding == axis == "RZ" and not space.ending.gates)
    ]
    return replace(space, blind=frozenset(blind))


def _pool(wires: int, pool: str, weights: Iterator[Weight]) -> dict[str, list[Gate]]:
    """By name. A rotation takes all the qubits, or all but the first or the last; in the large
    pool also any two neighbours.
    """
    sizes = {wires, wires - 1, *([2] if pool == "large" else [])} & set(range(1, wires + 1))
    options: dict[str, list[Gate]] = {}
    for size, axis in product(sorted(sizes, reverse=True), ("RY", "RZ")):
        for low in range(wires - size + 1):
            span = f"{low}-{low + size - 1}" if size > 1 else f"{low}"
            turns = [Gate(axis, (wire,), (next(weights),)) for wire in range(low, low + size)]
            options[axis if size == wires else axis + span] = turns
    if pool == "large":
        options["CZ"] = cz_ring(wires, 0, weights)
    return options | {"CNOT": cnots(ring)(wires, 0, weights), "I": []}


def _step(slot: int, options: Sequence[list[Gate]]) -> Step:
    return Step(slot, tuple(map(tuple, options)))


def _space(wires: int, slots: list[tuple[str, ...]], steps: list[Step], readouts: str) -> Space:
    ending = Circuit(wires, (), "z")
    if readouts:
        ending = measuring(ending, readouts)
    *earlier, last = steps
    if ending.gates and any(_kind(gate) is None for gates in last.options for gate in gates):
        # No rotation may follow an entangler within a step.
        earlier, last = steps, Step(0, ((),) * len(last.options))
    last = replace(last, options=tuple(gates + ending.gates for gates in last.options))
    return Space(wires, tuple(slots), (*earlier, last), ending)


def _kind(gate: Gate) -> type | None:
    """The type of a rotation's angle. None for an entangler."""
    if len(gate.wires) == 2:
        return None
    return type(gate.angles[0]) if gate.angles else float
