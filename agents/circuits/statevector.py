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
from .measurement import QubitSimulator
from .qubit_sweep import Move, Reordering, Sweep
from .rounds import schedule, z_signs
from .rows import both_parts, real_form

# Rotations are applied this many qubits at a time, as one Kronecker product.
GROUP_SIZE = 4


class StateVectorSimulator(QubitSimulator):
    """Runs any qubit circuit.

    When the qubits form a single group, all that lies between two diagonals is one matrix.
    """

    def __init__(self, circuit: Circuit, dtype: str) -> None:
        super().__init__(circuit, dtype)
        wires, rounds = circuit.wires, schedule(circuit)
        self._num_amplitudes = circuit.num_amplitudes
        groups = np.array_split(np.arange(wires), math.ceil(wires / GROUP_SIZE))
        self._groups = [group.tolist() for group in groups]
        self._wave_angles = AngleMap(rounds.wave_angles, circuit.num_weights, dtype)
        parts = np.stack([rounds.wave_matrices.real, rounds.wave_matrices.imag], axis=-3)
        self._wave_matrices = parts.reshape(-1, 8, 8).astype(dtype)
        flips = np.tile(rounds.signs, 2).astype(dtype) if (rounds.signs < 0).any() else None
        self._entangling = Reordering(both_parts(rounds.sources), flips)

        # Order g lists the basis states with group g's qubits as the highest bits.
        states = np.arange(2**wires).reshape([2 ** len(group) for group in self._groups])
        orders = [np.moveaxis(states, axis, 0).ravel() for axis in range(states.ndim)]
        signs = z_signs(wires)
        self._uses, patterns = np.unique(rounds.input_index, axis=0, return_inverse=True)
        self._rates = (-signs[orders[-1]] / 2).astype(dtype)
        self._has_phases = bool((self._uses >= 0).any())

        phase: list[Move] = ["phase"] if self._has_phases else []
        moves: list[Move] = [*phase, "multiply"]
        if len(orders) > 1:
            moves = [*_visit(orders), *phase, *_visit(orders[::-1]), self._entangling]
        self._sweep = Sweep(moves, patterns, dtype)

    def prepare(self, weights: Tensor) -> Tree:
        """What `_first_state` starts from, and the matrices of the sweep, from [S, num_weights]."""
        seeds, sources, signs = weights.shape[0], self._entangling.sources, self._entangling.signs
        before, after = zip(*self._group_rotations(weights), strict=True)
        if len(self._groups) > 1:
            zeros = np.eye(1, sources.shape[1], dtype=self._dtype)
            return ops.tile(zeros, (seeds, 1)), (*before, *reversed(after))
        identity = np.eye(sources.shape[1], dtype=self._dtype)
        following = ops.concatenate([before[0][1:], np.tile(identity, (1, seeds, 1, 1))])
        entangling = identity[sources] * (1 if signs is None else signs[..., None])
        entangling = np.repeat(entangling[:, None], seeds, axis=1)
        columns = slice(self._num_amplitudes) if self._num_amplitudes else 0
        matrices = ops.matmul(following, ops.matmul(entangling, after[0]))
        return before[0][0, :, :, columns], (matrices,)

    def _last_state(self, prepared: Tree, inputs: Tensor) -> Tensor:
        start, matrices = prepared
        return self._sweep(self._first_state(start, inputs), self._phase_angles(inputs), matrices)

    def _first_state(self, start: Tensor, inputs: Tensor) -> Tensor:
        """[S · 2 · 2ⁿ, B]. `start` is that state [S, 2 · 2ⁿ] for every sample; or, for k embedded
        amplitudes in a single group, the first k columns of the first rotations [S, 2 · 2ⁿ, k].
        """
        batch, count = inputs.shape[2], self._num_amplitudes
        if not count:
            return ops.tile(ops.reshape(start, (-1, 1)), (1, batch))
        if len(self._groups) > 1:
            state = ops.pad(inputs[:, :count], ((0, 0), (0, start.shape[1] - count), (0, 0)))
        else:
            state = product(start, inputs[:, :count])
        return ops.reshape(state, (-1, batch))

    def _phase_angles(self, inputs: Tensor) -> Tensor:
        """[patterns, S, 2ⁿ, B]: the angles of each distinct diagonal."""
        (seeds, rows, batch), (size, wires) = inputs.shape, self._rates.shape
        if not self._has_phases:
            return ops.zeros((1, seeds, size, batch), self._dtype)
        picks = (self._uses[:, None, :, None] == np.arange(rows)).astype(self._dtype)
        if rows <= wires:
            return engine.stored(product(self._rates @ picks, inputs[None]))
        # A single table would have an entry for each pattern, amplitude and input.
        return engine.stored(product(self._rates[None, None], product(picks, inputs[None])))

    def _group_rotations(self, weights: Tensor) -> Iterator[list[Tensor]]:
        """For each group, its matrices [R, S, m, m] before the encoding and after it."""
        seeds, rounds = weights.shape[0], len(self._entangling.sources)
        waves = ops.reshape(ops.cos(self._wave_angles(weights)), (-1, 8, seeds))
        rotations = ops.matmul(engine.stored(ops.swapaxes(waves, 1, 2)), self._wave_matrices)
        rotations = ops.reshape(rotations, (-1, 2 * rounds * seeds, 8))
        for group in self._groups:
            matrices = _kronecker(rotations[group[0] : group[-1] + 1], self._dtype)
            yield ops.unstack(ops.reshape(matrices, (2, rounds, seeds, *matrices.shape[1:])))


def _visit(orders: list[np.ndarray]) -> list[Move]:
    """The moves that rotate each group in turn, from a state in the first order."""
    moves: list[Move] = ["multiply"]
    for old, new in pairwise(orders):
        moves += [Reordering(both_parts(np.argsort(old)[new])[None]), "multiply"]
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
