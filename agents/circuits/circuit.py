"""A circuit as data: a list of gates whose angles point at weights or inputs.

Gate names and conventions are PennyLane's for qubits and Piquasso's (ħ = 2) for qumodes:

    RX, RY, RZ(θ)        exp(−iθP/2)
    Rot(a, b, c)         RZ(a), then RY(b), then RZ(c)
    CNOT                 wires are (control, target)
    Displacement(r, φ)   exp(z a† − z* a) with z = r e^{iφ}
    Squeezing(r, φ)      exp((z* a² − z a†²)/2)
    Beamsplitter(θ, φ)   |10⟩ → cos θ |10⟩ + e^{iφ} sin θ |01⟩
    Phaseshifter(φ)      exp(iφn)
    Kerr(ξ)              exp(iξn²)
"""

from collections import Counter
from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True)
class Weight:
    """An angle that is trained: entry `index` of the circuit's flat weight vector."""

    index: int


@dataclass(frozen=True)
class Input:
    """An angle that differs from sample to sample: entry `index` of the circuit's input."""

    index: int


Angle = Weight | Input | float


@dataclass(frozen=True)
class Gate:
    name: str
    wires: tuple[int, ...]
    angles: tuple[Angle, ...] = ()


@dataclass(frozen=True)
class Circuit:
    """Gates in the order they act on |0…0⟩, and the observable that is read on every wire."""

    wires: int
    gates: tuple[Gate, ...]
    readout: Literal["z", "x", "p"]

    @property
    def is_photonic(self) -> bool:
        return self.readout != "z"

    @property
    def num_weights(self) -> int:
        angles = (angle for gate in self.gates for angle in gate.angles)
        return max((angle.index + 1 for angle in angles if isinstance(angle, Weight)), default=0)

    @property
    def gate_counts(self) -> dict[str, int]:
        return dict(Counter(gate.name for gate in self.gates))

    @property
    def depth(self) -> int:
        """The longest chain of gates that each share a wire with the one before."""
        reached = [0] * self.wires
        for gate in self.gates:
            level = 1 + max(reached[wire] for wire in gate.wires)
            for wire in gate.wires:
                reached[wire] = level
        return max(reached)
