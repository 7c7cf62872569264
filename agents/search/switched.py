"""Simulating a space's candidates with one compiled function: a layout is data, like a weight."""

from functools import reduce
from itertools import groupby

import numpy as np
from keras import ops

from ..circuits.angles import AngleMap
from ..circuits.groups import Groups, entangling, real_entries
from ..circuits.measurement import QubitSimulator
from ..circuits.qubit_sweep import Sweep
from ..circuits.rounds import WAVE_RATES, WAVE_SHIFTS
from ..engine import Tensor, Tree, gather, stored
from ..products import product
from .space import Space
from .tables import tabulate


class SwitchedSimulator(QubitSimulator):
    """Runs S sets of weights, each in its own layout, on B inputs each.

    A step is a round of the sweep. When the qubits form a single group, all that lies between two
    uploads is one matrix, so a sample pays for one round for each upload.
    """

    def __init__(self, space: Space, dtype: str) -> None:
        super().__init__(space.largest, dtype)
        tables, self._wires = tabulate(space), space.wires
        self._tables, self._groups = tables, Groups(space.wires, dtype)
        self._slots = np.array([step.slot for step in space.steps], np.int32)
        self._weights = AngleMap(tables.weights, space.num_weights, dtype)
        self._wave_matrices = real_entries(tables.wave_matrices, dtype).reshape(-1, 8, 8)
        self._entangling = entangling(tables.sources, tables.signs, dtype)
        self._openings = [_real_kronecker(tables.openings[:, g], dtype) for g in self._groups.wires]

        encodes = tables.encodes.any(axis=1)
        self._upload_steps = np.flatnonzero(encodes).astype(np.int32)
        patterns = np.arange(space.uploads)
        if not self._groups.is_single:
            # The steps without inputs share a last diagonal, which does nothing.
            patterns = np.where(encodes, np.cumsum(encodes) - 1, space.uploads)
        self._patterns = patterns.max() + 1
        self._sweep = Sweep(self._groups.moves(self._entangling, True), patterns, dtype)

    def prepare(self, weights: Tensor, layouts: Tensor) -> Tree:
        """From weights [S, num_weights] and layouts [S, slots] of floating-point whole numbers:
        the first states, which uploads are on, and the sweep's matrices and choices.
        """
        tables, seeds = self._tables, weights.shape[0]
        steps, options = tables.encodes.shape
        chosen = gather(ops.transpose(ops.cast(ops.stop_gradient(layouts), "int32")), self._slots)
        places = chosen + options * np.arange(steps, dtype=np.int32)[:, None]
        opening, entangler, encodes = (
            gather(table.ravel().astype(np.int32), places)
            for table in (tables.opening, tables.entangler, tables.encodes)
        )
        is_on = ops.cast(gather(encodes, self._upload_steps), self._dtype)
        after = list(self._groups.matrices(self._rotations(weights, chosen, places)))
        after = [ops.reshape(m, (steps, seeds, *m.shape[1:])) for m in after]
        if self._groups.is_single:
            start = gather(self._openings[0][:, :, 0], opening[0])
            matrices = ops.matmul(self._links(opening, entangler), after[0])
            return start, is_on, (self._merged(matrices),), ()
        start = ops.tile(np.eye(1, 2 * 2**self._wires, dtype=self._dtype), (seeds, 1))
        before = [gather(table, opening) for table in self._openings]
        return start, is_on, (*before, *reversed(after)), (ops.cast(entangler, self._dtype),)

    def _last_state(self, prepared: Tree, inputs: Tensor) -> Tensor:
        start, is_on, matrices, choices = prepared
        (uploads, seeds), batch = is_on.shape, inputs.shape[2]
        values = ops.swapaxes(ops.reshape(inputs, (seeds, uploads, self._wires, batch)), 0, 1)
        values = values * is_on[:, :, None, None]
        values = ops.pad(values, ((0, int(self._patterns) - uploads), (0, 0), (0, 0), (0, 0)))
        angles = stored(product(self._groups.rates[None, None], values))
        state = ops.tile(ops.reshape(start, (-1, 1)), (1, batch))
        return self._sweep(state, angles, matrices, *choices)

    def _rotations(self, weights: Tensor, chosen: Tensor, places: Tensor) -> Tensor:
        """[n, R · S, 8]: the entries of each qubit's rotation after each diagonal."""
        (steps, options), seeds, wires = self._tables.encodes.shape, weights.shape[0], self._wires
        # A mask, because a gather's gradient would be a slow scatter.
        mask = chosen[:, None] == np.arange(options, dtype=np.int32)[:, None]
        offered = ops.reshape(self._weights(weights), (steps, options, -1, seeds))
        angles = ops.sum(offered * ops.cast(mask, self._dtype)[:, :, None], axis=1)
        angles = ops.transpose(ops.reshape(angles, (steps, wires, -1, seeds)), (1, 0, 3, 2))
        angles = ops.reshape(angles, (wires * steps * seeds, -1))
        rates, shifts = WAVE_RATES.T.astype(self._dtype), WAVE_SHIFTS.astype(self._dtype)
        waves = stored(ops.cos(ops.matmul(angles, rates) - shifts))
        rows = ops.reshape(places, (1, -1)) * wires + np.arange(wires, dtype=np.int32)[:, None]
        terms = waves[:, :, None] * gather(self._wave_matrices, ops.reshape(rows, (-1,)))
        return stored(ops.reshape(ops.sum(terms, axis=1), (wires, -1, 8)))

    def _links(self, opening: Tensor, entangler: Tensor) -> Tensor:
        """[R, S, m, m]: each step's entanglers and then the next step's opening, in one group."""
        entanglers = self._entangling.matrices(self._dtype)
        identity = np.eye(entanglers.shape[1], dtype=self._dtype)
        pairs = np.concatenate([self._openings[0], identity[None]])[:, None] @ entanglers
        following = ops.pad(opening[1:], ((0, 1), (0, 0)), constant_values=len(pairs) - 1)
        return gather(np.concatenate(pairs), following * len(entanglers) + entangler)

    def _merged(self, matrices: Tensor) -> Tensor:
        """[uploads, S, m, m]: the products of the steps' matrices from each upload to the next."""
        lengths = np.diff(self._upload_steps, append=matrices.shape[0]).tolist()
        merged, first = [], 0
        # Neighbouring stretches of one length are multiplied together.
        for length, stretches in groupby(lengths):
            last = first + length * len(list(stretches))
            factors = ops.reshape(matrices[first:last], (-1, length, *matrices.shape[1:]))
            merged.append(reduce(lambda a, b: ops.matmul(b, a), ops.unstack(factors, axis=1)))
            first = last
        return ops.concatenate(merged)


def _real_kronecker(rotations: np.ndarray, dtype: str) -> np.ndarray:
    """[M, 2 · 2ᵏ, 2 · 2ᵏ] in real form, from fixed rotations [M, k, 2, 2]."""
    whole = np.array([reduce(np.kron, factors) for factors in rotations])
    return np.block([[whole.real, -whole.imag], [whole.imag, whole.real]]).astype(dtype)
