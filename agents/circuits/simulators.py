"""Choosing the quickest simulator of a qubit circuit."""

from .circuit import Circuit
from .ring import RingSimulator
from .statevector import StateVectorSimulator
from .templates import is_generator


def qubit_simulator(circuit: Circuit, dtype: str) -> StateVectorSimulator | RingSimulator:
    return (RingSimulator if is_generator(circuit) else StateVectorSimulator)(circuit, dtype)
