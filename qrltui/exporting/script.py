"""An agent as one Python file, which needs only NumPy and PennyLane or Piquasso."""

from typing import Any

import numpy as np

from ..agents.blueprint import Blueprint
from ..agents.cells import GAIN, GATES
from ..envs.errors import InputError
from ..store.files import Arrays
from . import classical_code as classical
from .circuit_code import circuit_code, library_lines
from .code import array_lines, bracketed, function, helpers_for, indented, literal, weights_for
from .flatten_code import flatten_code
from .pieces import LSTM_PIECES, Piece, pieces_of, used_readouts
from .source import Source

_OUTPUTS = {
    "probabilities": "probability",
    "values": "value",
    "scores": "score",
    "actions": "mean",
}


def script(source: Source) -> str:
    blueprint, task = source.blueprint, source.task
    # Quantum-Train's circuit has done its work: the checkpoint holds the network that it made.
    pieces = pieces_of(blueprint, source.actors[0]) if blueprint.policy_core else []
    imports, simulator = library_lines(pieces[0].circuit, source.cutoff) if pieces else ([], [])
    if pieces and "Beamsplitter" in pieces[0].circuit.gate_counts and source.cutoff < 3:
        raise InputError("Piquasso cannot run a beamsplitter at cutoff 2. Train with a higher one.")
    functions = [
        *_interface(source),
        _latents_code(blueprint) if pieces and not blueprint.is_photonic else "",
        _decide_code(blueprint, pieces),
        flatten_code(source),
        classical.normalize_code(blueprint),
        classical.encode_code(blueprint) if blueprint.has_encoder else "",
        *_quantum_code(blueprint, pieces),
    ]
    code = "\n\n\n".join(filter(None, functions))
    constants = bracketed("ACTIONS = [", [*map(literal, task.own_action_names)], "]")
    constants += ["MEMORY = {}"] * bool(blueprint.cell)
    top = [
        _docstring(source, imports),
        "\n".join(f"# {line}" for line in source.heading),
        "\n".join(["import numpy as np", *imports]),
        "\n".join([*constants, *simulator]),
    ]
    blocks = ["\n\n".join(top), code, *helpers_for(code), _weights_code(source, code)]
    return "\n\n\n".join(blocks) + "\n"


def _docstring(source: Source, imports: list[str]) -> str:
    packages = " ".join(["numpy", *(line.split()[1] for line in imports)])
    lines = ["A trained agent. `act(observation)` takes what the environment gives."]
    if source.task.agents:
        lines.append("Observations and actions are dicts by agent, as in PettingZoo.")
    if source.blueprint.cell:
        lines.append("It remembers its episode, so call `reset()` before each new one.")
    return '"""' + "\n".join([lines[0], "", *lines[1:], f"It needs: pip install {packages}", '"""'])


def _interface(source: Source) -> list[str]:
    """act, outputs, and for an agent with memory reset."""
    blueprint, task, has_memory = source.blueprint, source.task, bool(source.blueprint.cell)
    about = f"The {_OUTPUTS[blueprint.output_kind]} of each of ACTIONS."
    about += " The memory stays as it is." * has_memory
    if task.agents:
        functions = _team_interface(source, about)
    else:
        call = "decide(flatten(observation), WEIGHTS{})"
        acting = [f"y = {call.format(', MEMORY' * has_memory)}"]
        acting.append(f"return {_action(source, 'y', 'WEIGHTS')}")
        looking = [f"return {call.format(', dict(MEMORY)' * has_memory)}"]
        functions = [
            function("act(observation)", "The agent's best action.", acting),
            function("outputs(observation)", about, looking),
        ]
    return functions + [function("reset()", "Forget the episode.", ["MEMORY.clear()"])] * has_memory


def _team_interface(source: Source, about: str) -> list[str]:
    has_memory, size = bool(source.blueprint.cell), source.blueprint.coders[0].part.size
    action = _action(source, "y[agent]", "WEIGHTS[agent]")
    acting = [
        f"y = decide_all(observations{', MEMORY' * has_memory})",
        f"return {{agent: {action} for agent in observations}}",
    ]
    copy = ", {agent: dict(own) for agent, own in MEMORY.items()}" * has_memory
    each = [
        "y = {}",
        "for agent, w in WEIGHTS.items():",
        "    is_there = agent in observations",
        f"    x = flatten(observations[agent], agent) if is_there else np.zeros({size})",
        f"    y[agent] = decide(x, w{', memory.setdefault(agent, {})' * has_memory})",
        "return y",
    ]
    signature = f"decide_all(observations{', memory' * has_memory})"
    return [
        function("act(observations)", "The best action of each agent that observes.", acting),
        function("outputs(observations)", about, [f"return decide_all(observations{copy})"]),
        function(signature, "An agent that is not there sees zeros.", each),
    ]


def _action(source: Source, y: str, w: str) -> str:
    """The expression for the action that the outputs `y` stand for."""
    own = _action_spaces(source)
    if source.task.is_continuous:
        return f'{y}.reshape({own[0].shape}).astype("{own[0].dtype.name}")'
    first = f' + {w}["first_action"]' * any(space.start for space in own)
    return f"int(np.argmax({y}){first})"


def _action_spaces(source: Source) -> list[Any]:
    env = source.env
    return (
        [*map(env.parallel.action_space, env.agents)] if source.task.agents else [env.action_space]
    )


def _latent_lines(blueprint: Blueprint) -> list[str]:
    lines = ["x = normalize(x, w)"] * bool(classical.normalize_code(blueprint))
    return [*lines, "z = encode(x, w)" if blueprint.has_encoder else "z = x"]


