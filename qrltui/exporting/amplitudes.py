"""Preparing real amplitudes with gates, by uniformly controlled rotations.

Qubit k is turned by an RY that depends on the qubits before it. Its angle splits a stretch of the
amplitudes into halves: 2·atan2(the second half's length, the first's). The last also sets signs.
"""

from collections.abc import Iterator

import numpy as np

from ..agents.circuits.circuit import Gate


def fixed_preparation(amplitudes: np.ndarray, wires: int) -> Iterator[Gate]:
    """RYs and CNOTs. A Gray code walks through the controls' values."""
    state = np.pad(amplitudes, (0, 2**wires - len(amplitudes)))
    for wire in range(wires):
        halves = state.reshape(2**wire, 2, -1)
        sides = halves[:, :, 0] if wire == wires - 1 else np.linalg.norm(halves, axis=2)
        angles = 2 * np.arctan2(sides[:, 1], sides[:, 0])
        values = np.arange(2**wire)
        codes = (values ^ values >> 1).tolist()
        for code, following in zip(codes, [*codes[1:], 0], strict=True):
            signs = (-1.0) ** np.bitwise_count(values & code)
            yield Gate("RY", (wire,), (float(signs @ angles) / 2**wire,))
            if wire:
                yield Gate("CNOT", (wire - (code ^ following).bit_length(), wire))


def preparation_formulas(amplitudes: list[str], wires: int) -> Iterator[tuple[str, str]]:
    """For each RY, the bits that the qubits before its own must have, and its angle."""

    def length(part: list[str]) -> str:
        return f"hypot({', '.join(part)})" if part else "0"

    for wire in range(wires):
        half = 2 ** (wires - wire - 1)
        for value, start in enumerate(range(0, len(amplitudes), 2 * half)):
            first, second = (amplitudes[at : at + half] for at in (start, start + half))
            bits = format(value, f"0{wire}b") if wire else ""
            if half == 1:
                yield bits, f"2*atan2({second[0] if second else 0}, {first[0]})"
            elif second:
                yield bits, f"2*atan2({length(second)}, {length(first)})"
