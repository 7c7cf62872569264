"""What the builder's menus offer, and what they say of each option."""

from itertools import groupby

from rich.text import Text

from ..agents.circuits.ansatz import ANSATZES
from ..agents.learners.catalog import METHODS
from ..drawing.presets import listed_presets
from ..envs.catalogue import BUILT_IN
from ..sources import Preset
from .dialogs import Choice

_DESCRIPTIONS = {
    "env.id": BUILT_IN,
    "learner.type": {name: method.description for name, method in METHODS.items()},
    "circuit.ansatz": {name: ansatz.description for name, ansatz in ANSATZES.items()},
    "autoencoder.type": {
        "dense": "Dense layers, mirrored by a decoder",
        "conv": "Convolutions for pictures, mirrored by a decoder",
        "variational": "A noisy latent, drawn towards a normal distribution",
        "pca": "Principal components, fitted before training",
        "linear": "One trained layer, with no decoder",
        "mps": "A matrix product state, with no decoder",
        "bits": "A category's number as binary digits; no weights",
        "none": "The observation goes in as it is",
    },
    "memory.type": {
        "none": "Each step is decided alone",
        "lstm": "An LSTM; with circuits for its gates, the QLSTM",
        "reservoir": "The same cell, drawn at random and never trained",
        "fastweights": "A slow network rewrites the circuit's angles at each step",
    },
    "search.type": {
        "none": "The circuit is as the settings say",
        "evolution": "NSGA-II over sequences of blocks, each trained from the start",
        "sampled": "Differentiable: each slot's operation is drawn from learned chances",
        "weighted": "Differentiable: a trained sum of 36 circuits",
    },
    "circuit.head": {
        "direct": "Each action has its own readout",
        "weights": "Each readout times a weight",
        "bias": "Each readout plus a bias",
        "linear": "A layer on all readouts",
        "contiguous": "Born policy: the first qubits, measured, are the action",
        "parity": "Born policy: parities of the measured qubits are the action",
    },
    "circuit.backend": {
        "qubit": "A circuit of qubits",
        "qumode": "A photonic circuit",
        "classical": "A network of like size, as the control",
    },
}


def option_choices(key: str, options: tuple[str, ...]) -> list[Choice[str]]:
    is_type_of_part = key.startswith("autoencoder.parts.") and key.endswith(".type")
    descriptions = _DESCRIPTIONS.get("autoencoder.type" if is_type_of_part else key, {})
    return [Choice(option, option, descriptions.get(option, "")) for option in options]


def preset_choices() -> list[Choice[str] | Text]:
    """Under a heading for each folder, or else for each first word."""
    choices: list[Choice[str] | Text] = []
    for family, members in groupby(listed_presets(), _family):
        choices.append(Text(family, "bold magenta"))
        choices += [Choice(one.name, one.name, one.description) for one in members]
    return choices


def _family(preset: Preset) -> str:
    return preset.name.rpartition("/")[0] or preset.name.partition("-")[0]
