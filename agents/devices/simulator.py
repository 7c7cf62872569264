"""A simulator whose circuits run on PennyLane or Piquasso, with the interface of our own."""

from collections.abc import Callable, Iterator
from functools import lru_cache, partial

import numpy as np
from keras import ops

from .. import engine
from ..circuits.circuit import Circuit, Input, Weight
from ..engine import Tensor, Tree
from ..search.space import NO_LAYOUT, Space
from ..settings import AgentSettings
from .link import link_of
from .shifts import shifts

# From a circuit and rows of its angles (n, A) to results (n, width).
Measure = Callable[[Circuit, np.ndarray], np.ndarray]
# Shifted circuits are made for a few samples at a time, about this many angles in all.
_ANGLES_AT_ONCE = 2**22


class DeviceSimulator:
    """Runs S sets of weights on B inputs each. Of a space, each set has a layout of its own."""

    def __init__(
        self, circuit: Circuit | Space, settings: AgentSettings, dtype: str, cutoff: int = 0
    ) -> None:
        engine.allow_dtype(dtype)
        self._settings, self._dtype, self._link = settings, dtype, link_of(settings)
        self._readouts = partial(self._link.readouts, cutoff=cutoff)
        self._circuit_of: Callable[[tuple[int, ...]], Circuit]
        if isinstance(circuit, Space):
            self._ending, self._circuit_of = circuit.ending, lru_cache(1024)(circuit.circuit)
        else:
            self._ending, self._circuit_of = circuit, lambda _: circuit

    def prepare(self, weights: Tensor, layouts: Tensor = None) -> Tree:
        return weights, ops.zeros_like(weights[:, :0]) if layouts is None else layouts

    def run(self, prepared: Tree, inputs: Tensor) -> tuple[Tensor, Tensor]:
        """Readouts [S, num_readouts, B] and kept norm [S, B], for inputs [S, num_inputs, B]."""
        both = self._call(self._readouts, self._ending.num_readouts + 1, prepared, inputs)
        return both[:, :-1], both[:, -1]

    def probabilities(self, prepared: Tree, inputs: Tensor) -> Tensor:
        """[S, 2ⁿ, B], with wire 0 as the highest bit. Without inputs, pass [S, 0, 1]."""
        return self._call(self._link.probabilities, 2**self._ending.wires, prepared, inputs)

    def _call(self, measure: Measure, width: int, prepared: Tree, inputs: Tensor) -> Tensor:
        (seeds, count), batch = prepared[0].shape, inputs.shape[2]

        def on_host(work: Callable[..., np.ndarray], rows: int, *given: Tensor) -> Tensor:
            shape = (seeds, rows, batch)

            def answer(*arrays: np.ndarray) -> np.ndarray:
                return self._link.answer(lambda: work(measure, shape, *arrays), shape)

            return engine.on_host(answer, shape, self._dtype, *given)

        def forward(*given: Tensor) -> tuple[Tensor, Tree]:
            return on_host(self._results, width, *given), given

        def backward(given: Tree, upstream: Tensor) -> tuple[Tensor, ...]:
            slopes = on_host(self._slopes, count + inputs.shape[1], *given, upstream)
            return ops.sum(slopes[:, :count], axis=2), ops.zeros_like(given[1]), slopes[:, count:]

        return engine.with_gradient(forward, backward)(*engine.to_tensors((*prepared, inputs)))

    def _results(self, measure: Measure, shape: tuple[int, ...], *given: np.ndarray) -> np.ndarray:
        results, wanted = np.zeros(shape), np.ones(shape[::2], bool)
        if (playing := self._link.playing) is not None and given[2].size:
            wanted = playing.repeat(shape[0] // len(playing), axis=0)
        # What is not finite is not executed, and must not pass for a result.
        results.swapaxes(1, 2)[wanted & (given[1] != NO_LAYOUT).all(axis=1)[:, None]] = np.nan
        for circuit, rows, columns, angles in self._samples(wanted, *given):
            results[rows, :, columns] = _measured(measure, circuit, angles)
        return results

    def _slopes(self, measure: Measure, shape: tuple[int, ...], *given: np.ndarray) -> np.ndarray:
        """Each sample's slopes: of the weights, and below them of the inputs."""
        slopes, upstream, count = np.zeros(shape), given[3], given[0].shape[1]
        # A qubit circuit's kept norm is constant.
        is_constant = measure is self._readouts and not self._ending.is_photonic
        wanted = np.abs(upstream[:, :-1] if is_constant else upstream).sum(axis=1) > 0
        wanted &= self._link.wants_slopes
        for circuit, rows, columns, angles in self._samples(wanted, *given[:3]):
            if not (moves := shifts(circuit, self._settings)):
                continue
            offsets = np.zeros((len(moves), angles.shape[1]))
            shares = np.zeros((len(moves), shape[1]))
            for number, (place, by, source, share) in enumerate(moves):
                offsets[number, place] = by
                shares[number, source.index + count * isinstance(source, Input)] = share
            stride = max(_ANGLES_AT_ONCE // offsets.size, 1)
            for first in range(0, len(angles), stride):
                part = slice(first, first + stride)
                shifted = np.concatenate(angles[part, None] + offsets)
                results = _measured(measure, circuit, shifted)
                results = results.reshape(-1, len(moves), results.shape[1])
                effects = np.einsum("nkr,nr->nk", results, upstream[rows[part], :, columns[part]])
                slopes[rows[part], :, columns[part]] = effects @ shares
        return slopes

    def _samples(
        self, wanted: np.ndarray, weights: np.ndarray, layouts: np.ndarray, inputs: np.ndarray
    ) -> Iterator[tuple[Circuit, np.ndarray, np.ndarray, np.ndarray]]:
        """Each circuit, with the rows, columns and angles of its `wanted` (S, B) samples."""
        wanted = (
            wanted & np.isfinite(inputs).all(axis=1) & np.isfinite(weights).all(axis=1)[:, None]
        )
        for layout in dict.fromkeys(map(tuple, layouts.astype(int).tolist())):
            rows, columns = np.nonzero(wanted & (layouts == layout).all(axis=1)[:, None])
            if len(rows) and NO_LAYOUT not in layout:
                circuit = self._circuit_of(layout)
                angles = _angles(circuit, weights[rows], inputs[rows, :, columns])
                yield circuit, rows, columns, angles


def _angles(circuit: Circuit, weights: np.ndarray, inputs: np.ndarray) -> np.ndarray:
    """(n, A), from each sample's weights (n, W) and inputs (n, I)."""
    every = [angle for gate in circuit.gates for angle in gate.angles]
    angles = np.empty((len(weights), len(every)))
    for place, angle in enumerate(every):
        if isinstance(angle, Weight):
            angles[:, place] = angle.factor * weights[:, angle.index].astype(float)
        else:
            angles[:, place] = inputs[:, angle.index] if isinstance(angle, Input) else angle
    return angles


def _measured(measure: Measure, circuit: Circuit, angles: np.ndarray) -> np.ndarray:
    """A device takes only amplitudes of norm 1. Results grow with the square of the norm."""
    if not (count := circuit.num_amplitudes):
        return measure(circuit, angles)
    norms = np.linalg.norm(angles[:, :count], axis=1, keepdims=True)
    results = measure(circuit, np.hstack([angles[:, :count] / norms, angles[:, count:]]))
    return norms**2 * results
