"""The source of a circuit, as a function of its inputs and angles on PennyLane or Piquasso."""

from ..agents.circuits.circuit import Angle, Circuit, Gate, Input, Weight
from .code import bracketed, function, indented

Readouts = tuple[tuple[int, ...], ...]


def library_lines(circuit: Circuit, cutoff: int) -> tuple[list[str], list[str]]:
    """The imports after NumPy's, and the lines that make the simulator."""
    if not circuit.is_photonic:
        device = f'DEVICE = qml.device("default.qubit", wires={circuit.wires})'
        return ["import pennylane as qml"], [device]
    return ["import piquasso as pq"], [
        "# All modes together hold fewer photons than the cutoff.",
        f"SIMULATOR = pq.PureFockSimulator(d={circuit.wires}, config=pq.Config(cutoff={cutoff}))",
    ]


def circuit_code(name: str, circuit: Circuit, readouts: Readouts) -> str:
    signature = f"{name}(x, angles)"
    if circuit.is_photonic:
        docstring = f"Each mode's mean {circuit.readout}, with hbar = 2."
        return function(signature, docstring, _piquasso_lines(circuit, len(readouts)))
    means = [f"qml.expval({' @ '.join(f'qml.Z({wire})' for wire in own)})" for own in readouts]
    lines = [*map(_pennylane_line, circuit.gates), *bracketed("return [", means, "]")]
    return "@qml.qnode(DEVICE)\n" + function(signature, "The readouts.", lines)


def _pennylane_line(gate: Gate) -> str:
    wires = list(gate.wires) if len(gate.wires) > 1 else gate.wires[0]
    angles = [*map(_angle, gate.angles)]
    if gate.name == "AmplitudeEmbedding":
        return f"qml.AmplitudeEmbedding(x, wires={list(gate.wires)}, pad_with=0.0)"
    if gate.name == "CU3":
        control, target = gate.wires
        return f"qml.ctrl(qml.U3, {control})({', '.join(angles)}, wires={target})"
    return f"qml.{gate.name}({', '.join([*angles, f'wires={wires}'])})"


def _piquasso_lines(circuit: Circuit, count: int) -> list[str]:
    gates = [
        f"pq.Q({', '.join(map(str, gate.wires))}) | "
        f"pq.{gate.name}({', '.join(map(_angle, gate.angles))})"
        for gate in circuit.gates
    ]
    if circuit.readout == "p":
        gates.append(f"for mode in range({count}):  # A quarter turn takes p to x.")
        gates.append("    pq.Q(mode) | pq.Phaseshifter(-np.pi / 2)")
    return [
        "with pq.Program() as program:",
        *indented(["pq.Q() | pq.Vacuum()", *gates]),
        "state = SIMULATOR.execute(program).state",
        f"return [state.mean_position(mode) for mode in range({count})]",
    ]


def _angle(angle: Angle) -> str:
    if isinstance(angle, Weight):
        return f"{angle.factor!r} * " * (angle.factor != 1) + f"angles[{angle.index}]"
    return f"x[{angle.index}]" if isinstance(angle, Input) else repr(angle)
