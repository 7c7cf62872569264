"""Checking a user's gates for all that the simulators assume."""

from collections.abc import Sequence
from dataclasses import replace
from numbers import Integral, Real
from typing import Any

from qrltui.envs.errors import did_you_mean

from .circuit import Gate, Input, Weight
from .gate_text import write_gate

MOST_GATES = MOST_WEIGHTS = 10_000
MOST_UPLOADS = 100
# float32 cannot tell larger angles apart.
LARGEST_NUMBER = 1e6

# Each gate's number of wires, of angles, and of leading angles that may be inputs.
_QUBIT_GATES = {
    "RX": (1, 1, 1),
    "RY": (1, 1, 1),
    "RZ": (1, 1, 1),
    "Rot": (1, 3, 3),
    "U3": (1, 3, 3),
    "Hadamard": (1, 0, 0),
    "CNOT": (2, 0, 0),
    "CZ": (2, 0, 0),
    "CRX": (2, 1, 0),
    "CU3": (2, 3, 0),
}
_PHOTONIC_GATES = {
    "Displacement": (1, 2, 1),
    "Squeezing": (1, 2, 0),
    "Beamsplitter": (2, 2, 0),
    "Phaseshifter": (1, 1, 0),
    "Kerr": (1, 1, 0),
}
_NAMES = {name.lower(): name for name in _QUBIT_GATES | _PHOTONIC_GATES}


def with_usual_name(gate: Gate) -> Gate:
    """A typed name may be in any letter case."""
    return replace(gate, name=_NAMES.get(gate.name.lower(), gate.name))


def check_gates(gates: Sequence[Any], wires: int, photonic: bool) -> None:
    """Raise a ValueError that names the first fault and its remedy."""
    if len(gates) > MOST_GATES:
        raise ValueError(f"there are more than {MOST_GATES:,} gates. Use fewer.")
    for number, gate in enumerate(gates, 1):
        if not _is_well_formed(gate):
            form = 'Gate("RY", (0,), (Weight(0),)), with tuples of wires and of angles'
            raise ValueError(f"gate {number} is {gate!r}. Write each like {form}.")
        if fault := _fault(gate, wires, photonic):
            raise ValueError(f"gate {number}, {write_gate(gate)}: {fault}")
    kinds = {type(angle) for gate in gates for angle in gate.angles}
    if Weight not in kinds:
        raise ValueError("no angle is a weight, so nothing can be trained. Add one, such as w0.")
    if Input not in kinds:
        raise ValueError("no angle is an input, so nothing is observed. Add one, such as x0.")
    _check_uploads(gates, wires)


def _check_uploads(gates: Sequence[Gate], wires: int) -> None:
    """Input u · wires + j is latent value j in upload u. A skipped upload is probably a slip."""
    inputs = {angle.index for gate in gates for angle in gate.angles if isinstance(angle, Input)}
    last = max(inputs)
    if skipped := set(range(last // wires)) - {index // wires for index in inputs}:
        first = min(skipped) * wires
        raise ValueError(
            f"x{last} is latent value {last % wires} in upload {last // wires}, but no gate reads "
            f"upload {min(skipped)}, which starts at x{first}. Number the uploads without gaps."
        )


def _is_well_formed(gate: Any) -> bool:
    if not isinstance(gate, Gate) or not isinstance(gate.name, str):
        return False
    if not all(isinstance(part, tuple | list) for part in (gate.wires, gate.angles)):
        return False
    indices = [angle.index for angle in gate.angles if isinstance(angle, Weight | Input)]
    is_whole = all(isinstance(index, Integral) for index in (*gate.wires, *indices))
    return is_whole and all(isinstance(number, Real) for number in _numbers(gate))


def _numbers(gate: Gate) -> list[float]:
    """The gate's constant angles, and the factors on its weights."""
    angles = (angle for angle in gate.angles if not isinstance(angle, Input))
    return [angle.factor if isinstance(angle, Weight) else angle for angle in angles]


def _fault(gate: Gate, wires: int, photonic: bool) -> str | None:
    kind, known = ("photonic", _PHOTONIC_GATES) if photonic else ("qubit", _QUBIT_GATES)
    if gate.name == "AmplitudeEmbedding":
        # Latent values do not have length 1.
        return "only the named circuits embed amplitudes. Encode the inputs with other gates."
    if gate.name not in known:
        hint = did_you_mean(gate.name, known)
        return f"this is no {kind} gate.{hint} Choose from {', '.join(known)}."
    width, angles, encodable = known[gate.name]
    if len(gate.wires) != width or len(set(gate.wires)) != width:
        return f"give it {'one wire' if width == 1 else 'two different wires'}."
    if not all(0 <= wire < wires for wire in gate.wires):
        return f"there is no such wire. Use 0 to {wires - 1}."
    if len(gate.angles) != angles:
        return f"give it {angles} angle{'' if angles == 1 else 's'}, not {len(gate.angles)}."
    if any(isinstance(angle, Input) for angle in gate.angles[encodable:]):
        place = "the first angle of a Displacement" if photonic else "an angle of a one-wire gate"
        return f"an input cannot stand here. Make it {place}."
    for angle in gate.angles:
        if isinstance(angle, Input) and not 0 <= angle.index < MOST_UPLOADS * wires:
            reason = f"there are at most {MOST_UPLOADS} uploads, each of one input for each wire."
            return f"{reason} Use x0 to x{MOST_UPLOADS * wires - 1}."
        if isinstance(angle, Weight) and not 0 <= angle.index < MOST_WEIGHTS:
            return f"number the weights from 0 to at most {MOST_WEIGHTS - 1}."
    if not all(abs(number) <= LARGEST_NUMBER for number in _numbers(gate)):
        return f"use finite numbers, within ±{LARGEST_NUMBER:,.0f}."
    return None
