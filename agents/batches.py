"""Putting batches of environment states through the model, a few rows at a time.

A batch of states is (seeds, state size, B). A row function maps observations (seeds, size, R) to
a tree of (seeds, features, R). A loss is a sum over samples, so its gradient adds up over passes.
"""

import math
from collections.abc import Callable
from functools import partial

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
# (weights, rows at the samples, their states) -> rows: what differs between equal observations.
Finish = Callable[[Tensor, Tree, Tensor], Tree]


def _as_they_are(weights: Tensor, rows: Tree, states: Tensor) -> Tree:
    return rows


class DirectBatches:
    """The state is the observation."""

    def __init__(self, rows: int) -> None:
        self.rows = rows

    def observations(self, states: np.ndarray) -> np.ndarray:
        """For states with the state's entries on the last axis."""
        return states

    def read(self, function: RowFunction, states: Tensor) -> Tree:
        """`function` of the states' observations."""
        # With no gradient, twice the rows fit.
        return _in_passes(function, states, 2 * self.rows)

    def reader(self, function: RowFunction, seeds: int, calls: int) -> Callable[[Tensor], Tree]:
        """`read`, for `calls` batches in turn."""
        return partial(self.read, function)

    def gradient(
        self,
        evaluate: Evaluate,
        terms: Terms,
        weights: Tensor,
        samples: Samples,
        finish: Finish = _as_they_are,
    ) -> tuple[Tensor, dict[str, Tensor]]:
        """The gradient of the mean loss, and each term's mean (S,). Trailing padding is skipped."""

        def of(piece: Samples) -> Tree:
            def at_samples(at: Tensor) -> dict[str, Tensor]:
                return terms(finish(at, evaluate(at, piece["state"]), piece["state"]), piece)

            return _gradient(at_samples, weights, piece)

        if samples["share"].shape[-1] <= self.rows:
            return of(samples)
        pieces = map_tree(lambda leaf: _split(leaf, self.rows), samples)
        is_used = ops.cast(ops.any(pieces["share"] > 0, axis=(1, 2)), "int32")
        count = ops.max(is_used * np.arange(1, is_used.shape[0] + 1, dtype=np.int32))
        return engine.sum_over(lambda at: of(map_tree(lambda leaf: leaf[at], pieces)), count, 1)


class TabledBatches:
    """The state is an index into `table` (states, size); each distinct one is evaluated once.

    A key may follow the index. Row functions do not see it.
    """

    def __init__(self, rows: int, table: np.ndarray) -> None:
        self.rows, self._table = rows, table
        self._passes = math.ceil(len(table) / rows)

    def observations(self, states: np.ndarray) -> np.ndarray:
        return self._table[states[..., 0].astype(int)]

    def read(self, function: RowFunction, states: Tensor) -> Tree:
        if math.ceil(states.shape[-1] / self.rows) >= self._passes:
            return self._tabulated(function, states.shape[0])(states)
        seen = take_rows(self._table, ops.cast(states[:, 0], "int32"))
        return _in_passes(function, seen, self.rows)

    def reader(self, function: RowFunction, seeds: int, calls: int) -> Callable[[Tensor], Tree]:
        is_short = calls < self._passes
        return partial(self.read, function) if is_short else self._tabulated(function, seeds)

    def _tabulated(self, function: RowFunction, seeds: int) -> Callable[[Tensor], Tree]:
        def evaluate(_: Tree, rows: Tensor) -> Tree:
            return (), function(ops.broadcast_to(rows[None], (seeds, *rows.shape)))

        pieces = engine.scan(evaluate, (), _split(ops.convert_to_tensor(self._table.T), self.rows))
        # (pieces, S, F, rows) -> (S·states, F), so that a lookup is a plain gather of rows.
        padded = self._passes * self.rows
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
        self,
        evaluate: Evaluate,
        terms: Terms,
        weights: Tensor,
        samples: Samples,
        finish: Finish = _as_they_are,
    ) -> tuple[Tensor, dict[str, Tensor]]:
        """Number each seed's distinct states, and take `rows` of them in each pass.

        The number of passes varies without a new compile.
        """
        dtype = samples["share"].dtype
        every_state = np.arange(len(self._table), dtype=np.int32)[None, :, None]
        matches = ops.equal(
            ops.cast(samples["state"][:, :1], "int32"), every_state
        )  # (S, states, B)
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
                rows = map_tree(lambda row: row @ spread, evaluate(at, observations))
                return terms(finish(at, rows, piece["state"]), piece)

            return _gradient(at_samples, weights, piece)

        return engine.sum_over(one_pass, ops.max(number) + 1, self.rows)


