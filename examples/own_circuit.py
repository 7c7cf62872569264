"""A circuit of your own. In this folder: qrltui train --set circuit.custom=own_circuit:ladder"""

from qrltui.agents.circuits.circuit import Gate, Input, Weight


def ladder(wires: int, layers: int) -> list[Gate]:
    gates = []
    for layer in range(layers):
        for wire in range(wires):
            gates.append(Gate("RX", (wire,), (Input(wire),)))
            gates.append(Gate("RY", (wire,), (Weight(layer * wires + wire),)))
        gates += [Gate("CZ", (wire, wire + 1)) for wire in range(wires - 1)]
    return gates
