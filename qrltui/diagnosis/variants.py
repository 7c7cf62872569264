"""An agent's kind of circuit at other sizes, and the simplified two-design."""

from itertools import count, cycle, groupby, islice
from typing import cast

from ..agents.blueprint import Blueprint
from ..agents.circuits.blocks import brick
from ..agents.circuits.circuit import Circuit, Gate, Weight
from ..agents.core import Core
from ..agents.refusals import check_circuit
from ..agents.settings import AutoencoderSettings, CircuitSettings, Encoding, PartSettings
from ..envs.errors import InputError
from ..envs.observations import Part
from .subject import core_of


def resized(blueprint: Blueprint, wires: int, layers: int) -> Blueprint:
    """An agent with the same ansatz, encodings, readouts and head, whose observation is its latent
    values. An InputError says why there is none.
    """
    own, chosen = core_of(blueprint).circuit, blueprint.settings.circuit
    encodings, readouts = blueprint.encodings, chosen.readouts
    if wires != own.wires:
        latent = 2**wires if own.num_amplitudes else wires
        encodings = [encodings[index * len(encodings) // latent] for index in range(latent)]
        readouts = readouts and _stretched(readouts, own, wires)
    limits = cycle([limit for part in blueprint.task.parts for limit in part.limits] or [None])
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
    changes = {
        "autoencoder": AutoencoderSettings(type="none", latent=len(encodings), parts=coding),
        "circuit": chosen.model_copy(update={"layers": layers, "readouts": readouts}),
    }
    task = blueprint.task.model_copy(update={"parts": tuple(parts)})
    variant = Blueprint(blueprint.settings.model_copy(update=changes), task)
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
