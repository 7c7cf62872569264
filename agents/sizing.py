"""Filling in the agent's settings that follow from the task and from each other."""

import math
from itertools import count, product
from pathlib import Path
from typing import Any, TypeVar

from qrltui.envs.errors import InputError, did_you_mean
from qrltui.envs.observations import WHOLE, Part
from qrltui.envs.settings import Section
from qrltui.envs.task import Task

from .blueprint import Blueprint
from .circuits.ansatz import ANSATZES
from .circuits.custom import load_gates
from .circuits.gate_text import write_gate
from .coders import actor_parts
from .combinations import check_parts
from .core import wires_for
from .layers import CNN_WINDOWS, Bits
from .refusals import check_circuit, check_learner
from .search.genome import genome_circuit, genome_text, parse_genome
from .settings import MOST_CUTOFF, AgentSettings, MemorySettings, PartSettings

AnySection = TypeVar("AnySection", bound=Section)
Settings = TypeVar("Settings", bound=AgentSettings)

MOST_WIRES = 40
MOST_AMPLITUDES = 2**20
PICTURE_LATENT = 6
_DEFAULT_REPLAY_NUMBERS = 20_000_000
# Some types suit one kind of part, and leave the others to a dense autoencoder.
_SUITS = {"conv": ("image", "a picture"), "bits": ("category", "a category")}


def with_sizes(settings: Settings, task: Task) -> Settings:
    """`settings` with the derived values filled in that need no list of gates."""
    settings = _with_learner(settings, task)
    check_learner(settings, task)
    settings = _with_memory(settings)
    settings = _with_autoencoder(_with_circuit(settings, task), task)
    check_parts(settings, task)
    check_width(settings)
    circuit, wires = settings.circuit, _circuit_values(settings)
    if settings.circuit_backend == "qumode":
        circuit = _fill(circuit, input_scale=0.3, cutoff=_first_cutoff(wires, circuit.squeezing))
    pretrain = settings.pretrain
    if pretrain.schedule == "paper":
        pretrain = _fill(pretrain, epochs=20_000, batch=32 if task.has_image else 16)
    return _change(settings, circuit=circuit, pretrain=pretrain)


def with_circuit_built(settings: Settings, task: Task) -> Settings:
    """After `with_sizes`, the other derived values. The largest circuits take seconds."""
    settings = _with_own_gates(settings)
    check_circuit(Blueprint(settings, task))
    is_control = settings.circuit.backend == "classical" and not settings.has_memory
    return _with_sized_control(settings, task) if is_control else settings


def _fill(section: AnySection, **values: Any) -> AnySection:
    """`section` with `values` in place of the settings that were not given."""
    given = section.model_fields_set
    return _change(section, **{key: value for key, value in values.items() if key not in given})


def _change(section: AnySection, **values: Any) -> AnySection:
    return section.model_copy(update=values)


def _with_learner(settings: Settings, task: Task) -> Settings:
    learner, dqn = settings.learner, settings.dqn
    if settings.method.is_episodic and task.max_steps:
        learner = _fill(learner, rollout_steps=settings.method.time_limits * task.max_steps)
    if settings.uses("dqn.replay") and task.stepping != "table":
        affordable = _DEFAULT_REPLAY_NUMBERS // (2 * task.observation_size)
        dqn = _fill(dqn, replay=max(min(dqn.replay, affordable), 1))
    return _change(settings, learner=learner, dqn=dqn)


