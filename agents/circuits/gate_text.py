"""Gates as text, such as `RY(x0) 0; Rot(w0, w1, w2) 0; CNOT 0 1; RX(0.5*w3) 1  # a comment`."""

import math
import re

from .circuit import Angle, Gate, Input, Weight

_INDEX = "[0-9]{1,9}"
_GATE = re.compile(rf"(\w+)(?:\s*\(([^()]*)\))?((?:\s+{_INDEX})*)")
_INPUT = re.compile(rf"x({_INDEX})")
_WEIGHT = re.compile(rf"(?:([^*]+)\*\s*|(-))?w({_INDEX})")
_PI = re.compile(r"(-?)pi(?:\s*/\s*([1-9][0-9]{0,8}))?")
# What comes along when gates are pasted from a paper or a file.
_SPELLINGS = str.maketrans({"−": "-", "π": "pi", "\ufeff": ""})


def write_gate(gate: Gate) -> str:
    """Text that reads back as exactly `gate`."""
    angles = f"({', '.join(map(_write_angle, gate.angles))})" if gate.angles else ""
    return " ".join([gate.name + angles, *(str(int(wire)) for wire in gate.wires)])


def read_gates(text: str) -> list[Gate]:
    """The gates, whether or not they make sense. A ValueError says what cannot be read."""
    lines = [line.partition("#")[0] for line in text.translate(_SPELLINGS).splitlines()]
    pieces = [piece.strip() for line in lines for piece in line.split(";")]
    return [_read_gate(piece) for piece in pieces if piece]


def _write_angle(angle: Angle) -> str:
    if isinstance(angle, Input):
        return f"x{angle.index:d}"
    if isinstance(angle, Weight):
        factor = "" if angle.factor == 1 else f"{float(angle.factor)!r}*"
        return f"{factor}w{angle.index:d}"
    return repr(float(angle))


def _read_gate(text: str) -> Gate:
    found = _GATE.fullmatch(text)
    if not found:
        raise ValueError(f"cannot read '{text}'. Write gates like RY(x0) 0; CNOT 0 1; RZ(w0) 1.")
    name, angles, wires = found.groups("")
    words = [word.strip() for word in angles.lower().split(",")] if angles.strip() else []
    try:
        return Gate(name, tuple(map(int, wires.split())), tuple(map(_read_angle, words)))
    except ValueError:
        reason = f"cannot read the angles of '{text}'. Write each like x0, w3, 0.5*w3, 1.2 or pi/2."
        raise ValueError(reason) from None


def _read_angle(word: str) -> Angle:
    if found := _INPUT.fullmatch(word):
        return Input(int(found[1]))
    if found := _WEIGHT.fullmatch(word):
        factor, minus, index = found.groups("")
        return Weight(int(index), _read_number(factor.strip() if factor else f"{minus}1"))
    return _read_number(word)


def _read_number(word: str) -> float:
    if found := _PI.fullmatch(word):
        return (-math.pi if found[1] else math.pi) / int(found[2] or 1)
    return float(word)
