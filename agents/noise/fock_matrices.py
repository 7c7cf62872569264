"""The steps of a photonic circuit as whole matrices, on all D states below the cutoff."""

from collections.abc import Sequence

import numpy as np
from keras import ops

from ..circuits import fock_gates
from ..circuits.angles import AngleMap
from ..circuits.fock_steps import Step
from ..engine import Tensor, gather

# Real and imaginary parts.
Complex = tuple[Tensor, Tensor]


class StepMatrices:
    def __init__(
        self, steps: Sequence[Step], basis: np.ndarray, num_weights: int, dtype: str
    ) -> None:
        self._steps, self._basis, self._dtype = steps, basis, dtype
        self._cutoff = int(basis.max()) + 1
        self._parameters = AngleMap([[(1, step.parameter)] for step in steps], num_weights, dtype)
        sums = [terms for s in steps for p in s.phases for terms in (p.linear, p.quadratic)]
        self._rates = AngleMap(sums, num_weights, dtype)
        # A one-mode step's second phase has no terms.
        ends = np.array([basis[:, [step.modes[0], step.modes[-1]]].T for step in steps])
        self._powers = np.stack([ends, ends**2], axis=2).reshape(len(steps), 4, -1).astype(dtype)

    def of_weights(self, weights: Tensor) -> tuple[list[Tensor], list[Complex]]:
        """Each step's real gate [S, D, D], and the phases [S, D, 1] that then turn its rows."""
        parameters, gates = self._parameters(weights), {}
        for kind in sorted({step.kind for step in self._steps}):
            numbers = [number for number, step in enumerate(self._steps) if step.kind == kind]
            blocks = self.blocks(kind, gather(parameters, np.array(numbers, np.int32)))
            for number, own in zip(numbers, ops.unstack(blocks), strict=True):
                gates[number] = self.spread(own, self._steps[number].modes)
        rates = ops.reshape(self._rates(weights), (len(self._steps), 4, -1))
        angles = ops.matmul(ops.swapaxes(rates, 1, 2), self._powers)[..., None]
        phases = zip(ops.unstack(ops.cos(angles)), ops.unstack(ops.sin(angles)), strict=True)
        return [gates[number] for number in sorted(gates)], list(phases)

    def blocks(self, kind: str, parameters: Tensor) -> Tensor:
        """[..., entries]: the gate's blocks, and a zero. One-mode gates need only the largest."""
        table = fock_gates.coefficients(kind, self._cutoff)
        table = (table if kind == "Beamsplitter" else table[:, -1]).reshape(len(table), -1)
        functions = fock_gates.functions(kind, parameters, self._cutoff, self._dtype)
        return ops.matmul(functions, np.pad(table, ((0, 0), (0, 1))).astype(self._dtype))

    def spread(self, blocks: Tensor, modes: tuple[int, ...]) -> Tensor:
        """[..., D, D]. A gate joins states that agree on the other modes, and a beamsplitter only
        those with as many photons.
        """
        basis, cutoff = self._basis, self._cutoff
        levels, kept = basis[:, modes[0]], np.delete(basis, modes, axis=1)
        block = basis[:, modes].sum(axis=1) * (len(modes) == 2)
        is_joined = (kept[:, None] == kept).all(axis=2) & (block[:, None] == block)
        entries = (block * cutoff + levels)[:, None] * cutoff + levels
        picks = np.where(is_joined, entries, blocks.shape[-1] - 1).astype(np.int32)
        return gather(blocks, picks, axis=len(blocks.shape) - 1)
