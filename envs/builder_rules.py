"""The rules of building a circuit gate by gate, after Kuo et al. 2021, arXiv:2104.07715."""

from typing import Any, NamedTuple

import numpy as np

from .paulis import PAULIS, expectations, flip_factors, gate_map
from .rules import Array, Rules
from .target import read_target

GATE_COST = 0.01
_UNITARIES = {
    "RZ": np.diag(np.exp([-1j * np.pi / 8, 1j * np.pi / 8])),
    **dict(zip("XYZ", PAULIS[1:], strict=True)),
    "H": (PAULIS[1] + PAULIS[3]) / np.sqrt(2),
    "CNOT": np.eye(4)[[0, 1, 3, 2]],
}


class Gate(NamedTuple):
    name: str
    wires: tuple[int, ...]


class Building(Rules):
    """The state holds the Pauli expectations of `paulis`, and starts as |0…0⟩.

    Action 6i + g appends RZ(π/4), X, Y, Z or H on qubit i, or CNOT from i to i + 1 mod n; a lone
    qubit has no CNOT. The observation is (⟨X⟩, ⟨Y⟩, ⟨Z⟩) of each qubit. A gate costs 0.01. Once
    F = ⟨target|ρ|target⟩ exceeds `fidelity`, the step also pays F and the episode ends.

    With `noise` p, each qubit of a gate then suffers X, Y or Z with chance p/3 each. Reading the
    observation or F flips each qubit with chance p, which leaves the state as it was.
    """

    def __init__(
        self, target: str, noise: float, fidelity: float, arrays: Any = np, dtype: str = "float64"
    ) -> None:
        super().__init__(arrays, dtype)
        self.target, self.threshold = read_target(target), fidelity
        self.qubits = n = len(self.target).bit_length() - 1
        self.gates = [
            Gate(name, (qubit, (qubit + 1) % n) if name == "CNOT" else (qubit,))
            for qubit in range(n)
            for name in _UNITARIES
            if name != "CNOT" or n > 1
        ]
        self.action_names = tuple(f"{name}({','.join(map(str, on))})" for name, on in self.gates)
        self.state_size = 4**n
        self.centre, self.spread = np.zeros(3 * n), np.ones(3 * n)
        self.low, self.high = -self.spread, self.spread
        maps = [gate_map(_UNITARIES[name], wires, n, noise) for name, wires in self.gates]
        self._sources, self._weights = (np.stack(part, axis=1) for part in zip(*maps, strict=True))
        self._start = expectations(np.eye(2**n)[0])
        self._seen = np.outer(4 ** np.arange(n)[::-1], [1, 2, 3]).ravel().astype(np.int32)
        self._readout = flip_factors(n, noise)
        self._overlap = self._readout * expectations(self.target) / 2**n

    def reset(self, noise: Array) -> Array:
        return self.arrays.zeros_like(noise) + self.column(self._start)

    def observe(self, state: Array) -> Array:
        seen = self.arrays.take(state, self._seen, axis=len(state.shape) - 2)
        return seen * self.column(self._readout[self._seen])

    def fidelity(self, state: Array) -> Array:
        return self.arrays.sum(state * self.column(self._overlap), axis=-2)

    def step(self, state: Array, action: Array, noise: Array = None) -> tuple[Array, Array, Array]:
        arrays, rows = self.arrays, self.arrays.swapaxes(state, -1, -2)
        first, second = (
            self.look_up(weights, action)
            * arrays.take_along_axis(rows, arrays.take(sources, action, axis=0), axis=-1)
            for sources, weights in zip(self._sources, self._weights, strict=True)
        )
        state = arrays.swapaxes(first + second, -1, -2)
        fidelity = self.fidelity(state)
        is_reached = fidelity > self.threshold
        return state, fidelity * self.as_float(is_reached) - GATE_COST, is_reached

    def fidelities(self, actions: Any) -> list[float]:
        """At the start and after each of `actions`. Only for NumPy."""
        states = [self.column(self._start)]
        for action in actions:
            states.append(self.step(states[-1], np.array([action]))[0])
        return [self.fidelity(state).item() for state in states]
