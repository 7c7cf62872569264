"""A circuit as data: a list of gates whose angles point at weights or inputs.

Gate names and conventions are PennyLane's for qubits and Piquasso's (ħ = 2) for qumodes:

    RX, RY, RZ(θ)        exp(−iθP/2)
    Rot(a, b, c)         RZ(a), then RY(b), then RZ(c)
    U3(θ, φ, λ)          RZ(λ), then RY(θ), then RZ(φ), times e^{i(φ + λ)/2}
    Hadamard             (X + Z)/√2
    CNOT                 wires are (control, target)
    CZ                   changes the sign of |11⟩
    CRX, CU3             RX or U3 on the second wire, if the first is 1
    AmplitudeEmbedding   inputs 0…k − 1, of norm 1, are the first k amplitudes. It can only be
                         the first gate, and takes all wires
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
    """An angle that is trained: `factor` times entry `index` of the flat weight vector."""

    index: int
    factor: float = 1.0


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
    """Gates in the order they act on |0…0⟩, and what is read after them."""

    wires: int
    gates: tuple[Gate, ...]
    readout: Literal["z", "x", "p"]
    observables: tuple[tuple[int, ...], ...] = ()
    """For qubits: each readout is the product of Z on these wires. Empty: one for each wire."""

    @property
    def is_photonic(self) -> bool:
        return self.readout != "z"

    @property
    def num_weights(self) -> int:
        return self._count(Weight)

    @property
    def num_inputs(self) -> int:
        return self._count(Input)

    @property
    def num_amplitudes(self) -> int:
        """How many inputs are the amplitudes of the first state; 0 if that is |0…0⟩."""
        is_embedded = self.gates and self.gates[0].name == "AmplitudeEmbedding"
        return len(self.gates[0].angles) if is_embedded else 0

    @property
    def readout_wires(self) -> tuple[tuple[int, ...], ...]:
        """The wires of each readout."""
        return self.observables or tuple((wire,) for wire in range(self.wires))

    @property
    def num_readouts(self) -> int:
        return len(self.readout_wires)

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

    def _count(self, kind: type[Weight] | type[Input]) -> int:
        angles = (angle for gate in self.gates for angle in gate.angles)
        return max((angle.index + 1 for angle in angles if isinstance(angle, kind)), default=0)
