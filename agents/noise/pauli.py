"""A differentiable simulator of noisy qubits, whose state is the mean of every Pauli product.

Those 4ⁿ numbers are real. A rotation or a channel is a 4 × 4 matrix on one qubit's I, X, Y, Z, and
CNOTs and CZs only reorder them, with signs:

    depolarising   X, Y, Z ← (1 − 4p/3)·(X, Y, Z)
    damping        X, Y ← √(1 − γ)·(X, Y),  Z ← (1 − γ)·Z + γ·I
"""

from collections.abc import Sequence
from dataclasses import replace
from functools import reduce

import numpy as np
from keras import ops

from .. import engine
from ..circuits.angles import AngleMap
from ..circuits.circuit import Circuit, Gate
from ..circuits.groups import real_entries
from ..circuits.qubit_sweep import Reordering
from ..circuits.rounds import PAULI, schedule, z_signs
from ..circuits.rows import check_inputs
from ..circuits.stages import sort_into_stages
from ..engine import Tensor, Tree, gather
from .pauli_sweep import PauliSweep
from .places import noisy_layers
from .settings import Levels

_PAULIS = np.array([np.eye(2), *PAULI.values()])
_PAIRS = np.array([np.kron(first, second) for first in _PAULIS for second in _PAULIS])
_ENTANGLERS = {"CNOT": np.eye(4)[[0, 1, 3, 2]], "CZ": np.diag([1, 1, 1, -1])}
# RZ(x) is the first of these, plus cos x times the second, plus sin x times the third.
_TURN = np.array([np.diag([1, 0, 0, 1]), np.diag([0, 1, 1, 0]), np.zeros((4, 4))])
_TURN[2, 1, 2], _TURN[2, 2, 1] = -1, 1


class PauliSimulator:
    """Runs the rounds of `stages`. A layer's channels join the next round's first rotations."""

    def __init__(self, circuit: Circuit, levels: Levels, dtype: str) -> None:
        engine.allow_dtype(dtype)
        self._circuit, self._levels, self._dtype = circuit, levels, dtype
        wires, (layers, rest) = circuit.wires, noisy_layers(circuit)
        angles, waves, inputs, entanglers, follows_noise = [], [], [], [], []
        for number, gates in enumerate([*layers, rest]):
            piece = replace(circuit, gates=gates)
            rounds, stages = schedule(piece), sort_into_stages(piece)
            count = len(rounds.input_index)
            # From (qubit, side, round, wave) to (round, qubit, side, wave).
            order = np.moveaxis(
                np.arange(len(rounds.wave_angles)).reshape(wires, 2, count, 8), 2, 0
            )
            angles += [rounds.wave_angles[index] for index in order.ravel()]
            waves.append(np.moveaxis(rounds.wave_matrices, 2, 0))
            inputs.append(rounds.input_index)
            entanglers += [stages.entanglers[index] for index in range(count)]
            follows_noise += [number > 0] + [False] * (count - 1)
        self._angles = AngleMap(angles, circuit.num_weights, dtype)
        self._waves = real_entries(np.concatenate(waves), dtype).reshape(-1, 8, 8)
        self._input_index = np.concatenate(inputs).reshape(-1, 1)
        self._follows_noise = np.repeat(follows_noise, wires).astype(dtype)[:, None, None, None]
        self._sweep = PauliSweep(*_moves(entanglers, wires, dtype))
        self._bits = (1 - z_signs(wires)) // 2
        self._places = 4 ** np.arange(wires)[::-1]
        self._z_rows = (3 * self._bits @ self._places).astype(np.int32)

    def prepare(self, weights: Tensor) -> Tensor:
        """[steps, S, 12, 4]: for each round's each qubit, the three parts of its matrix."""
        seeds = weights.shape[0]
        waves = ops.reshape(ops.cos(self._angles(weights)), (-1, 8, seeds))
        entries = ops.matmul(engine.stored(ops.swapaxes(waves, 1, 2)), self._waves)
        pairs = ops.reshape(entries[..., None] * entries[..., None, :], (-1, 64))
        transfers = ops.matmul(pairs, _transfer_form().astype(self._dtype))
        before, after = ops.unstack(ops.reshape(transfers, (-1, 2, seeds, 4, 4)), axis=1)
        identity = np.eye(4, dtype=self._dtype)
        channels = (self._channel() - identity) * self._follows_noise + identity
        turned = ops.einsum("tsij,kjl->tskil", after, _TURN.astype(self._dtype))
        return ops.matmul(ops.reshape(turned, (-1, seeds, 12, 4)), ops.matmul(before, channels))

    def probabilities(self, prepared: Tree, inputs: Tensor) -> Tensor:
        """The density matrix's diagonal [S, 2ⁿ, B], for inputs [S, num_inputs, B]."""
        check_inputs(inputs, self._circuit.num_inputs)
        (seeds, rows, batch), bits = inputs.shape, self._bits
        # The row of zeros serves the steps that take no input.
        picks = np.where(self._input_index < 0, rows, self._input_index)[:, 0].astype(np.int32)
        angles = gather(ops.swapaxes(ops.pad(inputs, ((0, 0), (0, 1), (0, 0))), 0, 1), picks)
        last = self._sweep(self._first_state(inputs), angles, prepared)
        of_z = gather(ops.reshape(last, (seeds, -1, batch)), self._z_rows, axis=1)
        walsh = (1 - 2 * (bits @ bits.T % 2)) / len(bits)
        return ops.matmul(walsh.astype(self._dtype)[None], of_z)

    def _channel(self) -> Tensor:
        depolarizing = ops.convert_to_tensor(self._levels.depolarizing)
        damping = ops.convert_to_tensor(self._levels.damping)
        kept, zero = 1 - 4 / 3 * depolarizing, ops.zeros_like(damping)
        across, along = kept * ops.sqrt(1 - damping), kept * (1 - damping)
        entries = [zero + 1, *[zero] * 4, across, *[zero] * 4, across, zero, damping, zero, zero]
        return ops.reshape(ops.stack([*entries, along]), (4, 4))

    def _first_state(self, inputs: Tensor) -> Tensor:
        """[S · 4ⁿ, B]."""
        (seeds, _, batch), wires = inputs.shape, self._circuit.wires
        if not (count := self._circuit.num_amplitudes):
            state = np.isin(np.arange(4**wires), self._z_rows).astype(self._dtype)
            return ops.tile(state[:, None], (seeds, batch))
        amplitudes = ops.pad(inputs[:, :count], ((0, 0), (0, 2**wires - count), (0, 0)))
        # The density matrix, with each qubit's row and column side by side.
        digits = np.arange(4**wires)[:, None] // self._places % 4
        rows, columns = (bits @ 2 ** np.arange(wires)[::-1] for bits in divmod(digits, 2))
        state = gather(amplitudes, rows, axis=1) * gather(amplitudes, columns, axis=1)
        # With iY in place of Y all is real. The last factor takes the i out again.
        basis = (_PAULIS.real - _PAULIS.imag).reshape(1, 4, 4).astype(self._dtype)
        for wire in range(wires):
            state = ops.matmul(basis, ops.reshape(state, (seeds * 4**wire, 4, -1)))
        factors = reduce(np.kron, [np.array([1, 1, 1j, 1])] * wires).real.astype(self._dtype)
        return ops.reshape(state, (-1, batch)) * np.tile(factors, seeds)[:, None]


