"""Rewriting a photonic gate list as steps: a real matrix, then a phase on the gate's modes.

A gate with phase φ is exp(iχn) · (the gate at phase 0) · exp(−iχn) on its first mode, with χ a
multiple of φ. Such phases, Phaseshifters and Kerr gates are diagonal and commute with gates on
other modes, so each joins the last step on its mode. Before any step it meets the vacuum and does
nothing.
"""

import math
from dataclasses import dataclass, field

from .circuit import Angle, Circuit, Gate, Input

# χ / φ for each gate that moves photons.
PHASE_FACTORS = {"Beamsplitter": -1.0, "Squeezing": 0.5, "Displacement": 1.0}


@dataclass
class Phase:
    """exp(i(αn + βn²)) on one mode; α and β are sums of (factor, angle) terms."""

    linear: list[tuple[float, Angle]] = field(default_factory=list)
    quadratic: list[tuple[float, Angle]] = field(default_factory=list)


@dataclass(frozen=True)
class Step:
    """A displacement by input `encodes`, if any; gate `kind` at phase 0; a phase on each mode."""

    modes: tuple[int, ...]
    encodes: int | None
    kind: str
    parameter: Angle
    phases: tuple[Phase, Phase] = field(default_factory=lambda: (Phase(), Phase()))


def split_into_steps(circuit: Circuit) -> list[Step]:
    """At least one step. After them the circuit's readout is ⟨x⟩."""
    latest = [Phase() for _ in range(circuit.wires)]
    steps = []
    for gate in circuit.gates:
        first = gate.wires[0]
        if gate.name == "Phaseshifter":
            latest[first].linear.append((1, gate.angles[0]))
        elif gate.name == "Kerr":
            latest[first].quadratic.append((1, gate.angles[0]))
        elif gate.name in PHASE_FACTORS:
            factor, phase = PHASE_FACTORS[gate.name], gate.angles[1]
            latest[first].linear.append((-factor, phase))
            steps.append(_step(gate))
            for mode, following in zip(gate.wires, steps[-1].phases, strict=False):
                latest[mode] = following
            latest[first].linear.append((factor, phase))
        else:
            raise ValueError(f"{gate.name} is not a photonic gate")
    if circuit.readout == "p":
        for closing in latest:
            closing.linear.append((-1, math.pi / 2))
    return steps or [Step((0,), None, "Displacement", 0.0)]


def _step(gate: Gate) -> Step:
    parameter = gate.angles[0]
    if gate.name == "Displacement" and isinstance(parameter, Input):
        return Step(gate.wires, parameter.index, gate.name, 0.0)
    return Step(gate.wires, None, gate.name, parameter)
