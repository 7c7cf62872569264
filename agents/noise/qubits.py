"""Measuring qubits: readout error, and shots that all readouts share."""

import numpy as np
from keras import ops

from ..circuits.circuit import Circuit
from ..circuits.rounds import readout_signs
from ..circuits.statevector import StateVectorSimulator
from ..engine import Tensor, Tree, gather, stored
from ..products import product
from ..randomness import keyed_uniform
from .counts import multinomial
from .pauli import PauliSimulator
from .settings import Levels, NoiseSettings
from .simulator import Expected, NoisySimulator


class NoisyQubits(NoisySimulator):
    """Gives the first `count` readouts. Basis states that agree on all of them are one outcome,
    and the law is the chance of each outcome.
    """

    def __init__(
        self, circuit: Circuit, count: int, noise: NoiseSettings, levels: Levels, dtype: str
    ) -> None:
        inner = (
            PauliSimulator(circuit, levels, dtype)
            if noise.is_mixed
            else StateVectorSimulator(circuit, dtype)
        )
        super().__init__(inner, levels, dtype)
        self._wires, self._has_flips = circuit.wires, noise.readout > 0
        values, read = readout_signs(circuit, count).astype(dtype), circuit.readout_wires[:count]
        self._of_states, self._lengths = values[None], np.array([[len(w)] for w in read], dtype)
        of_outcomes, outcome = np.unique(values, axis=1, return_inverse=True)
        self._of_outcomes = of_outcomes[None]
        # Parities are linear, so there are 2ᵐ outcomes, each of as many states.
        by_outcome = np.argsort(outcome.ravel(), kind="stable").astype(np.int32)
        self._states = by_outcome.reshape(of_outcomes.shape[1], -1).T

    def expect(self, prepared: Tree, inputs: Tensor) -> Expected:
        chances = self._inner.probabilities(prepared, inputs)
        means, chances = product(self._of_states, chances), ops.stop_gradient(chances)
        if self._has_flips:
            flip = ops.convert_to_tensor(self._levels.readout)
            means, chances = means * (1 - 2 * flip) ** self._lengths, self._misread(chances, flip)
        law = ops.sum(gather(chances, self._states, axis=1), axis=1)
        return Expected(means, ops.ones_like(means[:, 0]), ops.maximum(law, 0.0))

    def _misread(self, chances: Tensor, flip: Tensor) -> Tensor:
        for wire in range(self._wires):
            halves = ops.reshape(chances, (chances.shape[0] * 2**wire, 2, -1))
            mixed = (1 - flip) * halves + flip * ops.flip(halves, 1)
            chances = stored(ops.reshape(mixed, chances.shape))
        return chances

    def _draw(self, shots: Tensor, means: Tensor, law: Tensor, keys: Tensor) -> Tensor:
        counts = multinomial(shots, law, keyed_uniform(keys, law.shape[1] - 1))
        return product(self._of_outcomes, counts) / shots
