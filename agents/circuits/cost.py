"""What a circuit costs to simulate, found without loading a numerical framework."""

import math

from .circuit import Circuit
from .fock_steps import split_into_steps
from .tiling import strip_width

# What tracing and compiling a small circuit adds to the process.
COMPILER_BYTES = 170 * 2**20
# The state, its adjoint and the temporaries of one step.
WORKING_STATES = 11


def state_size(circuit: Circuit, cutoff: int) -> int:
    """The number of complex amplitudes. `cutoff` bounds the photons of all modes together."""
    if circuit.is_photonic:
        return math.comb(circuit.wires + cutoff - 1, circuit.wires)
    return int(2**circuit.wires)


def gradient_bytes(circuit: Circuit, cutoff: int, batch: int, seeds: int, itemsize: int) -> int:
    """An estimate of the peak memory that compiling and running one value and gradient adds.

    Compiling copies the constant tables many times; their factors are fitted to TensorFlow.
    """
    if circuit.is_photonic:
        return COMPILER_BYTES + _fock_bytes(circuit, cutoff, batch, seeds, itemsize)
    rows = 2 * state_size(circuit, cutoff)
    rounds = math.ceil(circuit.gate_counts.get("CNOT", 1) / circuit.wires)
    tables = rows * 130 * (rounds + circuit.wires)
    return COMPILER_BYTES + tables + WORKING_STATES * rows * batch * seeds * itemsize


def _fock_bytes(circuit: Circuit, cutoff: int, batch: int, seeds: int, itemsize: int) -> int:
    steps, width = split_into_steps(circuit), strip_width(circuit.wires, cutoff)
    # Partly filled strips add up to about a third of a tile for each block size.
    tiles = state_size(circuit, cutoff) // (cutoff * width) + (cutoff // 3 if width > 1 else 1)
    slots, entries = 2 * tiles * cutoff * width, tiles * cutoff**2

    kept_states = sum(step.kind != "Beamsplitter" for step in steps)
    per_sample = (kept_states + WORKING_STATES) * slots + circuit.wires * entries
    matrices = 16 * len(steps) * entries
    orders = len({step.modes for step in steps})
    tables = 900 * orders * slots + 380 * cutoff * entries
    return tables + seeds * itemsize * (batch * per_sample + matrices)