def _with_memory(settings: Settings) -> Settings:
    if not settings.uses("memory.window"):
        return settings
    sizes = {"learner.rollout_steps": settings.learner.rollout_steps}
    if settings.uses("learner.minibatch"):
        sizes["learner.minibatch"] = settings.batch
    common = math.gcd(*sizes.values())
    usual = max(n for n in range(1, MemorySettings().window + 1) if common % n == 0)
    memory = _fill(settings.memory, window=usual)
    named = " and ".join(f"{key} = {size}" for key, size in sizes.items())
    if common % memory.window:
        raise InputError(f"it must divide {named}. Use {usual}, or change those.", "memory.window")
    if (
        memory.window == 1
        and "window" not in settings.memory.model_fields_set
        and common != max(sizes.values())
    ):
        reason = f"no window of 2 steps or more divides {named}. Use multiples of 8."
        raise InputError(reason, "learner.rollout_steps")
    return _change(settings, memory=memory)


def _with_circuit(settings: Settings, task: Task) -> Settings:
    ansatz = ANSATZES[settings.circuit.ansatz]
    circuit = _fill(settings.circuit, encoding=ansatz.encoding)
    if task.is_continuous:
        circuit = _fill(circuit, initial_scale=1.0)
    if settings.has_memory:
        circuit = _fill(circuit, head="linear")
    if circuit.generates:
        # Near |0…0⟩ all but a few probabilities, and their gradients, would be 0.
        circuit = _fill(circuit, initial_angles="uniform", initial_spread=math.tau)
        circuit = _fill(circuit, hidden=(16,), filters=(2, 2, 2))
    circuit = _fill(
        circuit,
        reupload=ansatz.reupload and circuit.encoding != "amplitude",
        output_scale=circuit.head in ("direct", "bias"),
    )
    return _change(settings, circuit=circuit)


def _with_own_gates(settings: Settings) -> Settings:
    """The user's function is called here alone. A run keeps its gates, and not its name."""
    chosen = settings.circuit
    wires = _circuit_values(settings)
    if chosen.genome:
        genome = parse_genome(chosen.genome)
        lines = map(write_gate, genome_circuit(genome, wires).gates)
        gates = "\n".join([f"# {genome_text(genome)}", *lines])
        return _change(settings, circuit=_change(chosen, genome="", gates=gates))
    if not chosen.custom:
        return settings
    backend = chosen.match if chosen.backend == "classical" else chosen.backend
    gates = load_gates(chosen.custom, wires, chosen.layers, backend == "qumode", str(Path.cwd()))
    return _change(settings, circuit=_change(chosen, custom="", gates=gates))


def _circuit_values(settings: AgentSettings) -> int:
    return settings.autoencoder.latent + settings.memory.size * settings.memory.is_lstm


def count_wires(settings: AgentSettings) -> int:
    """Only a named circuit of qubits takes several values on a wire, as amplitudes."""
    chosen, parts = settings.circuit, settings.autoencoder.parts.values()
    backend = chosen.match if chosen.backend == "classical" else chosen.backend
    is_named = backend == "qubit" and not (chosen.gates or chosen.genome or chosen.custom)
    if is_named and all(part.encoding == chosen.encoding for part in parts):
        return wires_for(chosen.encoding, _circuit_values(settings))
    return _circuit_values(settings)


def _with_autoencoder(settings: Settings, task: Task) -> Settings:
    chosen = _fill(settings.autoencoder, type="conv" if task.has_image else "dense")
    settings = _change(settings, autoencoder=chosen)
    names = [part.name for part in task.parts] if len(task.parts) > 1 else []
    for name in chosen.parts.keys() - set(names):
        known = f"Its parts are {', '.join(names)}." if names else "It is not a Dict of parts."
        reason = f"the observation has no part '{name}'.{did_you_mean(name, names)} {known}"
        raise InputError(reason, "autoencoder.parts")
    if chosen.type == "conv" and not task.has_image:
        reason = f"conv needs pictures, and '{settings.env.id}' gives none. Use dense."
        raise InputError(reason, "autoencoder.type")
    parts = _share_latent(settings, task)
    if chosen.type == "pca":
        chosen = _fill(chosen, mode="frozen")
    chosen = _fill(chosen, mode="hot" if chosen.pretrained else "joint")
    types = {part.type for part in parts.values()}
    if chosen.mode == "joint" and (chosen.pretrained or "pca" in types):
        reason = "joint starts at random, but this autoencoder comes fitted. Use hot or frozen."
        raise InputError(reason, "autoencoder.mode")
    if chosen.mode != "joint" and types <= {"none", "bits", "linear", "mps"}:
        reason = "with no decoder there is no autoencoder to pretrain. Use joint."
        raise InputError(reason, "autoencoder.mode")
    latent = sum(part.latent for part in parts.values())
    chosen = _change(chosen, latent=latent, parts=parts if names else {})
    return _change(settings, autoencoder=chosen)