def _transfer_form() -> np.ndarray:
    """[64, 16]: from products of two of U's real entries to tr(P_a U P_b U†)/2."""
    units = np.concatenate([np.eye(4), 1j * np.eye(4)]).reshape(8, 2, 2)
    traces = np.einsum("aij,ujk,bkl,vil->uvab", _PAULIS, units, _PAULIS, units.conj())
    return np.reshape(traces.real / 2, (64, 16))


def _moves(
    entanglers: Sequence[Sequence[Gate]], wires: int, dtype: str
) -> tuple[Reordering, np.ndarray]:
    """The distinct reorderings, and each step's. Each brings the next qubit to the front, and a
    round's last also entangles.
    """
    cycle = np.arange(4**wires).reshape(4, -1).T.ravel()
    distinct = list(dict.fromkeys([(), *map(tuple, entanglers)]))
    sources, signs = np.stack([_signed_permutation(gates, wires) for gates in distinct], axis=1)
    numbers = [[0] * (wires - 1) + [distinct.index(tuple(gates))] for gates in entanglers]
    moves = Reordering(cycle[sources].astype(np.int32), signs.astype(dtype))
    return moves, np.ravel(numbers).astype(np.int32)


def _signed_permutation(gates: Sequence[Gate], wires: int) -> np.ndarray:
    """[2, 4ⁿ]: sources and signs, found by following each product back through the gates."""
    sources, signs = np.arange(4**wires), np.ones(4**wires, int)
    for gate in reversed(gates):
        matrix = _ENTANGLERS[gate.name]
        transfer = np.einsum("aij,bji->ab", _PAIRS, matrix @ _PAIRS @ matrix).real / 4
        high, low = (4 ** (wires - 1 - wire) for wire in gate.wires)
        first, second = sources // high % 4, sources // low % 4
        before = np.abs(transfer).argmax(axis=1)[4 * first + second]
        signs *= transfer[4 * first + second, before].round().astype(int)
        sources += (before // 4 - first) * high + (before % 4 - second) * low
    return np.stack([sources, signs])
