"""What every simulator of one circuit does, and the quickest one for qubits."""

from typing import Protocol

from ..engine import Tensor, Tree
from .circuit import Circuit
from .ring import RingSimulator
from .statevector import StateVectorSimulator
from .templates import is_generator


class Simulator(Protocol):
    """Runs S sets of weights on B inputs each."""

    def prepare(self, weights: Tensor) -> Tree:
        """The work on weights (S, weights) that no input bears on."""

    def run(self, prepared: Tree, inputs: Tensor) -> tuple[Tensor, Tensor]:
        """Readouts (S, readouts, B) and the kept norm (S, B), for inputs (S, inputs, B)."""


def qubit_simulator(circuit: Circuit, dtype: str) -> StateVectorSimulator | RingSimulator:
    return (RingSimulator if is_generator(circuit) else StateVectorSimulator)(circuit, dtype)
