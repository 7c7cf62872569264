"""What a circuit costs to simulate, found without loading a numerical framework."""

import math

from .circuit import Circuit
from .fock_steps import split_into_steps
from .stages import sort_into_stages, wire_groups
from .templates import is_generator
from .tiling import strip_width

# What tracing and compiling a small circuit adds to the process.
COMPILER_BYTES = 170 * 2**20
# The state, its adjoint and the temporaries of one step.
WORKING_STATES = 11
# A further diagonal has angles, cosines, sines and slopes, each half the size of a state.
STATES_PER_DIAGONAL = 2
# A round's matrices, their factors and their gradients. At small batches these outweigh the states.
MATRIX_COPIES = 9
# Bytes that compiling takes for each entry of a table as long as the state.
_QUBIT_TABLE, _FOCK_TABLE = 130, 900


def state_size(circuit: Circuit, cutoff: int) -> int:
    """The number of complex amplitudes. `cutoff` bounds the photons of all modes together."""
    if circuit.is_photonic:
        return math.comb(circuit.wires + cutoff - 1, circuit.wires)
    return int(2**circuit.wires)


def least_gradient_bytes(circuit: Circuit, cutoff: int, moved_wires: int) -> int:
    """Less than `gradient_bytes` of any circuit on these wires with gates on `moved_wires`."""
    table = moved_wires * _FOCK_TABLE if circuit.is_photonic else circuit.wires * _QUBIT_TABLE
    return 2 * state_size(circuit, cutoff) * table


def gradient_bytes(
    circuit: Circuit, cutoff: int, batch: int, seeds: int, itemsize: int, on_gpu: bool = False
) -> int:
    """An estimate of the peak memory that compiling and running one value and gradient adds.

    Compiling copies the constant tables many times; their factors are fitted to TensorFlow.
    """
    if circuit.is_photonic:
        width = strip_width(circuit.wires, cutoff, on_gpu)
        return COMPILER_BYTES + _fock_bytes(circuit, cutoff, width, batch, seeds, itemsize)
    return COMPILER_BYTES + _qubit_bytes(circuit, batch, seeds, itemsize)


def _qubit_bytes(circuit: Circuit, batch: int, seeds: int, itemsize: int) -> int:
    rows, input_index = 2 * state_size(circuit, 0), sort_into_stages(circuit).input_index
    if is_generator(circuit):
        # Its steps share one table, and each has a matrix on two qubits.
        of_rounds, entries = 1, circuit.gate_counts["CU3"] * _matrix_entries(2)
    else:
        # CZs add a table of signs to each round's permutation.
        of_rounds = len(input_index) * (2 if {"CZ", "CRX"} & set(circuit.gate_counts) else 1)
        entries = len(input_index) * sum(
            _matrix_entries(len(g)) for g in wire_groups(circuit.wires)
        )
    tables = rows * _QUBIT_TABLE * (of_rounds + max(circuit.wires, circuit.num_readouts))
    diagonals = len(set(map(tuple, input_index)))
    states = WORKING_STATES + STATES_PER_DIAGONAL * (diagonals - 1)
    return tables + (states * rows * batch + MATRIX_COPIES * entries) * seeds * itemsize


def _matrix_entries(qubits: int) -> int:
    """In real form."""
    return int(4 * 4**qubits)


def _fock_bytes(
    circuit: Circuit, cutoff: int, width: int, batch: int, seeds: int, itemsize: int
) -> int:
    steps = split_into_steps(circuit)
    # Partly filled strips add up to about a third of a tile for each block size.
    tiles = state_size(circuit, cutoff) // (cutoff * width) + (cutoff // 3 if width > 1 else 1)
    slots, entries = 2 * tiles * cutoff * width, tiles * cutoff**2

    kept_states = sum(step.kind != "Beamsplitter" for step in steps)
    per_sample = (kept_states + WORKING_STATES) * slots + circuit.num_inputs * entries
    matrices = 16 * len(steps) * entries
    orders = len({step.modes for step in steps})
    tables = _FOCK_TABLE * orders * slots + 380 * cutoff * entries
    return tables + seeds * itemsize * (batch * per_sample + matrices)
