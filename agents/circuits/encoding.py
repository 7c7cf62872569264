"""The gates that write inputs into qubits."""

from collections.abc import Sequence

from qrltui.envs.errors import InputError

from .circuit import Gate, Input

# Each encoding's gates on one wire, and which of the wire's inputs each takes.
_GATES: dict[str, tuple[tuple[str, int | None], ...]] = {
    "RX": (("RX", 0),),
    "RY": (("RY", 0),),
    "RZ": (("RZ", 0),),
    "hadamard": (("Hadamard", None), ("RY", 0)),
    "basis": (("RX", 0), ("RZ", 0)),
    "atan": (("Hadamard", None), ("RY", 0), ("RZ", 1)),
}
ENCODINGS = (*_GATES, "amplitude")


def upload(encoding: Sequence[str], block: int) -> list[Gate]:
    """The gates that encode each wire in the named way, from the given block of inputs.

    A block has one input for each wire. If any wire is "atan", a second set follows the first.
    """
    wires = len(encoding)
    base = block * wires * (2 if "atan" in encoding else 1)
    gates = []
    for wire, name in enumerate(encoding):
        if name not in _GATES:
            reason = f"there is no encoding '{name}'. Choose from {', '.join(ENCODINGS)}."
            raise InputError(reason, "circuit.encoding")
        for gate, which in _GATES[name]:
            angles = () if which is None else (Input(base + which * wires + wire),)
            gates.append(Gate(gate, (wire,), angles))
    return gates


def embedding(encoding: Sequence[str], amplitudes: int) -> Gate:
    """The gate that makes the first `amplitudes` inputs the state of all the wires."""
    wires = len(encoding)
    if set(encoding) != {"amplitude"}:
        reason = "amplitude encoding takes all the qubits. Use it for every part, or for none."
        raise InputError(reason, "circuit.encoding")
    if not 0 < amplitudes <= 2**wires:
        reason = f"these qubits hold 1 to {2**wires} amplitudes, not {amplitudes}."
        raise InputError(reason, "circuit.encoding")
    return Gate("AmplitudeEmbedding", tuple(range(wires)), tuple(map(Input, range(amplitudes))))
