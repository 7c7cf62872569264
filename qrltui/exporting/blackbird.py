"""Photonic circuits as Blackbird, for one observation.

Strawberry Fields defines these five gates as Piquasso does, so the angles stay as they are.
"""

from ..agents.circuits.circuit import Gate
from ..agents.circuits.reference import angle_values
from .bound import bound_inputs, placed_pieces
from .comments import number, readout_comments, whose
from .source import Source

_GATES = {
    "Displacement": "Dgate",
    "Squeezing": "Sgate",
    "Beamsplitter": "BSgate",
    "Phaseshifter": "Rgate",
    "Kerr": "Kgate",
}


def blackbird(source: Source) -> dict[str, str]:
    """By the name of each circuit."""
    bound, files = bound_inputs(source), {}
    for name, actor, _, piece in placed_pieces(source):
        (inputs, origin), circuit = bound[actor], piece.circuit
        assert piece.angles is not None
        comments = [
            *whose(source, actor),
            *origin,
            f"The {circuit.wires} modes start in the vacuum, and hbar = 2.",
            f"In training they held fewer than {source.cutoff} photons in all, and readouts were",
            "not divided by the norm. Strawberry Fields cuts each mode by itself, so it agrees",
            "only as far as this cutoff keeps the norm.",
            *readout_comments(source, actor, piece),
            f"For samples add Measure{circuit.readout.upper()} | MODE. Piquasso cannot load it.",
        ]
        gates = [_line(gate, angle_values(gate, piece.angles, inputs)) for gate in circuit.gates]
        lines = ["name agent", "version 1.0", "", *(f"# {line}" for line in comments), "", *gates]
        files[name] = "\n".join(lines) + "\n"
    return files


def _line(gate: Gate, angles: list[float]) -> str:
    if gate.wires[0] > gate.wires[-1]:
        # Strawberry Fields' pure Fock backend gets falling modes wrong. This is the same gate.
        angles = [-angle for angle in angles]
    modes = sorted(gate.wires) if len(gate.wires) > 1 else gate.wires[0]
    return f"{_GATES[gate.name]}({', '.join(map(number, angles))}) | {modes}"