def _share_latent(settings: AgentSettings, task: Task) -> dict[str, PartSettings]:
    """Each part's settings. Parts with no size of their own share what is left of the latent."""
    chosen = settings.autoencoder
    seen = actor_parts(task)
    parts = {part.name: _part_settings(settings, part) for part in seen}
    unsized = [part for part in seen if "latent" not in parts[part.name].model_fields_set]
    taken = sum(part.latent for part in parts.values() if "latent" in part.model_fields_set)
    read = task.num_actions // task.actors * (2 if settings.circuit.pooling else 1)
    read = 2**read if settings.circuit.encoding == "amplitude" else read
    read = 0 if settings.memory.is_lstm else read
    wanted = max(read, PICTURE_LATENT if task.has_image else 2, taken + len(unsized))
    total = chosen.latent if "latent" in chosen.model_fields_set else wanted if unsized else taken
    if total < taken + len(unsized) or (not unsized and total != taken):
        raw = any(part.type in ("none", "bits") for part in parts.values())
        cause = "the observation goes in uncompressed, as" if raw else "the parts need"
        reason = f"it is {total}, but {cause} {taken + len(unsized)} values. Leave it unset."
        raise InputError(reason, "autoencoder.latent")
    # A category is told apart by one value; the rest goes to the richer parts, largest first.
    rich = [part for part in unsized if part.kind != "category"] or unsized
    share, extra = divmod(total - taken - len(unsized), len(rich) or 1)
    for rank, part in enumerate(sorted(rich, key=lambda part: -part.size)):
        parts[part.name] = _change(parts[part.name], latent=1 + share + (rank < extra))
    for part in seen:
        if parts[part.name].type == "pca" and parts[part.name].latent > part.size:
            reason = f"PCA finds at most {part.size} directions in '{part.name}'. Lower it."
            raise InputError(reason, "autoencoder.latent")
    return parts


def _part_settings(settings: AgentSettings, part: Part) -> PartSettings:
    chosen = settings.autoencoder
    is_unsuited = _SUITS.get(chosen.type, (part.kind,))[0] != part.kind and part.name != WHOLE
    own = chosen.parts.get(part.name, PartSettings())
    own = _fill(
        own, type="dense" if is_unsuited else chosen.type, encoding=settings.circuit.encoding
    )
    key = "autoencoder.type" if part.name == WHOLE else "autoencoder.parts"
    if own.type in _SUITS and _SUITS[own.type][0] != part.kind:
        reason = f"{own.type} needs {_SUITS[own.type][1]}, and '{part.name}' is none. Use dense."
        raise InputError(reason, key)
    if own.type == "mps" and part.size < 4:
        reason = f"mps needs 4 values or more, and '{part.name}' has {part.size}. Use linear."
        raise InputError(reason, key)
    sizes = {"none": part.size, "bits": Bits(part.size).outputs}
    return _change(own, latent=sizes[own.type]) if own.type in sizes else own


