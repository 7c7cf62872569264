"""Arranging the Fock basis so that any gate is one batched matrix product.

A gate mixes only the states that agree on the other modes. Under a cutoff c these form blocks of
1 to c states, and a beamsplitter has as many blocks of each size as a one-mode gate. A strip is
`width` blocks of one size side by side, and strips are stacked into tiles of c rows. With the
amplitudes laid out as [tiles, 2, c, width], real parts above imaginary parts, a gate is one real
2c × 2c matrix for each tile. Only the order of the amplitudes depends on the gate's modes.
"""

import math
from dataclasses import dataclass

import numpy as np


@dataclass(frozen=True)
class Tiling:
    """`strips` holds (tile, first row, block size), larger blocks first."""

    cutoff: int
    width: int
    tiles: int
    strips: tuple[tuple[int, int, int], ...]

    @property
    def slots(self) -> int:
        """The real numbers in a state, with the padding, which always holds zeros."""
        return 2 * self.tiles * self.cutoff * self.width

    def rows(self) -> tuple[np.ndarray, np.ndarray]:
        """For each row [tiles, c], its place in its block and that block's size (0: padding)."""
        levels, sizes = np.zeros((2, self.tiles, self.cutoff), int)
        for tile, first, size in self.strips:
            levels[tile, first : first + size] = np.arange(size)
            sizes[tile, first : first + size] = size
        return levels, sizes

    def block_diagonal(self, blocks: np.ndarray) -> np.ndarray:
        """[..., tiles, c, c] from the matrix of each block size, [..., size − 1, c, c]."""
        matrices = np.zeros((*blocks.shape[:-3], self.tiles, self.cutoff, self.cutoff))
        for tile, first, size in self.strips:
            rows = slice(first, first + size)
            matrices[..., tile, rows, rows] = blocks[..., size - 1, :size, :size]
        return matrices

    def slots_of(self, basis: np.ndarray, modes: tuple[int, ...]) -> np.ndarray:
        """[slots / 2, 2]: where the two parts of each basis state's amplitude, then those of the
        padding, lie for a gate on `modes`.
        """
        others = np.delete(basis, modes, axis=1)
        is_pair = len(modes) == 2
        sizes = basis[:, modes].sum(axis=1) + 1 if is_pair else self.cutoff - others.sum(axis=1)
        in_block_order = np.lexsort((basis[:, modes[0]], *others.T, sizes))
        grid = np.arange(self.slots).reshape(self.tiles, 2, self.cutoff, self.width)[:, 0]
        available: list[list[int]] = [[] for _ in range(self.cutoff + 1)]
        for tile, first, size in self.strips:
            available[size].extend(grid[tile, first : first + size].T.ravel().tolist())
        counts = np.bincount(sizes, minlength=len(available))
        used = [slot for free, n in zip(available, counts, strict=True) for slot in free[:n]]
        slots = np.empty(len(basis), int)
        slots[in_block_order] = used
        real = np.concatenate([slots, np.setdiff1d(grid, slots)])
        return np.stack([real, real + self.cutoff * self.width], axis=1)


def strip_width(modes: int, cutoff: int, on_gpu: bool) -> int:
    """Wider strips mean more padding, and fewer, larger matrix products: too few to fill a GPU."""
    if modes <= 2:
        return 1
    square = math.isqrt(math.comb(modes + cutoff - 1, modes)) // cutoff
    return max(1, square if on_gpu else 3 * square)


def tile(modes: int, cutoff: int, width: int) -> Tiling:
    """Pack the strips into tiles, each into the first that has room."""
    counts = {size: _count_states(modes - 1, cutoff - size) for size in range(cutoff, 0, -1)}
    filled: list[int] = []
    strips = []
    for size, count in counts.items():
        for _ in range(math.ceil(count / width)):
            fits = (index for index, rows in enumerate(filled) if rows + size <= cutoff)
            index = next(fits, len(filled))
            if index == len(filled):
                filled.append(0)
            strips.append((index, filled[index], size))
            filled[index] += size
    return Tiling(cutoff, width, len(filled), tuple(strips))


def fock_basis(modes: int, cutoff: int) -> np.ndarray:
    """[states, modes]: every way to hold fewer than `cutoff` photons, in dictionary order."""
    basis = np.zeros((1, 0), int)
    for _ in range(modes):
        parents, photons = np.nonzero(basis.sum(axis=1)[:, None] + np.arange(cutoff) < cutoff)
        basis = np.column_stack([basis[parents], photons])
    return basis


def _count_states(modes: int, photons: int) -> int:
    """The number of ways to put exactly `photons` photons in `modes` modes."""
    return math.comb(photons + modes - 1, photons) if modes else int(photons == 0)
