"""What is read from the last state of a qubit circuit, whichever way that state is found."""

from abc import ABC, abstractmethod

import numpy as np
from keras import ops

from .. import engine
from ..engine import Tensor, Tree
from ..products import product
from .circuit import Circuit
from .rounds import readout_signs
from .rows import check_inputs


class QubitSimulator(ABC):
    """Runs S sets of weights on B inputs each. A subclass's `prepare` makes `prepared`."""

    def __init__(self, circuit: Circuit, dtype: str) -> None:
        engine.allow_dtype(dtype)
        self._dtype, self._num_inputs = dtype, circuit.num_inputs
        self._eigenvalues = np.tile(readout_signs(circuit), 2).astype(dtype)

    def run(self, prepared: Tree, inputs: Tensor) -> tuple[Tensor, Tensor]:
        """Readouts [S, num_readouts, B] and the kept norm [S, B], always 1, for inputs
        [S, num_inputs, B].
        """
        seeds, _, batch = inputs.shape
        readouts = product(self._eigenvalues[None], self._squares(prepared, inputs))
        return readouts, ops.ones((seeds, batch), self._dtype)

    def probabilities(self, prepared: Tree, inputs: Tensor) -> Tensor:
        """|ψ|² [S, 2ⁿ, B], with wire 0 as the highest bit. Without inputs, pass [S, 0, 1]."""
        of_real, of_imaginary = ops.split(self._squares(prepared, inputs), 2, axis=1)
        return of_real + of_imaginary

    @abstractmethod
    def _last_state(self, prepared: Tree, inputs: Tensor) -> Tensor:
        """[S · 2 · 2ⁿ, B]."""

    def _squares(self, prepared: Tree, inputs: Tensor) -> Tensor:
        check_inputs(inputs, self._num_inputs)
        seeds, _, batch = inputs.shape
        state = ops.reshape(self._last_state(prepared, inputs), (seeds, -1, batch))
        return state * state
