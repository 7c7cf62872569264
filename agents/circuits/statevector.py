"""Qubit simulator."""

import numpy as np
from keras import ops
from .. import engine
from ..engine import Tensor, Tree
from .circuit import Circuit
from .rounds import WAVE_RATES, WAVE_SHIFTS, schedule, z_signs


class StateVectorSimulator:
    def __init__(self, circuit: Circuit, dtype: str) -> None:
        engine.allow_dtype(dtype)
        self.wires, self.dtype = circuit.wires, dtype
        self.rounds = schedule(circuit)
        self.groups = np.array_split(np.arange(self.wires), -(-self.wires // 4))

    def prepare(self, weights: Tensor) -> Tree:
        dtype, rounds = self.dtype, self.rounds
        angles = ops.take(ops.pad(weights, [(0, 0), (1, 0)]), rounds.weight_index + 1, axis=1)
        waves = ops.cos(ops.matmul(angles, WAVE_RATES.T.astype(dtype)) - WAVE_SHIFTS.astype(dtype))
        re, im = (
            ops.sum(waves[..., None, None] * part.astype(dtype), 4)
            for part in (rounds.wave_matrices.real, rounds.wave_matrices.imag)
        )

        def kron(a: Tensor, b: Tensor) -> Tensor:
            size = 2 * a.shape[-1]
            return ops.reshape(
                a[..., :, None, :, None] * b[..., None, :, None, :], (*a.shape[:-2], size, size)
            )

        factors = []
        for group in self.groups:
            a, b = re[:, :, :, int(group[0])], im[:, :, :, int(group[0])]
            for wire in map(int, group[1:]):
                c, d = re[:, :, :, wire], im[:, :, :, wire]
                a, b = kron(a, c) - kron(b, d), kron(a, d) + kron(b, c)
            factors.append(
                ops.concatenate([ops.concatenate([a, -b], -1), ops.concatenate([b, a], -1)], -2)
            )
        return tuple(factors)

    def run(self, prepared: Tree, inputs: Tensor) -> tuple[Tensor, Tensor]:
        seeds, wires, batch = inputs.shape
        signs = z_signs(wires).astype(self.dtype)
        shape = (seeds, 2, 2**wires, batch)
        start = np.zeros((2, 2**wires, 1), self.dtype)
        start[0, 0] = 1
        state = ops.broadcast_to(start, shape)

        def rotate(state: Tensor, number: int, side: int) -> Tensor:
            for factor in prepared:
                size = factor.shape[-1]
                state = ops.matmul(factor[:, number, side], ops.reshape(state, (seeds, size, -1)))
                state = ops.transpose(
                    ops.reshape(state, (seeds, 2, size // 2, -1, batch)), (0, 1, 3, 2, 4)
                )
            return ops.reshape(state, shape)

        for number, index in enumerate(self.rounds.input_index):
            state = rotate(state, number, 0)
            rates = -signs @ (index[:, None] == np.arange(wires)).astype(self.dtype) / 2
            angle = ops.einsum("iw,swb->sib", rates, inputs)
            cos, sin, re, im = ops.cos(angle), ops.sin(angle), state[:, 0], state[:, 1]
            state = rotate(ops.stack([cos * re - sin * im, sin * re + cos * im], 1), number, 1)
            state = ops.take(state, self.rounds.sources[number], axis=2)
        readouts = ops.einsum("iw,sib->swb", signs, ops.sum(state * state, 1))
        return readouts, ops.ones((seeds, batch), self.dtype)
