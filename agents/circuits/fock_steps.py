"""Rewriting a photonic gate list as steps: a phase on the gate's modes, then a real matrix.

A gate with phase φ is exp(iχn) · (the gate at phase 0) · exp(−iχn) on its first mode, with χ a
multiple of φ. Such phases, Phaseshifters and Kerr gates are diagonal and commute with gates on
other modes, so they wait on their mode until the next step there, or the readout.
"""

import math
from dataclasses import dataclass, field

from .circuit import Angle, Circuit, Gate

# χ / φ for each gate that moves photons.
PHASE_FACTORS = {"Beamsplitter": -1.0, "Squeezing": 0.5, "Displacement": 1.0}


@dataclass
class Phase:
    """exp(i(αn + βn²)) on one mode; α and β are sums of (factor, angle) terms."""

    linear: list[tuple[float, Angle]] = field(default_factory=list)
    quadratic: list[tuple[float, Angle]] = field(default_factory=list)


@dataclass(frozen=True)
class Step:
    """`phases` act first, on the first and second mode; then gate `kind` at phase 0."""

    kind: str
    modes: tuple[int, ...]
    parameter: Angle
    phases: tuple[Phase, Phase]


def split_into_steps(circuit: Circuit) -> tuple[list[Step], list[Phase]]:
    """At least one step, and each mode's closing phase, after which the readout is ⟨x⟩."""
    gates = circuit.gates
    if not any(gate.name in PHASE_FACTORS for gate in gates):
        gates += (Gate("Displacement", (0,), (0.0, 0.0)),)
    waiting = [Phase() for _ in range(circuit.wires)]
    steps = []
    for gate in gates:
        first = gate.wires[0]
        if gate.name == "Phaseshifter":
            waiting[first].linear.append((1, gate.angles[0]))
        elif gate.name == "Kerr":
            waiting[first].quadratic.append((1, gate.angles[0]))
        elif gate.name in PHASE_FACTORS:
            (parameter, phase), factor = gate.angles, PHASE_FACTORS[gate.name]
            waiting[first].linear.append((-factor, phase))
            second = waiting[gate.wires[1]] if len(gate.wires) == 2 else Phase()
            steps.append(Step(gate.name, gate.wires, parameter, (waiting[first], second)))
            for mode in gate.wires:
                waiting[mode] = Phase()
            waiting[first].linear.append((factor, phase))
        else:
            raise ValueError(f"{gate.name} is not a photonic gate")
    if circuit.readout == "p":
        for closing in waiting:
            closing.linear.append((-1, math.pi / 2))
    return steps, waiting
