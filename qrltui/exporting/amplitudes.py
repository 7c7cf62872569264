"""Preparing real amplitudes with RYs and CNOTs.

Qubit k must turn by a split that depends on the qubits before it. A split parts a stretch of the
amplitudes into halves: 2·atan2(the second's length, the first's). The last qubit also sets signs.
As CNOTs walk through a Gray code, each RY takes a Walsh coefficient of its qubit's splits.
"""

from collections.abc import Iterator

import numpy as np

from ..agents.circuits.circuit import Gate, Input
from .formulas import Formula

_WALSH = "walsh(t, m) is the mean over j of t[j]*(-1)**popcount(j & m), and hypot a length."


def preparation(wires: int) -> Iterator[Gate]:
    """Input i is the angle of the ith RY."""
    for wire in range(wires):
        codes = _gray_codes(wire)
        for step, (code, following) in enumerate(zip(codes, [*codes[1:], 0], strict=True)):
            yield Gate("RY", (wire,), (Input(2**wire - 1 + step),))
            if wire:
                yield Gate("CNOT", (wire - (code ^ following).bit_length(), wire))


def preparation_angles(amplitudes: np.ndarray, wires: int) -> np.ndarray:
    state, angles = np.pad(amplitudes, (0, 2**wires - len(amplitudes))), []
    for wire in range(wires):
        halves = state.reshape(2**wire, 2, -1)
        sides = halves[:, :, 0] if wire == wires - 1 else np.linalg.norm(halves, axis=2)
        splits, places = 2 * np.arctan2(sides[:, 1], sides[:, 0]), np.arange(2**wire)
        for code in _gray_codes(wire):
            angles.append(np.mean(splits * (-1.0) ** np.bitwise_count(places & code)))
    return np.array(angles)


def preparation_formulas(amplitudes: list[str], wires: int) -> tuple[list[Formula], list[str]]:
    """Those angles as formulas, and the comments that define their terms."""
    comments = ["The first gates make the latent values the amplitudes.", _WALSH]
    for wire in range(wires):
        half = 2 ** (wires - wire - 1)
        parts = (", ".join(amplitudes[at : at + half]) for at in range(0, 2**wires, half))
        sides = [(f"hypot({part})" if half > 1 else part) if part else "0" for part in parts]
        pairs = zip(sides[::2], sides[1::2], strict=True)
        splits = ("0" if first == "0" else f"2*atan2({second}, {first})" for first, second in pairs)
        comments.append(f"  t{wire} = [{', '.join(splits)}]")
    terms = [f"walsh(t{wire}, {code})" for wire in range(wires) for code in _gray_codes(wire)]
    return [*map(Formula, terms)], comments


def _gray_codes(bits: int) -> list[int]:
    return [value ^ value >> 1 for value in range(2**bits)]