def _latents_code(blueprint: Blueprint) -> str:
    given, w = "observation", "WEIGHTS"
    if blueprint.task.agents:
        given, w = "observation, agent", "WEIGHTS[agent]"
    lines = [f"x, w = flatten({given}), {w}", *_latent_lines(blueprint), "return z"]
    return function(f"latents({given})", "z0, z1, ... for the exported OpenQASM 3.", lines)


def _decide_code(blueprint: Blueprint, pieces: list[Piece]) -> str:
    lines = _latent_lines(blueprint)
    core, memory = blueprint.policy_core, blueprint.settings.memory
    if memory.is_lstm:
        lines += _lstm_lines(blueprint)
    elif blueprint.cell:
        lines += _fast_weights_lines(blueprint)
    elif core:
        lines += _mixture_lines(pieces)
    if core:
        lines.append("y = head(r, w)")
    else:
        lines += classical.network_lines(blueprint.policy, "r" if blueprint.cell else "z", "y")
    scale = blueprint.settings.learner.reward_scale
    endings = {
        "probabilities": "softmax(y)",
        "actions": 'w["low"] + (w["high"] - w["low"]) * (np.clip(y, -1, 1) + 1) / 2',
    }
    lines.append(
        f"return {endings.get(blueprint.output_kind, 'y' + f' / {scale!r}' * (scale != 1))}"
    )
    signature = f"decide(x, w{', memory' * bool(blueprint.cell)})"
    return function(signature, "The outputs for a flat observation x, under the weights w.", lines)


def _mixture_lines(pieces: list[Piece]) -> list[str]:
    if len(pieces) == 1 and pieces[0].share == 1:
        return ['r = np.array(circuit(circuit_inputs(z, w), w["angles"]))']
    terms = [
        f"{piece.share!r} * np.array({piece.name or 'circuit'}(x, w[{literal(_key(piece))}]))"
        for piece in pieces
    ]
    return [
        "x = circuit_inputs(z, w)",
        "# The search has not ended, so the readouts are a blend of its circuits'.",
        *bracketed("r = sum([", terms, "])"),
    ]


def _lstm_lines(blueprint: Blueprint) -> list[str]:
    cell, core = blueprint.cell, blueprint.policy_core
    assert cell
    sizes = cell.outputs, cell.carried - cell.outputs
    lines = [f'h, c = memory.get("h", np.zeros({sizes[0]})), memory.get("c", np.zeros({sizes[1]}))']
    hidden = "sigmoid(o) * np.tanh(c)"
    if core:
        lines.append("x = circuit_inputs(np.concatenate([z, h]), w)")
        for index, (letter, name) in enumerate(zip("figo", LSTM_PIECES[:GATES], strict=True)):
            gain = f"w[{literal(GAIN)}][{index}] * " * cell.has_gain
            lines.append(f'{letter} = {gain}np.array(circuit(x, w["angles/{name}"]))')
        hidden = f'np.array(circuit(circuit_inputs({hidden}, w), w["angles/hidden"]))[:{sizes[0]}]'
    else:
        both = 'dense(z, w, "memory/input/0") + dense(h, w, "memory/recurrent/0")'
        lines.append(f"f, i, g, o = np.split({both}, {GATES})")
    return [
        *lines,
        "c = sigmoid(f) * c + sigmoid(i) * np.tanh(g)",
        f"h = {hidden}",
        "memory.update(h=h, c=c)",
        f"r = h[:{core.readouts}]" if core and core.readouts < sizes[0] else "r = h",
    ]


def _fast_weights_lines(blueprint: Blueprint) -> list[str]:
    fast = f"np.tanh(fast.reshape({blueprint.latent}, {blueprint.latent}) @ z)"
    return [
        *classical.view_lines(blueprint),
        'slow = dense(view, w, "memory/slow/0")',
        'change = np.outer(dense(slow, w, "memory/rows/0"), dense(slow, w, "memory/columns/0"))',
        'fast = memory["fast"] = memory.get("fast", 0) + change.ravel()',
        f"r = {'np.array(circuit(circuit_inputs(z, w), fast))' if blueprint.policy_core else fast}",
    ]


def _quantum_code(blueprint: Blueprint, pieces: list[Piece]) -> list[str]:
    if not (core := blueprint.policy_core):
        return []
    named = {(blueprint.structure and one.name) or "circuit": one.circuit for one in pieces}
    circuits = [
        circuit_code(name, one, used_readouts(blueprint, one)) for name, one in named.items()
    ]
    return [classical.inputs_code(core, blueprint.task), *circuits, classical.head_code(core)]


def _key(piece: Piece) -> str:
    return f"angles/{piece.name}" if piece.name else "angles"


def _weights_code(source: Source, code: str) -> str:
    blueprint, task = source.blueprint, source.task
    tables = []
    for actor, (weights, space) in enumerate(
        zip(source.actors, _action_spaces(source), strict=True)
    ):
        every: Arrays = weights | {
            _key(piece): piece.angles
            for piece in pieces_of(blueprint, weights)
            if piece.angles is not None
        }
        if task.is_continuous:
            bounds = np.reshape(task.action_bounds, (task.actors, -1, 2))[actor]
            every |= {"low": bounds[:, 0], "high": bounds[:, 1]}
        else:
            every["first_action"] = np.array(space.start)
        needed = weights_for(code, every)
        tables.append(_dict_lines({key: array_lines(one) for key, one in needed.items()}))
    if task.agents:
        tables = [_dict_lines(dict(zip(source.env.agents, tables, strict=True)))]
    return "WEIGHTS = " + "\n".join(tables[0])


def _dict_lines(values: dict[Any, list[str]]) -> list[str]:
    entries = [f"{literal(key)}: " + "\n".join(lines) + "," for key, lines in values.items()]
    return ["{", *indented(line for entry in entries for line in entry.split("\n")), "}"]
