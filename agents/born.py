"""Born policies: an action's probability is that of the basis states which stand for it.

With 2^m actions, each of an action's m bits is the parity of some qubits. Bit j, the highest
first, is qubit j under the contiguous rule, and the parity of the first n − j under the other.
"""

import numpy as np

RULES = ("contiguous", "parity")


def actions_of_states(rule: str, wires: int, actions: int) -> np.ndarray:
    """(2ⁿ,): the action of each basis state."""
    bits = _bits(2**wires) @ _parities(rule, wires, actions).T % 2
    return np.asarray(bits @ 2 ** np.arange(bits.shape[1])[::-1])


def observables(rule: str, wires: int, actions: int) -> tuple[tuple[int, ...], ...]:
    """The wires of the 2^m − 1 products of Z whose means r fix the probabilities."""
    products = _bits(actions)[1:] @ _parities(rule, wires, actions) % 2
    return tuple(tuple(np.flatnonzero(row).tolist()) for row in products)


def signs(actions: int) -> np.ndarray:
    """(2^m, 2^m − 1), such that π = (1 + signs·r)/2^m."""
    return np.asarray(1 - 2 * (_bits(actions) @ _bits(actions)[1:].T % 2))


def _bits(count: int) -> np.ndarray:
    return np.arange(count)[:, None] >> np.arange(count.bit_length() - 1)[::-1] & 1


def _parities(rule: str, wires: int, actions: int) -> np.ndarray:
    """(m, n): which qubits make up each bit of the action."""
    bit, wire = np.ogrid[: actions.bit_length() - 1, :wires]
    return np.asarray(wire == bit if rule == "contiguous" else wire < wires - bit, int)
