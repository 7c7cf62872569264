"""An agent's kind of circuit at other sizes, and the simplified two-design."""

from itertools import count, cycle, groupby, islice
from typing import Any, cast

from ..agents.blueprint import Blueprint
from ..agents.born import RULES
from ..agents.circuits.blocks import brick
from ..agents.circuits.circuit import Circuit, Gate, Weight
from ..agents.circuits.templates import generator_circuit
from ..agents.core import Core
from ..agents.refusals import check_circuit
from ..agents.search.settings import SearchSettings
from ..agents.settings import (
    AutoencoderSettings,
    CircuitSettings,
    Encoding,
    MemorySettings,
    PartSettings,
)
from ..envs.errors import InputError
from ..envs.observations import Part

_MOST_EMBEDDED = 16


def core_of(plain: Blueprint) -> Core:
    core = plain.policy_core or plain.critic_core
    assert core
    return core


def bare_agent(
    agent: Blueprint, encodings: list[str], circuit: dict[str, Any] | None = None
) -> Blueprint:
    """One actor without memory or search, whose observation is its circuit's values.

    `circuit` has changes to the circuit's settings.
    """
    limits = cycle([limit for part in agent.task.parts for limit in part.limits] or [None])
    parts: list[Part] = []
    coding: dict[str, PartSettings] = {}
    for encoding, run in groupby(encodings):
        name, size, start = f"z{len(parts)}", len(list(run)), sum(part.size for part in parts)
        bounds = tuple(islice(limits, size))
        parts.append(
            Part(
                name=name, kind="numbers", shape=(size,), start=start, is_unit=False, limits=bounds
            )
        )
        coding[name] = PartSettings(type="none", latent=size, encoding=cast(Encoding, encoding))
    chosen = agent.settings.circuit.model_copy(update={"generates": False} | (circuit or {}))
    settings = {
        "autoencoder": AutoencoderSettings(type="none", latent=len(encodings), parts=coding),
        "circuit": chosen,
        "memory": MemorySettings(),
        "search": SearchSettings(),
    }
    task = {
        "parts": tuple(parts),
        "agents": (),
        "action_names": agent.task.action_names[: agent.outputs],
        "action_bounds": agent.task.action_bounds[: agent.outputs],
    }
    bare = Blueprint(agent.settings.model_copy(update=settings), agent.task.model_copy(update=task))
    if agent.circuit and not agent.circuit.num_inputs:
        # No setting gives a generator a head.
        bare.circuit = generator_circuit(len(encodings), chosen.layers)
    return bare


def resized(plain: Blueprint, wires: int, layers: int) -> Blueprint:
    """With the same ansatz, encodings, readouts and head. An InputError says why there is none."""
    own, encodings = core_of(plain).circuit, plain.encodings
    chosen, readouts = plain.settings.circuit, plain.settings.circuit.readouts
    if chosen.head in RULES and 2**wires < plain.outputs:
        raise InputError(f"there are too few basis states for {plain.outputs} actions.")
    if wires != own.wires:
        if own.num_amplitudes and wires > _MOST_EMBEDDED:
            raise InputError("there are too many amplitudes to encode.")
        latent = 2**wires if own.num_amplitudes else wires
        encodings = [encodings[index * len(encodings) // latent] for index in range(latent)]
        readouts = readouts and _stretched(readouts, own, wires)
    variant = bare_agent(plain, encodings, {"layers": layers, "readouts": readouts})
    check_circuit(variant)
    return variant


def _stretched(text: str, own: Circuit, wires: int) -> str:
    """Products that together span all qubits keep their shares of them. Others stay as they are.

    So Z0Z1 Z2Z3 on 4 qubits is Z0Z1Z2 Z3Z4Z5 on 6, and on 6 qubits Z0Z1 is still Z0Z1.
    """
    products = own.readout_wires
    if len(set().union(*products)) < own.wires or max(map(len, products)) == 1:
        return text
    words = []
    for word, product in zip(text.replace(",", " ").split(), products, strict=True):
        bases = dict(zip(product, filter(str.isalpha, word), strict=True))
        sources = [(wire, wire * own.wires // wires) for wire in range(wires)]
        words.append("".join(f"{bases[old]}{wire}" for wire, old in sources if old in bases))
    if not all(words):
        raise InputError("there are too few qubits for the readouts.")
    return " ".join(words)


def two_design(wires: int) -> Core:
    """RY on every qubit, which has the first n angles, and then 2n layers.

    A layer takes the pairs (0, 1), (2, 3), … and then (1, 2), (3, 4), …, each with a CZ and then
    an RY on both qubits.
    """
    weights = map(Weight, count())
    gates = [Gate("RY", (wire,), (next(weights),)) for wire in range(wires)]
    for pair in brick(wires, 0) * 2 * wires:
        gates += [Gate("CZ", pair), *(Gate("RY", (wire,), (next(weights),)) for wire in pair)]
    return Core.around(
        Circuit(wires, tuple(gates), "z"), CircuitSettings(), [], "", "direct", 1, False
    )
