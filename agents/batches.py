"""Putting batches of environment states through the model, a few rows at a time.

A batch of states is (seeds, state size, B). A row function maps observations (seeds, size, R) to
a tree of (seeds, features, R). A loss is a sum over samples, so its gradient adds up over passes.
"""

import math
from collections.abc import Callable

import numpy as np
from keras import ops

from . import engine
from .engine import Tensor, Tree, map_tree

RowFunction = Callable[[Tensor], Tree]
# Per-sample tensors with the batch last. "state" holds the states, and "share" (S, B) each
# sample's weight in the mean: 0 for padding.
Samples = dict[str, Tensor]
# (weights, observations) -> rows; and (rows at the samples, samples) -> terms (S, B), with "loss".
Evaluate = Callable[[Tensor, Tensor], Tree]
Terms = Callable[[Tree, Samples], dict[str, Tensor]]


class DirectBatches:
    """The state is the observation."""

    def __init__(self, rows: int) -> None:
        self.rows = rows

    def observations(self, states: np.ndarray) -> np.ndarray:
        """For states with the state's entries on the last axis."""
        return states

    def reader(self, function: RowFunction, seeds: int) -> Callable[[Tensor], Tree]:
        """`function`, taking states."""
        return function

    def gradient(
        self, evaluate: Evaluate, terms: Terms, weights: Tensor, samples: Samples
    ) -> tuple[Tensor, dict[str, Tensor]]:
        """The gradient of the mean loss, and each term's mean (S,)."""

        def of(piece: Samples) -> Tree:
            return _gradient(lambda at: terms(evaluate(at, piece["state"]), piece), weights, piece)

        if samples["share"].shape[-1] <= self.rows:
            return of(samples)
        pieces = map_tree(lambda leaf: _split(leaf, self.rows), samples)
        count = ops.convert_to_tensor(pieces["share"].shape[0])
        return engine.sum_over(lambda at: of(map_tree(lambda leaf: leaf[at], pieces)), count, 1)


class TabledBatches:
    """The state is an index into `table` (states, size); each distinct one is evaluated once."""

    def __init__(self, rows: int, table: np.ndarray) -> None:
        self.rows, self._table = rows, table

    def observations(self, states: np.ndarray) -> np.ndarray:
        return self._table[states[..., 0].astype(int)]

    def reader(self, function: RowFunction, seeds: int) -> Callable[[Tensor], Tree]:
        def evaluate(_: Tree, rows: Tensor) -> Tree:
            return (), function(ops.broadcast_to(rows[None], (seeds, *rows.shape)))

        pieces = engine.scan(evaluate, (), _split(ops.convert_to_tensor(self._table.T), self.rows))
        # (pieces, S, F, rows) -> (S·states, F), so that a lookup is a plain gather of rows.
        padded = math.ceil(len(self._table) / self.rows) * self.rows
        table = map_tree(
            lambda stack: ops.reshape(
                ops.transpose(stack, (1, 0, 3, 2)), (seeds * padded, stack.shape[2])
            ),
            pieces[1],
        )
        first_rows = padded * np.arange(seeds, dtype=np.int32)[:, None]

        def look_up(states: Tensor) -> Tree:
            rows = ops.cast(states[:, 0], "int32") + first_rows
            return map_tree(lambda leaf: take_rows(leaf, rows), table)

        return look_up

    def gradient(
        self, evaluate: Evaluate, terms: Terms, weights: Tensor, samples: Samples
    ) -> tuple[Tensor, dict[str, Tensor]]:
        """Number each seed's distinct states, and take `rows` of them in each pass.

        The number of passes varies without a new compile.
        """
        dtype = samples["share"].dtype
        every_state = np.arange(len(self._table), dtype=np.int32)[None, :, None]
        matches = ops.equal(ops.cast(samples["state"], "int32"), every_state)  # (S, states, B)
        is_visited = ops.any(matches & (samples["share"][:, None] > 0), axis=2)
        visited = ops.cast(is_visited, "int32")
        number = ops.cumsum(visited, axis=1) * visited - 1  # −1 if not visited
        sample_number = ops.sum(ops.cast(matches, "int32") * number[:, :, None], axis=1)

        def one_pass(first: Tensor) -> Tree:
            wanted = first + np.arange(self.rows, dtype=np.int32)[None, :, None]
            states = ops.argmax(ops.cast(ops.equal(number[:, None], wanted), "int32"), axis=2)
            observations = take_rows(self._table, states)
            spread = ops.cast(ops.equal(sample_number[:, None], wanted), dtype)  # (S, rows, B)
            piece = samples | {"share": samples["share"] * ops.sum(spread, axis=1)}

            def at_samples(at: Tensor) -> dict[str, Tensor]:
                return terms(map_tree(lambda row: row @ spread, evaluate(at, observations)), piece)

            return _gradient(at_samples, weights, piece)

        return engine.sum_over(one_pass, ops.max(number) + 1, self.rows)


Batches = DirectBatches | TabledBatches


def make_batches(rows: int, table: np.ndarray | None) -> Batches:
    return DirectBatches(rows) if table is None else TabledBatches(rows, table)


def take_rows(matrix: Tensor, rows: Tensor) -> Tensor:
    """From (n, features) and indices (S, B) to (S, features, B)."""
    return ops.transpose(engine.gather(matrix, rows), (0, 2, 1))


def minibatches(orders: Tensor, size: int, dtype: str) -> tuple[Tensor, np.ndarray]:
    """Cut each epoch's order (S, epochs, n) into minibatches; an epoch's last may be smaller.

    Returns rows of the (S·n, features) samples as (steps, S, size), and shares (steps, size).
    """
    seeds, epochs, count = orders.shape
    first_rows = count * np.arange(seeds, dtype=np.int32)[:, None, None]
    rows = ops.pad(orders, ((0, 0), (0, 0), (0, -count % size))) + first_rows
    is_real = (np.arange(count + -count % size) < count).reshape(-1, size)
    shares = np.tile(is_real / is_real.sum(axis=1, keepdims=True), (epochs, 1)).astype(dtype)
    return ops.transpose(ops.reshape(rows, (seeds, -1, size)), (1, 0, 2)), shares


def _gradient(
    terms_at: Callable[[Tensor], dict[str, Tensor]], weights: Tensor, samples: Samples
) -> tuple[Tensor, dict[str, Tensor]]:
    def loss(at: Tensor) -> tuple[Tensor, Tree]:
        means = {name: ops.sum(term * samples["share"], 1) for name, term in terms_at(at).items()}
        # No weight serves two seeds, so the sum's gradient is each seed's own.
        return ops.sum(means.pop("loss")), means

    return engine.gradient(loss, weights)


def _split(tensor: Tensor, size: int) -> Tensor:
    """Cut the last axis into zero-padded pieces of `size`, stacked on a new first axis."""
    edges = [(0, 0)] * (len(tensor.shape) - 1) + [(0, -tensor.shape[-1] % size)]
    pieces = ops.reshape(ops.pad(tensor, edges), (*tensor.shape[:-1], -1, size))
    return ops.moveaxis(pieces, -2, 0)
