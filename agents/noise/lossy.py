"""A differentiable simulator of photonic circuits that lose photons, as a density matrix.

Re ρ is symmetric and Im ρ antisymmetric, so the one real matrix M = Re ρ + Im ρ holds both. A
layer is K = A + iB, and is followed by loss on each mode, with η = 1 − photon_loss:

    M ← (A·M + B·Mᵀ)·Aᵀ + (B·M − A·Mᵀ)·Bᵀ
    M[n, n′] ← Σ_k w_k(n)·w_k(n′)·M[n + k, n′ + k],  w_k(n)² = C(n + k, k)·ηⁿ·(1 − η)ᵏ
"""

import math
from dataclasses import replace
from itertools import accumulate, pairwise

import numpy as np
from keras import ops

from .. import engine
from ..circuits.circuit import Circuit, Gate
from ..circuits.fock_steps import split_into_steps
from ..circuits.rows import check_inputs
from ..circuits.tiling import fock_basis
from ..engine import Tensor, Tree, gather
from .fock_matrices import Complex, StepMatrices
from .places import noisy_layers
from .settings import Levels


class LossySimulator:
    """Gives what Piquasso's `FockSimulator` gives, with an `Attenuator` for each loss."""

    def __init__(self, circuit: Circuit, levels: Levels, cutoff: int, dtype: str) -> None:
        engine.allow_dtype(dtype)
        self._circuit, self._levels, self._dtype = circuit, levels, dtype
        layers, rest = noisy_layers(circuit)
        self._losses, pieces = len(layers), [*layers, rest] if rest else layers
        # A phase joins the step before it, and must find one on this side of the loss.
        idle = tuple(Gate("Displacement", (mode,), (0.0, 0.0)) for mode in range(circuit.wires))
        circuits = [replace(circuit, gates=idle + gates, readout="x") for gates in pieces]
        # Loss does not mind a phase, so the turn from p to x may come before the last.
        circuits[-1] = replace(circuits[-1], readout=circuit.readout)
        steps = list(map(split_into_steps, circuits))
        self._steps = [step for own in steps for step in own]
        self._pieces = [range(*ends) for ends in pairwise([0, *accumulate(map(len, steps))])]
        self._basis = basis = fock_basis(circuit.wires, cutoff)
        self._matrices = StepMatrices(self._steps, basis, circuit.num_weights, dtype)
        self._raised = [_raised(basis, mode, cutoff) for mode in range(circuit.wires)]

    def prepare(self, weights: Tensor) -> Tree:
        """For each layer, what lies between its inputs: matrices [S, D, D], or phases [S, D, 1]."""
        gates, phases = self._matrices.of_weights(weights)
        layers = []
        for piece in self._pieces:
            factors: list[Complex] = []
            for number in piece:
                step = self._steps[number]
                if step.encodes is not None or not factors:
                    factors.append(phases[number])
                    continue
                # The idle steps, like those that encode, have a parameter of 0.
                so_far = factors[-1] if step.parameter == 0 else _real(gates[number], factors[-1])
                factors[-1] = _times(phases[number], so_far)
            layers.append(tuple(factors))
        return tuple(layers)

    def moments(self, prepared: Tree, inputs: Tensor, count: int) -> tuple[Tensor, Tensor, Tensor]:
        """As `FockSimulator.moments`."""
        check_inputs(inputs, self._circuit.num_inputs)
        (seeds, _, batch), size = inputs.shape, len(self._basis)
        blocks = self._matrices.blocks("Displacement", ops.swapaxes(inputs, 0, 1))
        state = None
        for number, (piece, factors) in enumerate(zip(self._pieces, prepared, strict=True)):
            first, *later = ((re[:, None], im[:, None]) for re, im in factors)
            # Of the first layer only one column matters, the vacuum's.
            if state is None:
                first = tuple(_whole(part)[..., :1] for part in first)
            uploads = [self._steps[n] for n in piece if self._steps[n].encodes is not None]
            a, b = first
            for step, factor in zip(uploads, later, strict=True):
                displacement = self._matrices.spread(blocks[step.encodes], step.modes)
                if state is None:
                    moved = ops.matmul(displacement, a), ops.matmul(displacement, b)
                else:
                    moved = _real(displacement, (a, b))
                a, b = _times(factor, moved)
            if state is None:
                left, right = a + b, b - a
            else:
                a, b, flipped = _whole(a), _whole(b), ops.swapaxes(state, 2, 3)
                left = ops.matmul(a, state) + ops.matmul(b, flipped)
                right = ops.matmul(b, state) - ops.matmul(a, flipped)
            state = ops.matmul(left, ops.swapaxes(a, 2, 3)) + ops.matmul(
                right, ops.swapaxes(b, 2, 3)
            )
            state = self._lose(state) if number < self._losses else state
        read = ops.matmul(ops.reshape(state, (seeds, -1, size * size)), self._observables(count))
        read = ops.broadcast_to(ops.swapaxes(read, 1, 2), (seeds, read.shape[2], batch))
        products = ops.reshape(read[:, count + 1 :], (seeds, count, count, batch))
        return read[:, :count], read[:, count], products

    def _lose(self, state: Tensor) -> Tensor:
        loss, size = ops.convert_to_tensor(self._levels.photon_loss), len(self._basis)
        rows = ops.transpose(ops.reshape(state, (-1, size * size)))
        for mode, raised in enumerate(self._raised):
            lost, left = np.arange(len(raised))[:, None], self._basis[:, mode]
            ways = np.vectorize(math.comb)(left + lost, lost) * (raised >= 0)
            chances = (1 - loss) ** left.astype(self._dtype) * loss ** lost.astype(self._dtype)
            roots = ops.sqrt(chances * ways.astype(self._dtype))
            weights = ops.reshape(roots[:, :, None] * roots[:, None], (len(raised), -1, 1))
            sources = np.maximum(raised, 0)
            sources = (size * sources[:, :, None] + sources[:, None]).reshape(len(raised), -1)
            rows = engine.stored(ops.sum(weights * gather(rows, sources), axis=0))
        return ops.reshape(ops.transpose(rows), state.shape)

    def _observables(self, count: int) -> np.ndarray:
        """[D², ·]: each x, the identity, and each product of two x, in normal order."""
        states = np.arange(len(self._basis))
        lowering = [
            np.sqrt(self._basis[:, mode]) * (self._raised[mode][1, :, None] == states)
            for mode in range(count)
        ]
        identity = np.eye(len(states))
        halves = [*lowering, identity / 2] + [
            (first + first.T) @ second + (first is second) * identity / 2
            for first in lowering
            for second in lowering
        ]
        return np.stack([(half + half.T).ravel() for half in halves], axis=1).astype(self._dtype)


