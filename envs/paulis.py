"""States as real vectors of their 4^n Pauli expectations, and gates as sparse maps of those.

Entry Σ_q d_q·4^(n−1−q) is tr(ρ·P_d0 ⊗ P_d1 ⊗ …), with P = (I, X, Y, Z). Pauli noise only scales
entries, so a mixed state costs no more than a pure one, and tr(ρσ) is a dot product over 2^n.
"""

from functools import reduce

import numpy as np

PAULIS = np.array([[[1, 0], [0, 1]], [[0, 1], [1, 0]], [[0, -1j], [1j, 0]], [[1, 0], [0, -1]]])
# A Clifford gate turns a Pauli into one other, and a turn about Z mixes two.
MOST_SOURCES = 2


def expectations(amplitudes: np.ndarray) -> np.ndarray:
    """(4^n,) of a pure state (2^n,)."""
    qubits = len(amplitudes).bit_length() - 1
    tensor = np.outer(amplitudes, amplitudes.conj()).reshape([2] * 2 * qubits)
    for left in range(qubits, 0, -1):
        tensor = np.tensordot(tensor, PAULIS, ([0, left], [2, 1]))
    return tensor.real.ravel()


def flip_factors(qubits: int, chance: float) -> np.ndarray:
    """(4^n,): what each entry is multiplied by when every qubit suffers X with `chance`."""
    return reduce(np.kron, [np.array([1, 1, 1 - 2 * chance, 1 - 2 * chance])] * qubits)


def gate_map(
    unitary: np.ndarray, wires: tuple[int, ...], qubits: int, noise: float
) -> tuple[np.ndarray, np.ndarray]:
    """(sources, weights), both (2, 4^n), such that after = Σ_k weights[k]·before[sources[k]].

    After the gate, each of its wires suffers X, Y or Z, each with chance noise/3.
    """
    basis = reduce(np.kron, [PAULIS] * len(wires))
    local = np.einsum("aij,bji->ab", basis, unitary @ basis @ unitary.conj().T).real / len(unitary)
    kept = reduce(np.kron, [np.array([1, *[1 - 4 * noise / 3] * 3])] * len(wires))
    local = kept[:, None] * local.round(15)
    columns = np.argsort(-abs(local), axis=1)[:, :MOST_SOURCES].T
    # Row a holds the entries whose Paulis on the wires are those of local index a.
    grid = np.arange(4**qubits).reshape([4] * qubits)
    entries = np.moveaxis(grid, wires, range(len(wires))).reshape(len(local), -1)
    sources, weights = (
        np.zeros((MOST_SOURCES, grid.size), np.int32),
        np.zeros((MOST_SOURCES, grid.size)),
    )
    sources[:, entries] = entries[columns]
    weights[:, entries] = local[np.arange(len(local)), columns][:, :, None]
    return sources, weights
