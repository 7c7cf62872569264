"""How many draws a circuit gets, and how many of them fit in one pass."""

import numpy as np

from ..agents.circuits.circuit import Circuit
from ..agents.circuits.cost import gradient_bytes, state_size
from ..agents.memory import ENGINE_BYTES
from ..envs.errors import InputError
from ..plan import Plan
from ..text import format_bytes

_MOST_DRAWS, _LEAST_DRAWS, _MOST_ROWS = 256, 32, 32
# Draws × amplitudes × gates of one sample. The default draws of a large circuit keep to this.
_WORK = 2**25
# Each draw has matrices of its own, which training shares among a whole batch.
_NUMBERS_PER_GATE = 4000
# What the host keeps for each draw, in bytes for each amplitude and for each angle.
_PER_AMPLITUDE, _PER_ANGLE = 40, 300


def default_draws(circuit: Circuit, cutoff: int) -> int:
    affordable = _WORK // (state_size(circuit, cutoff) * len(circuit.gates))
    return int(np.clip(affordable - affordable % _MOST_ROWS, _LEAST_DRAWS, _MOST_DRAWS))


def rows_per_pass(plan: Plan, circuit: Circuit, cutoff: int, draws: int) -> int:
    """Raises InputError if not even one fits within the plan's memory."""
    itemsize = np.dtype(plan.config.run.precision).itemsize
    kept = _PER_AMPLITUDE * state_size(circuit, cutoff) + _PER_ANGLE * circuit.num_weights
    rows = _MOST_ROWS
    while rows:
        needed = ENGINE_BYTES + draws * kept + gradient_bytes(circuit, cutoff, 1, rows, itemsize)
        needed += rows * len(circuit.gates) * _NUMBERS_PER_GATE * itemsize
        if needed <= plan.memory_limit:
            return rows
        rows //= 2
    limit = format_bytes(plan.memory_limit)
    reason = f"{draws:,} draws need about {format_bytes(needed)}, and the limit is {limit}."
    raise InputError(reason, "run.memory_gb")
