"""Where a circuit's gates stand, the same in the terminal and in a figure."""

from collections.abc import Iterable

from ..agents.circuits.circuit import Gate, Input, Weight


def role_of(gate: Gate) -> str:
    kinds = set(map(type, gate.angles))
    return "encoding" if Input in kinds else "trained" if Weight in kinds else "fixed"


def columns_of(gates: Iterable[Gate], wires: int) -> list[list[Gate]]:
    """Each gate goes in the first column of its kind that comes after its wires' last."""
    columns: list[list[Gate]] = []
    kinds: list[tuple[str, str]] = []
    free = [0] * wires
    for gate in gates:
        span, role = slice(min(gate.wires), max(gate.wires) + 1), role_of(gate)
        kind = ("" if role == "encoding" else gate.name, role)
        later = range(max(free[span]), len(columns))
        at = next((at for at in later if kinds[at] == kind), len(columns))
        if at == len(columns):
            columns.append([])
            kinds.append(kind)
        columns[at].append(gate)
        free[span] = [at + 1] * len(free[span])
    return columns
