"""Pretrained autoencoders as .npz files, which any run on the same observations can start from."""

import json
import os
from pathlib import Path

import numpy as np
from pydantic import BaseModel, JsonValue, ValidationError

from ..agents.blueprint import Blueprint, group_of
from ..agents.normalizer import Normalizer
from ..config import FORMAT, Choices, flatten, format_value
from ..envs.errors import InputError
from .archives import TEXT, WHOLE, check_arrays
from .files import Arrays, check_destination, load_arrays, prefixed, save_arrays, typed_path
from .formats import DamagedError, NewerFormatError

KEY = "autoencoder.pretrained"
# These say how a run uses an autoencoder. All its other settings make it what it is.
_OF_THE_RUN = ("c_ae", "mode", "pretrained", "beta", "weight", "encoding")


class _About(BaseModel):
    shape: dict[str, JsonValue]
    observation: str


def is_shape_setting(key: str) -> bool:
    """Whether a pretrained file decides this setting."""
    is_own = key.startswith("autoencoder.") and key.rpartition(".")[2] not in _OF_THE_RUN
    return is_own or key in ("env.normalize", "env.divide_by")


def _is_stored(key: str) -> bool:
    """A file also records whether it standardises. It does not overrule a preset in that."""
    return is_shape_setting(key) or key == "env.standardize"


def own_weights(blueprint: Blueprint) -> list[str]:
    return [name for name in blueprint.weight_shapes if group_of(name) in ("encoder", "decoder")]


def check_new_file(path: Path, key: str | None = None) -> None:
    check_destination(path, key=key, remedy="remove it")


def save_autoencoder(
    path: Path, blueprint: Blueprint, seeds: list[int], weights: np.ndarray, normalizer: Normalizer
) -> None:
    named = blueprint.name_weights(weights)
    arrays = prefixed("weights", {name: named[name] for name in own_weights(blueprint)})
    arrays |= prefixed("normalizer", normalizer._asdict())
    about = {"shape": _shape_of(blueprint), "observation": _observation_of(blueprint)}
    header = {"format": FORMAT, "seeds": seeds, "autoencoder": json.dumps(about)}
    save_arrays(path, arrays | header, durable=True)


def load_autoencoder(path: str) -> Arrays:
    try:
        # The user may name it through a link.
        arrays = load_arrays(Path(os.path.realpath(path)))
    except NewerFormatError as error:
        raise InputError(str(error), KEY) from None
    except InputError as error:
        raise InputError(f"{error} `qrltui pretrain` makes such a file.", KEY) from None
    if "autoencoder" not in arrays:
        raise InputError(f"{path} is not a file from `qrltui pretrain`.", KEY)
    check_arrays(Path(path), arrays, {"autoencoder": ()}, TEXT)
    check_arrays(Path(path), arrays, {"seeds": (None,)}, WHOLE)
    return arrays


def with_shape_of_pretrained(choices: Choices) -> Choices:
    """If `choices` name a pretrained file, they take its shape wherever they give none."""
    path = choices.get(KEY)
    if not path or not isinstance(path, str):
        return choices
    path = str(typed_path(path).absolute())
    # The file may be someone else's, and must not name a module to import.
    about = _about(path, load_autoencoder(path))
    shape = {key: value for key, value in about.shape.items() if _is_stored(key)}
    return shape | choices | {KEY: path}


def check_pretrained_fits(blueprint: Blueprint) -> None:
    path = blueprint.settings.autoencoder.pretrained
    if not path:
        return
    arrays = load_autoencoder(path)
    about, shape = _about(path, arrays), _shape_of(blueprint)
    if about.observation != _observation_of(blueprint):
        raise InputError(
            f"{path} reads {about.observation}, but '{blueprint.settings.env.id}' gives "
            f"{_observation_of(blueprint)}. Pretrain on this environment.",
            KEY,
        )
    for key, value in about.shape.items():
        if shape.get(key) != value:
            reason = f"{path} was made with {format_value(value)}. Use that, or pretrain anew."
            raise InputError(reason, key)
    seeds = max(len(arrays["seeds"]), 1)
    each = {f"weights/{name}": blueprint.weight_shapes[name] for name in own_weights(blueprint)}
    each |= {
        f"normalizer/{name}": (blueprint.task.observation_size,) for name in Normalizer._fields
    }
    shapes = {name: (seeds, *own) for name, own in each.items()}
    check_arrays(Path(path), arrays, shapes | {"seeds": (seeds,)})


def _about(path: str, arrays: Arrays) -> _About:
    try:
        return _About.model_validate_json(str(arrays["autoencoder"]))
    except ValidationError:
        raise DamagedError(Path(path), "it does not describe an autoencoder") from None


def _shape_of(blueprint: Blueprint) -> Choices:
    chosen = flatten(blueprint.settings.model_dump(mode="json"))
    return {key: value for key, value in chosen.items() if _is_stored(key)}


def _observation_of(blueprint: Blueprint) -> str:
    parts = blueprint.task.parts
    return ", ".join(f"{p.name}: {p.kind} {'×'.join(map(str, p.shape))}" for p in parts)