def _raised(basis: np.ndarray, mode: int, cutoff: int) -> np.ndarray:
    """[c, D]: the number of each state with k more photons in `mode`, or −1 past the cutoff."""
    numbers = {tuple(state): number for number, state in enumerate(basis.tolist())}
    more = basis + np.arange(cutoff)[:, None, None] * (np.arange(basis.shape[1]) == mode)
    return np.array([[numbers.get(tuple(s), -1) for s in own] for own in more.tolist()], np.int32)


def _whole(part: Tensor) -> Tensor:
    """A column of phases stands for a diagonal matrix."""
    if part.shape[-1] > 1:
        return part
    return part * ops.eye(part.shape[-2], dtype=part.dtype)


def _real(matrix: Tensor, right: Complex) -> Complex:
    """A real matrix times a complex one, or times phases."""
    if right[0].shape[-1] > 1:
        return ops.matmul(matrix, right[0]), ops.matmul(matrix, right[1])
    return matrix * ops.swapaxes(right[0], -1, -2), matrix * ops.swapaxes(right[1], -1, -2)


def _times(left: Complex, right: Complex) -> Complex:
    """`left` is a matrix or phases."""
    times = ops.matmul if left[0].shape[-1] > 1 else ops.multiply
    (a, b), (c, d) = left, right
    return times(a, c) - times(b, d), times(a, d) + times(b, c)
