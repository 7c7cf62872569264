"""What a circuit costs to measure: how many draws it gets, and how many fit in one pass."""

import numpy as np

from ..agents.circuits.circuit import Circuit
from ..agents.circuits.cost import gradient_bytes, state_size
from ..agents.footprint import ENGINE_BYTES
from ..envs.errors import InputError
from ..plan import Plan
from ..text import format_bytes

_MOST_DRAWS, _LEAST_DRAWS, _MOST_ROWS = 256, 16, 32
# Of `_work`: the default draws of one sample together; and one draw of a circuit that is quick
# enough for a default scan, or for being measured unasked at all.
_SAMPLE_WORK, _QUICK_WORK, _BEARABLE_WORK = 2**25, 2**22, 2**27
# What the host keeps for each draw, in bytes for each amplitude and for each angle.
_PER_AMPLITUDE, _PER_ANGLE = 40, 300


def default_draws(circuit: Circuit, cutoff: int) -> int:
    affordable = _SAMPLE_WORK // _work(circuit, cutoff)
    return int(np.clip(affordable - affordable % _MOST_ROWS, _LEAST_DRAWS, _MOST_DRAWS))


def is_quick(circuit: Circuit, cutoff: int) -> bool:
    return _work(circuit, cutoff) <= _QUICK_WORK


def check_bearable(circuit: Circuit, cutoff: int) -> None:
    if _work(circuit, cutoff) > _BEARABLE_WORK:
        smaller = "a lower circuit.cutoff" if circuit.is_photonic else "fewer qubits"
        size = f"{len(circuit.gates):,} gates on {state_size(circuit, cutoff):,} amplitudes"
        reason = f"{size} take many minutes or hours. Give a number to go ahead, or use {smaller}."
        raise InputError(reason, "draws")


def rows_per_pass(plan: Plan, circuit: Circuit, cutoff: int, draws: int) -> int:
    """Raises InputError if not even one fits within the plan's memory."""
    itemsize = np.dtype(plan.config.run.precision).itemsize
    kept = _PER_AMPLITUDE * state_size(circuit, cutoff) + _PER_ANGLE * circuit.num_weights
    rows = min(draws, _MOST_ROWS)
    while rows:
        needed = ENGINE_BYTES + draws * kept + gradient_bytes(circuit, cutoff, 1, rows, itemsize)
        if needed <= plan.memory_limit:
            return rows
        rows //= 2
    limit = format_bytes(plan.memory_limit)
    reason = f"{draws:,} draws need about {format_bytes(needed)}, and the limit is {limit}."
    raise InputError(reason, "run.memory_gb")


def _work(circuit: Circuit, cutoff: int) -> int:
    """Amplitudes × gates. A photonic draw spends far more on making its own gates' matrices."""
    factor = 4 * cutoff if circuit.is_photonic else 1
    return factor * state_size(circuit, cutoff) * len(circuit.gates)
