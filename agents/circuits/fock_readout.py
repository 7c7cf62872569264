"""Reading ⟨x⟩ of every mode, and the norm, from a Fock state."""

import numpy as np
from keras import ops

from .. import engine
from ..engine import Tensor, gather
from .rows import per_seed, sum_rows


class Readout:
    """⟨x⟩ = ⟨ψ|a + a†|ψ⟩ = 2 Σ_n √(n + 1) Re(ψ*[n] ψ[n + 1]), not divided by the norm.

    `slots` [states, 2] says where each basis state's amplitude lies among `size` rows.
    """

    def __init__(self, basis: np.ndarray, slots: np.ndarray, size: int, dtype: str) -> None:
        self.modes, self.size = basis.shape[1], size
        # (aψ)[row] = roots[0, mode, row] · ψ[neighbours[0, mode, row]], and a†ψ likewise at 1.
        self.neighbours = np.zeros((2, self.modes, size), np.int32)
        self.roots = np.zeros((2, self.modes, size, 1), dtype)
        photons = basis.sum(axis=1)
        lower = slots[photons < photons.max()]
        for mode in range(self.modes):
            # Adding a photon keeps the dictionary order, so these pair up with `lower`.
            occupied = basis[:, mode] > 0
            upper, roots = slots[occupied], np.sqrt(basis[occupied, mode])[:, None, None]
            self.neighbours[0, mode, lower], self.roots[0, mode, lower] = upper, roots
            self.neighbours[1, mode, upper], self.roots[1, mode, upper] = lower, roots

    def __call__(self, state: Tensor) -> tuple[Tensor, Tensor]:
        """[S, modes, B] and [S, B] from a state [S · size, B]."""
        both = engine.with_gradient(self._forward, self._backward)(state)
        return both[:, :-1], both[:, -1]

    def products(self, state: Tensor, norm: Tensor, count: int) -> Tensor:
        """⟨xᵢxⱼ⟩ = 2 Re⟨(aᵢ + aᵢ†)ψ|aⱼψ⟩ + δᵢⱼ·norm, in which no term passes the cutoff."""
        lowered = [self._ladder(state, 0, mode) for mode in range(count)]
        moved = [lowered[mode] + self._ladder(state, 1, mode) for mode in range(count)]
        upper = {
            (i, j): 2 * sum_rows(moved[i] * lowered[j]) + (i == j) * norm
            for j in range(count)
            for i in range(j + 1)
        }
        entries = [upper[min(i, j), max(i, j)] for i in range(count) for j in range(count)]
        return ops.reshape(ops.stack(entries, axis=1), (-1, count, count, state.shape[1]))

    def _forward(self, state: Tensor) -> tuple[Tensor, Tensor]:
        by_seed = self._by_seed(state)
        images = [2 * self._ladder(state, 0, mode) for mode in range(self.modes)] + [by_seed]
        return ops.stack([sum_rows(image * by_seed) for image in images], axis=1), state

    def _backward(self, state: Tensor, upstream: Tensor) -> tuple[Tensor]:
        gradient = upstream[:, -1:] * self._by_seed(state)
        for mode in range(self.modes):
            position = self._ladder(state, 0, mode) + self._ladder(state, 1, mode)
            gradient += upstream[:, mode : mode + 1] * position
        return (ops.reshape(2 * gradient, state.shape),)

    def _ladder(self, state: Tensor, direction: int, mode: int) -> Tensor:
        rows = per_seed(self.neighbours[direction, mode], state.shape[0] // self.size, self.size)
        return self._by_seed(gather(state, rows)) * self.roots[direction, mode]

    def _by_seed(self, state: Tensor) -> Tensor:
        return ops.reshape(state, (-1, self.size, state.shape[1]))