class MemoryBatches(DirectBatches):
    """The state ends in a memory or a key, so no two are alike, even if the rest is an index."""

    def __init__(self, rows: int, table: np.ndarray | None, memory_size: int) -> None:
        self.rows, self._table, self._memory_size = rows, table, memory_size

    def observations(self, states: np.ndarray) -> np.ndarray:
        if self._table is None:
            return states[..., : -self._memory_size]
        return self._table[states[..., 0].astype(int)]

    def read(self, function: RowFunction, states: Tensor) -> Tree:
        return super().read(lambda piece: function(self._inputs(piece)), states)

    def gradient(
        self,
        evaluate: Evaluate,
        terms: Terms,
        weights: Tensor,
        samples: Samples,
        finish: Finish = _as_they_are,
    ) -> tuple[Tensor, dict[str, Tensor]]:
        return super().gradient(
            lambda at, piece: evaluate(at, self._inputs(piece)), terms, weights, samples, finish
        )

    def _inputs(self, states: Tensor) -> Tensor:
        if self._table is None:
            return states
        seen = take_rows(self._table, ops.cast(states[:, 0], "int32"))
        return ops.concatenate([seen, states[:, 1:]], axis=1)


Batches = DirectBatches | TabledBatches


def make_batches(
    rows: int, table: np.ndarray | None, memory_size: int = 0, key_size: int = 0
) -> Batches:
    if memory_size or (key_size and table is None):
        return MemoryBatches(rows, table, memory_size + key_size)
    return DirectBatches(rows) if table is None else TabledBatches(rows, table)


def take_rows(matrix: Tensor, rows: Tensor) -> Tensor:
    """From (n, features) and indices (S, B) to (S, features, B)."""
    return ops.transpose(engine.gather(matrix, rows), (0, 2, 1))


def as_rows(samples: Samples) -> Tensor:
    """(S, B, features), with a row for each sample."""
    columns = [leaf if len(leaf.shape) == 3 else leaf[:, None] for leaf in samples.values()]
    return ops.transpose(ops.concatenate(columns, axis=1), (0, 2, 1))


def take_samples(rows: Tensor, picks: Tensor, like: Samples) -> Samples:
    """From `as_rows` of samples with the entries of `like`, each seed's own `picks` (S, B)."""
    seeds, count, features = rows.shape
    first_rows = count * np.arange(seeds, dtype=np.int32)[:, None]
    columns = take_rows(ops.reshape(rows, (seeds * count, features)), picks + first_rows)
    samples, at = {}, 0
    for name, leaf in like.items():
        width = math.prod(leaf.shape[1:-1])
        samples[name] = columns[:, at : at + width] if len(leaf.shape) == 3 else columns[:, at]
        at += width
    return samples


def steps_of(windows: Tensor, window: int) -> Tensor:
    """From numbers (…, n) of windows, each of `window` consecutive samples, to their samples'."""
    steps = windows[..., None] * window + np.arange(window, dtype=np.int32)
    return ops.reshape(steps, (*windows.shape[:-1], windows.shape[-1] * window))


def minibatches(orders: Tensor, size: int, dtype: str) -> tuple[Tensor, np.ndarray]:
    """Cut each epoch's order (S, epochs, n) into minibatches; an epoch's last may be smaller.

    Returns the picks (steps, S, size), and their shares (steps, size).
    """
    seeds, epochs, count = orders.shape
    rows = ops.pad(orders, ((0, 0), (0, 0), (0, -count % size)))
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


def _in_passes(function: RowFunction, observations: Tensor, rows: int) -> Tree:
    count = observations.shape[-1]
    if count <= rows:
        return function(observations)
    stacks = engine.scan(lambda _, piece: ((), function(piece)), (), _split(observations, rows))[1]

    def joined(stack: Tensor) -> Tensor:
        passes, seeds, features, _ = stack.shape
        columns = ops.reshape(ops.moveaxis(stack, 0, 2), (seeds, features, passes * rows))
        return columns[:, :, :count]

    return map_tree(joined, stacks)


def _split(tensor: Tensor, size: int) -> Tensor:
    """Cut the last axis into zero-padded pieces of `size`, stacked on a new first axis."""
    edges = [(0, 0)] * (len(tensor.shape) - 1) + [(0, -tensor.shape[-1] % size)]
    pieces = ops.reshape(ops.pad(tensor, edges), (*tensor.shape[:-1], -1, size))
    return ops.moveaxis(pieces, -2, 0)
