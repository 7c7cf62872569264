"""What a circuit costs to simulate, found without loading a numerical framework."""

import math

from .circuit import Circuit


def state_size(circuit: Circuit, cutoff: int) -> int:
    """The number of complex amplitudes. `cutoff` bounds the photons of all modes together."""
    if circuit.is_photonic:
        return math.comb(circuit.wires + cutoff - 1, circuit.wires)
    return int(2**circuit.wires)


def gradient_bytes(circuit: Circuit, cutoff: int, batch: int, seeds: int, itemsize: int) -> int:
    """An estimate of the peak memory of one value and gradient, beyond the engine's own."""
    amplitudes = state_size(circuit, cutoff)
    state = 2 * amplitudes * batch * seeds * itemsize
    if not circuit.is_photonic:
        return 12 * state
    return (len(circuit.gates) + 12) * state
