"""Combinations of settings that make no sense, each refused with its reason."""

from qrltui.envs.errors import InputError
from qrltui.envs.task import Task

from .blueprint import Blueprint
from .settings import AgentSettings

_QUBIT_ONLY = ("circuit.pooling", "circuit.readouts")


def check_learner(settings: AgentSettings, task: Task) -> None:
    title, env, defaults = settings.method.title, settings.env.id, AgentSettings()
    for section in AgentSettings.model_fields:
        for name, value in getattr(settings, section):
            key = f"{section}.{name}"
            if not settings.uses(key) and value != defaults.value(key):
                if (cause := settings.unused_by(key)) != "learner.type":
                    chosen = str(settings.value(cause)).lower()
                    raise InputError(f"it has no use while {cause} is {chosen}. Unset it.", key)
                lacks_critic = section == "critic" and not settings.has_critic
                lack = "critic here" if lacks_critic else "use for this"
                raise InputError(f"{title} has no {lack}. Leave it unset.", key)
    if task.is_continuous and settings.method.outputs == "values":
        reason = f"{title} values each action in turn, and those of '{env}' are continuous."
        raise InputError(f"{reason} Use ppo.", "learner.type")
    if settings.method.is_episodic and not task.max_steps:
        reason = f"{title} learns from whole episodes, and '{env}' has no time limit. Set one."
        raise InputError(reason, "env.max_steps")
    if settings.method.is_episodic and settings.learner.rollout_steps < task.max_steps:
        reason = f"{title} needs room for a whole episode. Use {task.max_steps} or more."
        raise InputError(reason, "learner.rollout_steps")
    if settings.learner.parallel and task.stepping != "host":
        reason = f"'{env}' steps inside the compiled call, where workers take turns. Use false."
        raise InputError(reason, "learner.parallel")
    if settings.evolution.parents >= settings.evolution.population:
        reason = f"it leaves no room for children. Use fewer than {settings.evolution.population}."
        raise InputError(reason, "evolution.parents")


def check_circuit(blueprint: Blueprint) -> None:
    settings, chosen = blueprint.settings, blueprint.settings.circuit
    if not blueprint.has_autoencoder and "variational" in _types(blueprint):
        reason = "only a gradient trains its noise. Use dense, or pretrain it with mode hot."
        raise InputError(reason, "autoencoder.type")
    if settings.circuit_backend == "classical" or chosen.generates:
        return
    assert blueprint.circuit
    if settings.memory.type == "fastweights" and {"CU3", "CRX"} & set(
        blueprint.circuit.gate_counts
    ):
        raise InputError(
            "fast weights cannot turn controlled rotations. Use others.", "circuit.gates"
        )
    if settings.circuit_backend == "qumode":
        _check_photonic(blueprint)
    elif not chosen.gates:
        _check_encodings(blueprint)
    if chosen.pooling and chosen.readouts:
        raise InputError("pooling decides what is read. Leave this unset.", "circuit.readouts")
    has_limits = all(len(coder.part.limits) == coder.part.size for coder in blueprint.coders)
    is_as_observed = not (blueprint.has_encoder or settings.env.normalize or settings.env.divide_by)
    if chosen.input_map == "range" and not (has_limits and is_as_observed):
        reason = "range needs plain numbers as they are observed: --ae none, env.normalize=false."
        raise InputError(reason, "circuit.input_map")
    _check_readouts(blueprint)


def _check_photonic(blueprint: Blueprint) -> None:
    settings = blueprint.settings
    given = [key for key in _QUBIT_ONLY if settings.value(key)]
    if settings.circuit.ansatz not in ("layered", "layered-near"):
        given.append("circuit.ansatz")
    if set(blueprint.encodings) - {"RX", "RY", "RZ"}:
        given.append("circuit.encoding")
    if given:
        raise InputError("this is for qubits, and the circuit is photonic. Unset it.", given[0])


def _check_encodings(blueprint: Blueprint) -> None:
    settings, encodings = blueprint.settings, set(blueprint.encodings)
    if "amplitude" in (named := encodings | {settings.circuit.encoding}) and len(named) > 1:
        reason = "amplitudes take every qubit, so no part can be encoded in another way."
        raise InputError(reason, "autoencoder.parts")
    if "amplitude" in encodings and settings.circuit.reupload:
        reason = "amplitudes are the first state, and cannot be encoded again. Use false."
        raise InputError(reason, "circuit.reupload")
    is_cut_off = any(
        coder.settings.encoding == "basis" and coder.settings.type in ("linear", "mps")
        for coder in blueprint.coders
    )
    is_cut_off |= encodings == {"basis"} and settings.circuit.input_weights
    if is_cut_off and settings.method.has_gradient:
        reason = (
            "basis keeps only signs, so no gradient would reach the weights before it. Use an "
            "angle encoding, such as RY."
        )
        raise InputError(reason, "circuit.encoding")


def _check_readouts(blueprint: Blueprint) -> None:
    chosen, actions, core = blueprint.settings.circuit, blueprint.outputs, blueprint.policy_core
    if not core or not core.is_per_output:
        return
    readouts = core.offered
    if readouts >= actions or (chosen.head == "weights" and readouts == 1):
        return
    cause = f"each of the {actions} actions needs a readout of its own, and there are {readouts}."
    if blueprint.settings.memory.is_lstm:
        raise InputError(f"{cause} Raise it, or use circuit.head=linear.", "memory.size")
    if chosen.readouts:
        raise InputError(f"{cause} Name more, or use circuit.head=linear.", "circuit.readouts")
    wires = actions * (2 if chosen.pooling else 1)
    latent = 2**wires if chosen.encoding == "amplitude" else wires
    remedy = f"Use an autoencoder with --latent {latent} or more, or circuit.head=linear."
    is_fixed = _types(blueprint) <= {"none", "bits"}
    raise InputError(f"{cause} {remedy}", "autoencoder.type" if is_fixed else "autoencoder.latent")


def _types(blueprint: Blueprint) -> set[str]:
    return {coder.settings.type for coder in blueprint.coders}
