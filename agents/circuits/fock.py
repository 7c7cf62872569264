"""Photonic simulator."""

import numpy as np
from keras import ops

from .. import engine
from ..engine import Tensor, Tree, gather
from . import fock_gates
from .angles import AngleMap
from .circuit import Circuit, Input
from .fock_steps import split_into_steps
from .tiling import fock_basis, tile


def turn(state, cos, sin):
    sign = np.array([[-1], [1]], state.dtype.name)
    return state * cos[..., None, None] + ops.flip(state, -2) * (sin[..., None, None] * sign)


class FockSimulator:
    def __init__(self, circuit: Circuit, cutoff: int, dtype: str) -> None:
        engine.allow_dtype(dtype)
        self.cutoff, self.dtype = cutoff, dtype
        steps, closing = split_into_steps(circuit)
        self.tiling = tiling = tile(circuit.wires, cutoff)
        basis = fock_basis(circuit.wires, cutoff)
        slots = {m: tiling.slots_of(basis, m) for m in {s.modes for s in steps}}
        moves = list(zip([steps[0].modes] + [s.modes for s in steps], [s.modes for s in steps]))
        distinct = sorted(set(moves))
        self.move = np.array([distinct.index(m) for m in moves], np.int32)
        self.sources = np.stack([slots[a][np.argsort(slots[b])] for a, b in distinct]).astype(
            np.int32
        )
        self.targets = np.argsort(self.sources, axis=1).astype(np.int32)
        self.vacuum = (np.arange(tiling.slots) == slots[steps[0].modes][0]).astype(dtype)

        encoded = [s.kind == "Displacement" and isinstance(s.parameter, Input) for s in steps]
        self.matrix = np.array(
            [s.parameter.index if e else 0 for s, e in zip(steps, encoded)], np.int32
        )
        self.kinds, n = {}, 0
        for kind in fock_gates.KINDS:
            members = [g for g, s in enumerate(steps) if s.kind == kind and not encoded[g]]
            self.matrix[members] = n + np.arange(len(members))
            n += len(members)
            sums = [[(1, steps[g].parameter)] for g in members]
            if not members:
                sums, n = [[]], n + 1
            self.kinds[kind] = AngleMap(sums, circuit.num_weights, dtype)
        self.tables = {
            k: tiling.block_diagonal(fock_gates.coefficients(k, cutoff))
            .reshape(2 * cutoff - 1, -1)
            .astype(dtype)
            for k in fock_gates.KINDS
        }
        edges = [0]
        for g, e in enumerate(encoded):
            if e != (len(edges) % 2 == 1):
                edges.append(g)
        edges += [len(steps)] * (1 + len(edges) % 2)
        self.spans = np.array([edges[0:-1:2], edges[1::2], edges[2::2]], np.int32).T

        self.phase = AngleMap(
            [t for s in steps for p in s.phases for t in (p.linear, p.quadratic)],
            circuit.num_weights,
            dtype,
        )
        self.closing = AngleMap(
            [t for p in closing for t in (p.linear, p.quadratic)], circuit.num_weights, dtype
        )
        levels, sizes = tiling.rows()
        other = sizes - 1 - levels
        self.powers = np.stack([levels, levels**2, other, other**2]).reshape(4, -1).astype(dtype)
        self.roots = np.sqrt(levels).astype(dtype)
        last = slots[steps[-1].modes][: len(basis)]
        photons = np.zeros((circuit.wires, tiling.slots))
        photons[:, last] = basis.T
        self.closing_powers = (
            np.stack([photons, photons**2], 1).reshape(-1, tiling.slots).astype(dtype)
        )
        self.neighbours = np.zeros((2, circuit.wires, tiling.slots), np.int32)
        self.ladder = np.zeros(self.neighbours.shape, dtype)
        lower = basis.sum(1) < cutoff - 1
        for mode in range(circuit.wires):
            upper = basis[:, mode] > 0
            for side, (a, b) in enumerate([(lower, upper), (upper, lower)]):
                self.neighbours[side, mode, last[a]] = last[b]
                self.ladder[side, mode, last[a]] = np.sqrt(basis[upper, mode])

    def prepare(self, weights: Tensor) -> Tree:
        seeds, c, t = weights.shape[0], self.cutoff, self.tiling.tiles
        matrices = ops.concatenate(
            [
                ops.matmul(
                    ops.reshape(
                        fock_gates.functions(k, m(weights), c, self.dtype), (-1, 2 * c - 1)
                    ),
                    self.tables[k],
                )
                for k, m in self.kinds.items()
            ]
        )
        angles = ops.einsum(
            "gks,kr->gsr", ops.reshape(self.phase(weights), (-1, 4, seeds)), self.powers
        )
        angles = ops.reshape(angles, (-1, seeds, t, c, 1))
        closing = ops.matmul(ops.transpose(self.closing(weights)), self.closing_powers)
        return (
            ops.reshape(matrices, (-1, seeds, t, c, c)),
            ops.cos(angles),
            ops.sin(angles),
            ops.cos(closing),
            ops.sin(closing),
        )

    def run(self, prepared: Tree, inputs: Tensor) -> tuple[Tensor, Tensor]:
        state = engine.with_gradient(self._forward, self._backward)(*prepared[:3], inputs)
        state = turn(state, *prepared[3:])
        return engine.with_gradient(self._read, self._read_back)(state), ops.sum(
            state * state, (1, 2)
        )

    def _read(self, state):
        lowered = gather(state, self.neighbours[0], 1) * self.ladder[0][..., None, None]
        return 2 * ops.sum(lowered * state[:, None], (2, 3)), state

    def _read_back(self, state, upstream):
        return (
            2
            * sum(
                gather(state, self.neighbours[side, m], 1)
                * self.ladder[side, m][:, None, None]
                * upstream[:, m, None, None]
                for side in range(2)
                for m in range(self.ladder.shape[1])
            ),
        )

    def _enter(self, state, g, cos, sin):
        seeds, _, _, batch = state.shape
        t = self.tiling
        state = gather(state, gather(self.sources, gather(self.move, g)), 1)
        state = ops.reshape(state, (seeds, t.tiles, t.cutoff, t.width, 2, batch))
        return ops.reshape(
            turn(state, gather(cos, g), gather(sin, g)), (seeds, t.tiles, t.cutoff, -1, batch)
        )

    def _forward(self, matrices, cos, sin, inputs):
        seeds, wires, batch = inputs.shape
        t, c = self.tiling, self.cutoff
        h = fock_gates.functions("Displacement", ops.transpose(inputs, (1, 0, 2)), c, self.dtype)
        shifts = ops.matmul(
            ops.broadcast_to(
                self.tables["Displacement"].T, (wires, seeds, t.tiles * c * c, 2 * c - 1)
            ),
            ops.swapaxes(h, -1, -2),
        )
        shifts = ops.reshape(shifts, (wires, seeds, t.tiles, c, c, 1, batch))
        shape = (seeds, t.slots, 2, batch)
        state = ops.broadcast_to(np.stack([self.vacuum, 0 * self.vacuum], 1)[..., None], shape)

        def encode(x, g):
            return ops.sum(gather(shifts, gather(self.matrix, g)) * x[:, :, None], 3)

        def mix(x, g):
            return ops.matmul(
                gather(matrices, gather(self.matrix, g)), ops.reshape(x, (seeds, t.tiles, c, -1))
            )

        def loop(apply, end, carry):
            def body(carry):
                g, state, history = carry
                state = ops.reshape(apply(self._enter(state, g, cos, sin), g), shape)
                return g + 1, state, engine.write_row(history, g + 1, state)

            return engine.while_loop(lambda k: k[0] < end, body, carry)

        history = ops.zeros((len(self.move) + 1, *shape), self.dtype)
        zero = ops.zeros((), "int32")
        carry = (zero, state, engine.write_row(history, zero, state))

        def layer(k):
            span = gather(self.spans, k[0])
            return k[0] + 1, loop(mix, span[2], loop(encode, span[1], k[1]))

        _, state, history = engine.while_loop(
            lambda k: k[0] < len(self.spans), layer, (zero, carry)
        )[1]
        return state, (matrices, cos, sin, inputs, shifts, history)

    def _backward(self, saved, adjoint):
        matrices, cos, sin, inputs, shifts, history = saved
        seeds, wires, batch = inputs.shape
        t, c = self.tiling, self.cutoff
        inputs = ops.transpose(inputs, (1, 0, 2))
        tiled, flat = (seeds, t.tiles, c, -1, batch), (seeds, t.tiles, c, -1)
        split = (seeds, t.tiles, c, t.width, 2, batch)

        def encode(x, after, g, grads):
            m = gather(self.matrix, g)
            before = ops.sum(gather(shifts, m) * after[:, :, :, None], 2)
            y = ops.reshape(gather(history, g + 1), tiled)
            d = ops.sum(
                self.roots[:, 1:, None, None]
                * (after[:, :, 1:] * y[:, :, :-1] - before[:, :, :-1] * x[:, :, 1:]),
                (1, 2, 3),
            ) - gather(inputs, m) * ops.sum(before * x, (1, 2, 3))
            return before, (grads[0], engine.write_row(grads[1], m, gather(grads[1], m) + d))

        def mix(x, after, g, grads):
            m = gather(self.matrix, g)
            x, after = ops.reshape(x, flat), ops.reshape(after, flat)
            before = ops.matmul(ops.swapaxes(gather(matrices, m), -1, -2), after)
            return before, (
                engine.write_row(grads[0], m, ops.matmul(after, ops.swapaxes(x, -1, -2))),
                grads[1],
            )

        def loop(apply, start, carry):
            def body(carry):
                g, adj, grads, turns = carry
                g = g - 1
                x = self._enter(gather(history, g), g, cos, sin)
                before, grads = apply(x, ops.reshape(adj, tiled), g, grads)
                before, x = ops.reshape(before, split), ops.reshape(x, split)
                d = ops.sum(
                    ops.reshape(before * ops.flip(x, -2) * np.array([[-1], [1]], self.dtype), flat),
                    -1,
                    keepdims=True,
                )
                before = ops.reshape(turn(before, gather(cos, g), -gather(sin, g)), adj.shape)
                return (
                    g,
                    gather(before, gather(self.targets, gather(self.move, g)), 1),
                    grads,
                    engine.write_row(turns, g, d),
                )

            return engine.while_loop(lambda k: k[0] > start, body, carry)

        def layer(k):
            span = gather(self.spans, k[0] - 1)
            return k[0] - 1, loop(encode, span[0], loop(mix, span[1], k[1]))

        count = lambda a: ops.convert_to_tensor(len(a), "int32")
        carry = (
            count(self.move),
            adjoint,
            (ops.zeros_like(matrices), ops.zeros_like(inputs)),
            ops.zeros_like(cos),
        )
        _, _, grads, turns = engine.while_loop(
            lambda k: k[0] > 0, layer, (count(self.spans), carry)
        )[1]
        return grads[0], -sin * turns, cos * turns, ops.transpose(grads[1], (1, 0, 2))
