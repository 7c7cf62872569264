"""A differentiable state-vector simulator of qubit circuits."""

from collections.abc import Iterator

import numpy as np
from keras import ops

from .. import engine
from ..engine import Tensor, Tree
from ..products import product
from .angles import AngleMap
from .circuit import Circuit
from .groups import Groups, entangling, real_entries
from .measurement import QubitSimulator
from .qubit_sweep import Sweep
from .rounds import schedule


class StateVectorSimulator(QubitSimulator):
    """Runs any qubit circuit.

    When the qubits form a single group, all that lies between two diagonals is one matrix.
    """

    def __init__(self, circuit: Circuit, dtype: str) -> None:
        super().__init__(circuit, dtype)
        wires, rounds = circuit.wires, schedule(circuit)
        self._num_amplitudes = circuit.num_amplitudes
        self._groups = Groups(wires, dtype)
        self._wave_angles = AngleMap(rounds.wave_angles, circuit.num_weights, dtype)
        self._wave_matrices = real_entries(rounds.wave_matrices, dtype).reshape(-1, 8, 8)
        self._entangling = entangling(rounds.sources, rounds.signs, dtype)
        self._uses, patterns = np.unique(rounds.input_index, axis=0, return_inverse=True)
        self._has_phases = bool((self._uses >= 0).any())
        moves = self._groups.moves(self._entangling, self._has_phases)
        self._sweep = Sweep(moves, patterns, dtype)

    def prepare(self, weights: Tensor) -> Tree:
        """What `_first_state` starts from, and the matrices of the sweep, from [S, num_weights]."""
        seeds, sources = weights.shape[0], self._entangling.sources
        before, after = zip(*self._group_rotations(weights), strict=True)
        if not self._groups.is_single:
            zeros = np.eye(1, sources.shape[1], dtype=self._dtype)
            return ops.tile(zeros, (seeds, 1)), (*before, *reversed(after))
        identity = np.eye(sources.shape[1], dtype=self._dtype)
        following = ops.concatenate([before[0][1:], np.tile(identity, (1, seeds, 1, 1))])
        entanglers = np.repeat(self._entangling.matrices(self._dtype)[:, None], seeds, axis=1)
        columns = slice(self._num_amplitudes) if self._num_amplitudes else 0
        matrices = ops.matmul(following, ops.matmul(entanglers, after[0]))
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
        if not self._groups.is_single:
            state = ops.pad(inputs[:, :count], ((0, 0), (0, start.shape[1] - count), (0, 0)))
        else:
            state = product(start, inputs[:, :count])
        return ops.reshape(state, (-1, batch))

    def _phase_angles(self, inputs: Tensor) -> Tensor:
        """[patterns, S, 2ⁿ, B]: the angles of each distinct diagonal."""
        (seeds, rows, batch), (size, wires) = inputs.shape, self._groups.rates.shape
        if not self._has_phases:
            return ops.zeros((1, seeds, size, batch), self._dtype)
        picks = (self._uses[:, None, :, None] == np.arange(rows)).astype(self._dtype)
        if rows <= wires:
            return engine.stored(product(self._groups.rates @ picks, inputs[None]))
        # A single table would have an entry for each pattern, amplitude and input.
        return engine.stored(product(self._groups.rates[None, None], product(picks, inputs[None])))

    def _group_rotations(self, weights: Tensor) -> Iterator[list[Tensor]]:
        """For each group, its matrices [R, S, m, m] before the encoding and after it."""
        seeds, rounds = weights.shape[0], len(self._entangling.sources)
        waves = ops.reshape(ops.cos(self._wave_angles(weights)), (-1, 8, seeds))
        rotations = ops.matmul(engine.stored(ops.swapaxes(waves, 1, 2)), self._wave_matrices)
        rotations = ops.reshape(rotations, (-1, 2 * rounds * seeds, 8))
        for matrices in self._groups.matrices(rotations):
            yield ops.unstack(ops.reshape(matrices, (2, rounds, seeds, *matrices.shape[1:])))
