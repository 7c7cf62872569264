"""What a circuit's file says about its readouts. Every line is ASCII, with a run's text quoted."""

import numpy as np

from ..agents import born
from ..agents.cells import GAIN
from ..agents.core import Core
from ..store.files import Arrays
from .pieces import LSTM_PIECES, Piece, used_readouts
from .source import Source

_RULES = {
    "probabilities": "The softmax of the outputs is the policy; the best action has the largest.",
    "values": "The action with the largest output is taken.",
    "scores": "The action with the largest output is taken.",
    "actions": "An output is cut to [-1, 1], and that range is stretched over the action's bounds.",
}
_LSTM = [
    "The circuits forget, input, candidate and output take z = (latent values, h). Their",
    "readouts, each times its gain, are f, i, g and o. With h = c = 0 at an episode's start:",
    "  c = sigmoid(f)*c + sigmoid(i)*tanh(g)",
    "The circuit hidden takes z = sigmoid(o)*tanh(c), and its first readouts are the next h.",
]


def number(value: float | np.floating) -> str:
    """With a decimal point and no exponent, which every reader takes."""
    return np.format_float_positional(value, trim="0")


def total(terms: list[str]) -> str:
    return " + ".join(terms).replace("+ -", "- ")


def whose(source: Source, actor: int) -> list[str]:
    agents = source.task.agents
    return source.heading + ([f"This is a circuit of agent {agents[actor]!a}."] if agents else [])


def readout_comments(source: Source, actor: int, piece: Piece) -> list[str]:
    blueprint, circuit, weights = source.blueprint, piece.circuit, source.actors[actor]
    if not (core := blueprint.policy_core):
        return [
            "Quantum-Train: this circuit sees no observation. A network maps the probabilities of",
            f"its first {blueprint.policy.num_parameters:,} basis states, with q[0] as the highest "
            "bit, to a policy's weights.",
            "The exported script holds that policy.",
        ]
    lines = ["Readouts:"]
    for index, wires in enumerate(used_readouts(blueprint, circuit)):
        read = " ".join(f"Z(q[{wire}])" for wire in wires)
        read = f"{circuit.readout} of mode {wires[0]}" if circuit.is_photonic else read
        lines.append(f"  r{index} = <{read}>")
    if not circuit.is_photonic:
        lines.append("From shots, Z(q[k]) is 1 - 2*c[k]; multiply within a shot, then average.")
    if piece.name in LSTM_PIECES:
        lines += [f"This is the memory cell's circuit {piece.name}.", *_LSTM]
        if piece.name != "hidden":
            gain = weights[GAIN][LSTM_PIECES.index(piece.name)] if GAIN in weights else 1.0
            return [*lines, f"This circuit's gain is {number(gain)}."]
    elif piece.name or piece.share != 1:
        lines.append("The search has not ended. Below, each r is a sum over all the layouts'")
        lines.append(f"files, in which this file's counts {number(piece.share)} times.")
    names = [ascii(name) for name in source.task.own_action_names]
    if source.task.is_continuous:
        bounds = source.task.action_bounds[actor * len(names) :]
        pairs = zip(names, bounds, strict=False)
        names = [f"{name}, from {low:g} to {high:g}" for name, (low, high) in pairs]
    outputs = enumerate(zip(names, _outputs(core, weights), strict=True))
    lines += ["Outputs:", *(f"  y{at} = {formula}  for {name}" for at, (name, formula) in outputs)]
    is_born = core.head in born.RULES
    return [
        *lines,
        "These are the actions' probabilities." if is_born else _RULES[blueprint.output_kind],
    ]


def _outputs(core: Core, weights: Arrays) -> list[str]:
    read = [f"r{index}" for index in range(core.readouts)]
    if core.head in born.RULES:
        rows = [
            ["-" * (sign < 0) + r for sign, r in zip(row, read, strict=True)]
            for row in born.signs(core.outputs).tolist()
        ]
        return [f"({total(['1', *row])})/{core.outputs}" for row in rows]
    form = {"identity": "{}", "unit": "(1 + {})/2", "tanh": "tanh({})"}[core.settings.readout_map]
    read = [*map(form.format, read)]
    if core.has_scale:
        read = [f"{number(weights['output_scale'][0])}*{r}" for r in read]
    if core.head == "linear":
        columns = zip(weights["head/0/kernel"].T, weights["head/0/bias"], strict=True)
        return [total([*map(_times, column, read), number(bias)]) for column, bias in columns]
    # One readout may serve every action.
    read *= core.outputs // len(read)
    if core.head == "weights":
        return [*map(_times, weights["head/weights"], read)]
    if core.head == "bias":
        return [total([r, number(b)]) for r, b in zip(read, weights["head/bias"], strict=True)]
    return read


def _times(factor: np.floating, term: str) -> str:
    return f"{number(factor)}*{term}"