def check_width(settings: AgentSettings) -> None:
    is_raw, latent = settings.autoencoder.type == "none", settings.autoencoder.latent
    if any(part.latent > latent for part in settings.autoencoder.parts.values()):
        raise InputError(f"a part has more than all {latent} latent values.", "autoencoder.parts")
    has_wires = settings.circuit_backend != "classical" and not settings.circuit.generates
    if is_raw and not has_wires:
        return
    # A cell's hidden values are judged apart.
    wires = count_wires(_change(settings, memory=MemorySettings()))
    if has_wires and wires <= MOST_WIRES < _circuit_values(settings) and settings.memory.is_lstm:
        reason = f"each needs a wire, and no memory holds more than {MOST_WIRES}. Use fewer."
        raise InputError(reason, "memory.size")
    if wires < latent > MOST_AMPLITUDES:
        most, reason = MOST_AMPLITUDES, f"at most {MOST_AMPLITUDES:,} values can be amplitudes."
    elif wires > MOST_WIRES:
        most, reason = MOST_WIRES, f"the state of {wires} wires is too big for any memory."
    else:
        return
    remedy = "Use an autoencoder." if is_raw else f"Use --latent {most} or less."
    raise InputError(f"{reason} {remedy}", "autoencoder.type" if is_raw else "autoencoder.latent")


def _first_cutoff(modes: int, squeezing: float) -> int:
    """A cutoff with room to learn in, above the one that holds 99.5% of the squeezed vacuum.

    The number of photon pairs in equally squeezed modes is negative binomial.
    """
    ratio = math.tanh(squeezing) ** 2
    chance = held = (1 - ratio) ** (modes / 2)
    pairs = 0
    while held < 0.995:
        chance *= ratio * (pairs + modes / 2) / (pairs + 1)
        held, pairs = held + chance, pairs + 1
    return min(MOST_CUTOFF, max(2 * pairs + 4, 8 if modes <= 3 else 6))


def _with_sized_control(settings: Settings, task: Task) -> Settings:
    """Size the classical policy to the least that has as many parameters as the hybrid agent."""
    chosen = settings.circuit
    is_cnn = Blueprint(settings, task).is_cnn
    if is_cnn and "filters" in chosen.model_fields_set and len(chosen.filters) != len(CNN_WINDOWS):
        raise InputError("the CNN has three convolutions. Give three counts.", "circuit.filters")
    if {"hidden", "filters" if is_cnn else "hidden"} <= chosen.model_fields_set:
        return settings
    wanted = _hybrid_parameters(settings, task)

    def sized(filters: tuple[int, ...], hidden: int) -> Settings:
        return _change(settings, circuit=_fill(chosen, filters=filters, hidden=(hidden,)))

    def size(candidate: Settings) -> int:
        return Blueprint(candidate, task).agent_parameters

    def enough(filters: tuple[int, ...], least_hidden: int) -> Settings:
        # The count is linear in the hidden size.
        base = size(sized(filters, least_hidden))
        slope = size(sized(filters, least_hidden + 1)) - base
        missing = math.ceil((wanted - base) / slope) if slope else 0
        return sized(filters, least_hidden + max(0, missing))

    if not is_cnn:
        return enough((), 2)
    widest = next(n for n in count(2) if n > 7 or size(sized((n, n, n), 8)) >= wanted)
    candidates = [enough(filters, 8) for filters in product(range(2, widest + 2), repeat=3)]
    large_enough = [candidate for candidate in candidates if size(candidate) >= wanted]
    return min(large_enough or candidates, key=lambda candidate: abs(size(candidate) - wanted))


def _hybrid_parameters(settings: AgentSettings, task: Task) -> int:
    chosen = settings.autoencoder
    if chosen.type == "none" and (task.has_image or count_wires(settings) > MOST_WIRES):
        # No circuit takes that many inputs, so the hybrid agent has the usual autoencoder.
        usual = chosen.model_dump(exclude={"type", "latent", "parts"})
        settings = _with_autoencoder(_change(settings, autoencoder=type(chosen)(**usual)), task)
    circuit = _change(settings.circuit, backend=settings.circuit.match)
    return Blueprint(_change(settings, circuit=circuit), task).agent_parameters
