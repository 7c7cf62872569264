"""A differentiable state-vector simulator of qubit circuits."""

import math
from collections.abc import Iterator
from itertools import pairwise

import numpy as np
from keras import ops

from .. import engine
from ..engine import Tensor, Tree
from ..products import product
from .angles import AngleMap
from .circuit import Circuit
from .qubit_sweep import Move, Sweep
from .rounds import schedule, z_signs
from .rows import real_form

# Rotations are applied this many qubits at a time, as one Kronecker product.
GROUP_SIZE = 4


class StateVectorSimulator:
    """Runs S sets of weights on B inputs each.

    When the qubits form a single group, all that lies between two encodings is one matrix.
    """

    def __init__(self, circuit: Circuit, dtype: str) -> None:
        engine.allow_dtype(dtype)
        wires, rounds = circuit.wires, schedule(circuit)
        self._dtype = dtype
        groups = np.array_split(np.arange(wires), math.ceil(wires / GROUP_SIZE))
        self._groups = [group.tolist() for group in groups]
        self._wave_angles = AngleMap(rounds.wave_angles, circuit.num_weights, dtype)
        parts = np.stack([rounds.wave_matrices.real, rounds.wave_matrices.imag], axis=-3)
        self._wave_matrices = parts.reshape(-1, 8, 8).astype(dtype)
        self._cnots = _both_parts(rounds.sources)

        # Order g lists the basis states with group g's qubits as the highest bits.
        states = np.arange(2**wires).reshape([2 ** len(group) for group in self._groups])
        orders = [np.moveaxis(states, axis, 0).ravel() for axis in range(states.ndim)]
        signs = z_signs(wires)
        self._signs = np.tile(signs.T, 2).astype(dtype)
        uses, patterns = np.unique(rounds.input_index, axis=0, return_inverse=True)
        rates = -signs[orders[-1]] @ (uses[..., None] == np.arange(wires)) / 2
        self._rates = rates[:, None].astype(dtype)

        moves: list[Move] = ["phase", "multiply"]
        if len(orders) > 1:
            moves = [*_visit(orders), "phase", *_visit(orders[::-1]), self._cnots]
        self._sweep = Sweep(moves, patterns, dtype)

    def prepare(self, weights: Tensor) -> Tree:
        """The first state [S, 2 · 2ⁿ] and the matrices of the sweep, from [S, num_weights]."""
        seeds = weights.shape[0]
        before, after = zip(*self._group_rotations(weights), strict=True)
        if len(self._groups) > 1:
            zeros = np.eye(1, self._cnots.shape[1], dtype=self._dtype)
            return ops.tile(zeros, (seeds, 1)), (*before, *reversed(after))
        identity = np.eye(self._cnots.shape[1], dtype=self._dtype)
        following = ops.concatenate([before[0][1:], np.tile(identity, (1, seeds, 1, 1))])
        cnots = np.repeat(identity[self._cnots][:, None], seeds, axis=1)
        return before[0][0, :, :, 0], (ops.matmul(following, ops.matmul(cnots, after[0])),)

    def run(self, prepared: Tree, inputs: Tensor) -> tuple[Tensor, Tensor]:
        """⟨Z⟩ [S, wires, B] and the kept norm [S, B], always 1, for inputs [S, wires, B]."""
        start, matrices = prepared
        seeds, _, batch = inputs.shape
        start = ops.tile(ops.reshape(start, (-1, 1)), (1, batch))
        state = self._sweep(start, engine.stored(product(self._rates, inputs[None])), matrices)
        state = ops.reshape(state, (seeds, -1, batch))
        return product(self._signs[None], state * state), ops.ones((seeds, batch), self._dtype)

    def _group_rotations(self, weights: Tensor) -> Iterator[list[Tensor]]:
        """For each group, its matrices [R, S, m, m] before the encoding and after it."""
        seeds, rounds = weights.shape[0], len(self._cnots)
        waves = ops.reshape(ops.cos(self._wave_angles(weights)), (-1, 8, seeds))
        rotations = ops.matmul(engine.stored(ops.swapaxes(waves, 1, 2)), self._wave_matrices)
        rotations = ops.reshape(rotations, (-1, 2 * rounds * seeds, 8))
        for group in self._groups:
            matrices = _kronecker(rotations[group[0] : group[-1] + 1], self._dtype)
            yield ops.unstack(ops.reshape(matrices, (2, rounds, seeds, *matrices.shape[1:])))


def _both_parts(sources: np.ndarray) -> np.ndarray:
    """A reordering of amplitudes as one of the rows: real parts, then imaginary parts."""
    return np.concatenate([sources, sources + sources.shape[-1]], axis=-1)


def _visit(orders: list[np.ndarray]) -> list[Move]:
    """The moves that rotate each group in turn, from a state in the first order."""
    moves: list[Move] = ["multiply"]
    for old, new in pairwise(orders):
        moves += [_both_parts(np.argsort(old)[new])[None], "multiply"]
    return moves


def _kronecker(rotations: Tensor, dtype: str) -> Tensor:
    """[M, 2 · 2ᵏ, 2 · 2ᵏ] in real form, from k rotations [k, M, (part, row, column)].

    A matrix product spreads each rotation's entries to where they belong. Unlike a broadcast, it
    has a gradient that XLA runs quickly.
    """
    count = rotations.shape[0]
    bits = (1 - z_signs(count).T) // 2
    entries = (2 * bits[:, :, None] + bits[:, None, :]).reshape(count, 1, -1)
    spread = (entries == np.arange(4)[:, None]).astype(dtype)
    reals, imaginaries = (ops.unstack(ops.matmul(p, spread)) for p in ops.split(rotations, 2, -1))
    re, im = reals[0], imaginaries[0]
    for a, b in zip(reals[1:], imaginaries[1:], strict=True):
        re, im = re * a - im * b, re * b + im * a
    return real_form(*(ops.reshape(part, (-1, 2**count, 2**count)) for part in (re, im)))
