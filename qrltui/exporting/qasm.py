"""Qubit circuits as OpenQASM: version 3 with inputs, and version 2 for one observation."""

from collections.abc import Iterable

from ..agents.circuits.circuit import Angle, Gate, Input, Weight
from ..agents.circuits.reference import angle_values
from .amplitudes import preparation, preparation_angles, preparation_formulas
from .bound import Placed, bound_inputs, placed_pieces
from .comments import number, readout_comments, whose
from .formulas import Formula, input_formulas, multiple, numbered
from .source import Source

# a and b are a gate's wires, and the numbers its angles.
_GATES = {
    "RX": "rx({0}) {a};",
    "RY": "ry({0}) {a};",
    "RZ": "rz({0}) {a};",
    "Rot": "rz({0}) {a}; ry({1}) {a}; rz({2}) {a};",
    "U3": "u3({0}, {1}, {2}) {a};",
    "Hadamard": "h {a};",
    "CNOT": "cx {a}, {b};",
    "CZ": "cz {a}, {b};",
    "CRX": "crx({0}) {a}, {b};",
    "CU3": "cu({0}, {1}, {2}, 0) {a}, {b};",
}
# The published qelib1.inc has no crx, and its copies differ in the phase of cu3.
_GATES_2 = _GATES | {
    "CRX": "h {b}; crz({0}) {a}, {b}; h {b};",
    "CU3": "u1((({2})+({1}))/2) {a}; u1((({2})-({1}))/2) {b}; cx {a}, {b}; "
    "u3(-({0})/2, 0, -(({1})+({2}))/2) {b}; cx {a}, {b}; u3(({0})/2, {1}, 0) {b};",
}


def qasm2(source: Source) -> dict[str, str]:
    """By the name of each circuit."""
    bound, files = bound_inputs(source), {}
    for placed in placed_pieces(source):
        inputs, origin = bound[placed.actor]
        circuit, angles = placed.piece.circuit, placed.piece.angles
        assert angles is not None
        gates = list(circuit.gates)
        if circuit.num_amplitudes:
            gates[:1] = preparation(circuit.wires)
            inputs = preparation_angles(inputs, circuit.wires)
        lines = [_line(_GATES_2, g, map(number, angle_values(g, angles, inputs))) for g in gates]
        blocks = [
            ["OPENQASM 2.0;", 'include "qelib1.inc";'],
            _comments(source, placed, origin),
            [f"qreg q[{circuit.wires}];", f"creg c[{circuit.wires}];"],
            lines,
            ["measure q -> c;"],
        ]
        files[placed.name] = _text(blocks)
    return files


def qasm3(source: Source) -> dict[str, str]:
    return {placed.name: _with_inputs(source, placed) for placed in placed_pieces(source)}


class _Inputs:
    """Declares what the gates take. Qiskit's importer knows arithmetic but no functions, so any
    other formula becomes an input of its own.
    """

    def __init__(self, most: int) -> None:
        self._most = most
        self.latents: set[str] = set()
        self.derived: dict[str, str] = {}

    def angle(self, formula: Formula) -> str:
        if formula.latent:
            self.latents.add(formula.latent)
            return formula.text
        return self.derived.setdefault(formula.text, numbered("x", len(self.derived), self._most))

    def lines(self) -> list[str]:
        latents = [f"input float[64] {name};" for name in sorted(self.latents)]
        return latents + [f"input float[64] {x};  // = {text}" for text, x in self.derived.items()]


def _with_inputs(source: Source, placed: Placed) -> str:
    core, circuit, angles = source.blueprint.policy_core, placed.piece.circuit, placed.piece.angles
    formulas = input_formulas(core, placed.weights, source.task) if core else []
    gates, terms = list(circuit.gates), list[str]()
    if circuit.num_amplitudes:
        gates[:1] = preparation(circuit.wires)
        amplitudes = [formula.text for formula in formulas[: circuit.num_amplitudes]]
        formulas, terms = preparation_formulas(amplitudes, circuit.wires)
    inputs = _Inputs(len(formulas))

    def fast(index: int) -> str:
        return numbered("theta", index, circuit.num_weights)

    def written(angle: Angle) -> str:
        if isinstance(angle, Input):
            return inputs.angle(formulas[angle.index])
        if not isinstance(angle, Weight):
            return number(angle)
        if angles is None:
            return multiple(angle.factor, fast(angle.index))
        return number(angle.factor * angles[angle.index])

    lines = [_line(_GATES, gate, map(written, gate.angles)) for gate in gates]
    declared, about = inputs.lines(), []
    if declared:
        about.append("z0, z1, ... are the latent values: `latents` in the exported script.")
    if inputs.derived:
        about.append("Each x is the formula beside it. Work it out first, because importers such")
        about.append("as Qiskit's cannot apply a function to an input.")
    if angles is None:
        declared += [f"input float[64] {fast(index)};" for index in range(circuit.num_weights)]
        about.append("The thetas are the fast weights of this step: `fast` in the exported script.")
    blocks = [
        ["OPENQASM 3.0;", 'include "stdgates.inc";'],
        _comments(source, placed, about + terms),
        declared,
        [f"qubit[{circuit.wires}] q;", f"bit[{circuit.wires}] c;"],
        lines,
        ["c = measure q;"],
    ]
    return _text(blocks)


def _line(table: dict[str, str], gate: Gate, angles: Iterable[str]) -> str:
    return table[gate.name].format(*angles, a=f"q[{gate.wires[0]}]", b=f"q[{gate.wires[-1]}]")


def _comments(source: Source, placed: Placed, about: list[str]) -> list[str]:
    readouts = readout_comments(source, placed.actor, placed.piece)
    return [f"// {line}" for line in [*whose(source, placed.actor), *about, *readouts]]


def _text(blocks: list[list[str]]) -> str:
    return "\n\n".join("\n".join(block) for block in blocks if block) + "\n"
