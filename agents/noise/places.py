"""Where in a circuit the channels act."""

from itertools import pairwise

from ..circuits.circuit import Circuit, Gate


def noisy_layers(circuit: Circuit) -> tuple[list[tuple[Gate, ...]], tuple[Gate, ...]]:
    """The stretches of gates that are each followed by noise on every wire, and the gates left.

    On qubits a stretch ends with an unbroken run of two-qubit gates, and on qumodes with one of
    Kerr gates. A circuit that has none of these is a single stretch.
    """
    gates = circuit.gates
    closes = [
        gate.name == "Kerr" or (not circuit.is_photonic and _is_entangler(gate)) for gate in gates
    ]
    turns = enumerate(pairwise([*closes, False]), 1)
    ends = [end for end, (this, following) in turns if this and not following] or [len(gates)]
    return [gates[start:end] for start, end in pairwise([0, *ends])], gates[ends[-1] :]


def _is_entangler(gate: Gate) -> bool:
    return len(gate.wires) == 2 and gate.name != "AmplitudeEmbedding"
