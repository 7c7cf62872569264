"""Which of an agent's larger parts go together: memory, search, generator, team and Born head."""

from qrltui.envs.errors import InputError
from qrltui.envs.task import Task

from . import born
from .core import wires_for
from .settings import AgentSettings

_OWN_CIRCUITS = ("circuit.genome", "circuit.custom", "circuit.gates")
_ENDINGS = ("circuit.pooling", "circuit.readouts")


def check_parts(settings: AgentSettings, task: Task) -> None:
    chosen = settings.circuit
    is_quantum = settings.circuit_backend != "classical"
    if chosen.genome:
        _refuse(settings, "a genome gives the gates", "circuit.custom", "circuit.gates")
        if settings.circuit_backend == "qumode":
            raise InputError("a genome describes qubits. Use --backend qubit.", "circuit.genome")
    if chosen.generates:
        _check_generator(settings)
    if settings.search.type != "none":
        _check_search(settings, task)
    if settings.has_memory:
        _check_memory(settings)
    if task.agents:
        _check_team(settings)
    if chosen.head in born.RULES and is_quantum:
        _check_born(settings, task)


def _refuse(settings: AgentSettings, reason: str, *keys: str) -> None:
    """Refuse the first of `keys` that is not at its default."""
    for key in keys:
        if settings.value(key) != AgentSettings().value(key):
            raise InputError(f"{reason}. Leave this unset.", key)


def _require_qubits(settings: AgentSettings, what: str, key: str) -> None:
    if settings.circuit.backend != "qubit":
        raise InputError(f"{what} needs qubits. Use --backend qubit, or leave this unset.", key)


def _has_amplitudes(settings: AgentSettings) -> bool:
    encodings = [part.encoding for part in settings.autoencoder.parts.values()]
    return "amplitude" in (settings.circuit.encoding, *encodings)


def _check_generator(settings: AgentSettings) -> None:
    _require_qubits(settings, "Quantum-Train", "circuit.generates")
    reason = "Quantum-Train has its own circuit, which sees no observation"
    _refuse(settings, reason, *_OWN_CIRCUITS, *_ENDINGS, "search.type", "critic.type")
    _refuse(settings, reason, "circuit.ansatz", "circuit.input_weights", "circuit.input_map")
    if settings.circuit.head in born.RULES:
        raise InputError(
            "the generated network gives the outputs. Leave this unset.", "circuit.head"
        )
    _refuse(settings, "Quantum-Train generates a network without memory", "memory.type")


def _check_search(settings: AgentSettings, task: Task) -> None:
    _require_qubits(settings, "a search", "search.type")
    _refuse(settings, "the search finds the gates", *_OWN_CIRCUITS, "circuit.pooling")
    _refuse(settings, "a search is for the policy's one circuit", "memory.type", "critic.type")
    if task.agents:
        raise InputError("a search is for one actor, not a team. Use none.", "search.type")
    if _has_amplitudes(settings):
        raise InputError("the search picks the encoding. Leave this unset.", "circuit.encoding")
    if settings.circuit.head in born.RULES:
        raise InputError("a search reads Pauli products. Use another head.", "circuit.head")
    if settings.search.type != "evolution" and not settings.method.has_gradient:
        reason = f"it follows a gradient, and {settings.method.title} takes none. Use evolution."
        raise InputError(reason, "search.type")
    steps = settings.search_updates * settings.learner.rollout_steps
    if settings.search.type == "evolution" and steps < task.max_steps:
        least = -(-task.max_steps // settings.learner.rollout_steps)
        least *= settings.steps_per_update * settings.search.generations
        reason = (
            f"a candidate's environments would each play {steps:,} steps, and an episode may take "
            f"{task.max_steps:,}. Use {least:,} or more, and twice that in all."
        )
        raise InputError(reason, "search.steps")


def _check_memory(settings: AgentSettings) -> None:
    chosen = settings.circuit
    is_picture_raw = settings.autoencoder.type == "none" and settings.autoencoder.latent > 1024
    if is_picture_raw:
        reason = (
            f"a memory cell cannot take {settings.autoencoder.latent:,} values. Use a compressor."
        )
        raise InputError(reason, "autoencoder.type")
    if chosen.backend == "classical":
        return
    if _has_amplitudes(settings):
        raise InputError("a memory cell takes angles. Use RY, say.", "circuit.encoding")
    if settings.memory.is_lstm:
        _refuse(settings, "an LSTM reads each wire of its circuits", *_ENDINGS)
        if chosen.input_map == "range":
            raise InputError("hidden values have no range. Use another.", "circuit.input_map")
    elif chosen.backend == "qumode":
        raise InputError("fast weights turn qubits. Use --backend qubit, or lstm.", "memory.type")


def _check_team(settings: AgentSettings) -> None:
    if settings.autoencoder.mode != "joint":
        key = "autoencoder.type" if settings.autoencoder.type == "pca" else "autoencoder.mode"
        raise InputError("a team's autoencoders train jointly, from the start.", key)
    is_rotated = settings.circuit_backend == "qubit" and not _has_amplitudes(settings)
    if settings.critic.type != "classical" and not is_rotated:
        reason = "a team's quantum critic takes each actor's values as angles of qubits."
        raise InputError(f"{reason} Use classical.", "critic.type")


def _check_born(settings: AgentSettings, task: Task) -> None:
    actions = task.num_actions // task.actors
    wires = wires_for(settings.circuit.encoding, settings.autoencoder.latent)
    _refuse(settings, "a Born policy measures every qubit", *_ENDINGS)
    if settings.circuit_backend != "qubit" or settings.memory.is_lstm:
        reason = "a Born policy measures one circuit of qubits"
    elif task.is_continuous or actions & (actions - 1):
        reason = "a Born policy needs 2, 4, 8 or another power of two of actions"
    elif settings.method.outputs == "values":
        reason = f"a Born policy gives probabilities, and {settings.method.title} needs values"
    elif 2**wires < actions:
        reason = f"{wires} qubits have too few basis states for {actions} actions"
    else:
        return
    raise InputError(f"{reason}. Use another head.", "circuit.head")
