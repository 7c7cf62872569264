"""An agent's parts in a few words, the same in the workbench and on the command line."""

from ..agents.blueprint import Blueprint
from ..agents.noise.settings import NoiseSettings
from ..envs.catalogue import YARDSTICKS
from ..envs.resolving import resolve_env
from ..envs.settings import EnvSettings
from ..envs.task import Task
from ..text import counted


def learner_phrase(blueprint: Blueprint) -> str:
    config = blueprint.settings
    particulars = {
        "dqn.replay": f"replay of {config.dqn.replay:,}",
        "learner.workers": counted(config.learner.workers, "worker")
        + " in threads" * config.learner.parallel,
        "evolution.population": f"population {config.evolution.population:,}",
    }
    own = [text for key, text in particulars.items() if config.uses(key)]
    return ", ".join([config.method.title, *own])


def part_phrases(blueprint: Blueprint) -> dict[str, str]:
    """The larger parts and facts that only some agents have, by name."""
    config, found = blueprint.settings, {}
    if blueprint.task.agents:
        found["team"] = f"{counted(blueprint.actors, 'actor')}, each with weights of its own"
    if yardsticks := yardstick_phrase(blueprint):
        found["to beat"] = yardsticks
    if blueprint.cell:
        found["cell"] = (
            f"{cell_phrase(blueprint)}, carries {counted(blueprint.cell.carried, 'number')}"
        )
    if own := blueprint.structure:
        generations = counted(config.search.generations, "generation")
        found["search"] = {
            "evolution": f"evolution, {generations} of {config.search.population}",
            "sampled": f"sampled, {own.options} operations in {counted(own.slots, 'slot')}",
            "weighted": f"weighted sum of {own.options} circuits",
        }[own.kind]
    if config.noise.given:
        found["noise"] = noise_phrase(config.noise)
    return found


def noise_phrase(noise: NoiseSettings) -> str:
    return ", ".join(level_phrase(name, getattr(noise, name)) for name in noise.given)


def level_phrase(name: str, level: float) -> str:
    """Of one setting of the section noise."""
    if name == "shots":
        return counted(int(level), "shot")
    return f"{noise_title(name)} {level:g}"


def noise_title(name: str) -> str:
    return {"readout": "readout error"}.get(name, name.replace("_", " "))


def circuit_count_note(blueprint: Blueprint) -> str:
    """Where the count of the circuit's weights is not that of one trained circuit."""
    if blueprint.structure:
        return "of all candidates"
    return "frozen" if "circuit" in blueprint.held_groups else ""


def yardstick_phrase(blueprint: Blueprint) -> str:
    """What simple policies score, where that is known."""
    env, task = blueprint.settings.env, blueprint.task
    known = YARDSTICKS.get(env.id, {})
    if (
        not known
        or env.kwargs
        or task != resolve_env(EnvSettings(id=env.id, standardize=env.standardize))[1]
    ):
        return ""
    return ", ".join(f"{name} {value:g}" for name, value in known.items())


def cell_phrase(blueprint: Blueprint) -> str:
    names = {"lstm": "LSTM", "reservoir": "frozen LSTM", "fastweights": "fast weights"}
    kind = "quantum" if blueprint.policy_core else "classical"
    return f"{kind} {names[blueprint.settings.memory.type]}"


def critic_phrase(blueprint: Blueprint) -> str:
    config = blueprint.settings
    return config.critic.type if config.has_critic else "none"


def encoder_phrase(blueprint: Blueprint) -> str:
    kinds = " + ".join(dict.fromkeys(coder.settings.type for coder in blueprint.coders))
    if blueprint.has_autoencoder:
        return f"{kinds}, {blueprint.settings.autoencoder.mode}"
    return f"{kinds}, no decoder" if blueprint.parameters["encoder"] else kinds


def size_phrase(blueprint: Blueprint) -> str:
    """Of the circuit, which there must be."""
    assert blueprint.circuit
    chosen = blueprint.settings.circuit
    wires = counted(blueprint.circuit.wires, "mode" if blueprint.is_photonic else "qubit")
    if chosen.gates or blueprint.settings.search.type == "evolution":
        return wires
    return f"{wires}, {counted(chosen.layers, 'layer')}"


def input_phrases(blueprint: Blueprint) -> list[str]:
    """How the latent values enter the circuit."""
    core = blueprint.policy_core or blueprint.critic_core
    if core is None:
        return []
    encodings = " + ".join(dict.fromkeys(core.encodings))
    phrases = [f"{encodings} encoding"] if encodings else []
    return phrases + ["input weights"] * core.settings.input_weights


def circuit_phrases(blueprint: Blueprint) -> list[str]:
    """Which circuit it is, and what is read of it."""
    chosen = blueprint.settings.circuit
    name = "own gates" if chosen.gates else "" if blueprint.is_photonic else chosen.ansatz
    if chosen.generates or blueprint.structure:
        name = "U3 and CU3" if chosen.generates else "searched"
    if blueprint.settings.memory.is_lstm and blueprint.policy_core:
        name = f"five of {name}" if name else "five"
    read = f"reads {chosen.readouts}" if chosen.readouts else "pooled" * chosen.pooling
    return [phrase for phrase in (name, read) if phrase]


def head_phrases(blueprint: Blueprint) -> list[str]:
    core = blueprint.policy_core
    return [f"{core.head} head"] if core and core.head != "direct" else []


def actions_phrase(task: Task) -> str:
    if task.agents:
        own = task.num_actions // task.actors
        return f"{own} continuous each" if task.is_continuous else f"1 of {own} each"
    if len(task.action_bounds) == 1:
        low, high = task.action_bounds[0]
        return f"{task.action_names[0]}, {low:g} to {high:g}"
    if task.is_continuous:
        return f"{task.num_actions} continuous"
    is_named = not task.action_names[0].lstrip("-").isdigit()
    is_few = task.num_actions <= 4
    return ", ".join(task.action_names) if is_named and is_few else f"1 of {task.num_actions}"
