"""Reading the authors' TensorFlow checkpoints, which hold tensors and no code.

A seed's checkpoint folder has one of three layouts:

    encoder.index            decoder.index            policy.index
    encoder/encoder-N.index  decoder/decoder-N.index  policy/policy-N.index
    encoder.index            decoder.index            weights-N.index
"""

import math
import re
from pathlib import Path

import numpy as np

from ..agents.blueprint import Blueprint
from ..agents.layers import Network, Shape
from ..agents.startup import choose_engine
from ..envs.errors import InputError
from ..store.files import Arrays

_VARIABLE = "/.ATTRIBUTES/VARIABLE_VALUE"
_STEMS = {"encoder": "encoder", "decoder": "decoder", "policy": "(?:policy|weights)"}


def find_checkpoints(folder: Path) -> dict[str, Path]:
    """Each part's index file, from the last save that all the numbered parts share."""
    saves: dict[str, dict[int, Path]] = {}
    for part, stem in _STEMS.items():
        for path in [*folder.glob("*.index"), *folder.glob(f"{part}/*.index")]:
            if named := re.fullmatch(rf"{stem}(?:-(\d+))?", path.stem):
                saves.setdefault(part, {})[int(named[1] or -1)] = path
    numbered = [set(own) for own in saves.values() if max(own) >= 0]
    shared = max(set.intersection(*numbered), default=None) if numbered else None
    return {part: own[shared if shared in own else max(own)] for part, own in saves.items()}


def read_weights(checkpoints: dict[str, Path], blueprint: Blueprint) -> Arrays:
    """Every weight of `blueprint` for one seed. What has no checkpoint, as the critic, is zero."""
    weights: Arrays = {name: np.zeros(shape) for name, shape in blueprint.weight_shapes.items()}
    coder = blueprint.coders[0]
    networks = {"encoder": coder.encoder, "decoder": coder.decoder, "policy": blueprint.policy}
    for part, path in checkpoints.items():
        if part == "policy" and blueprint.circuit:
            weights["circuit"] = _circuit(path, blueprint)
        elif networks[part].layers:
            weights |= _network(path, networks[part], is_transposed=part == "decoder")
    return weights


def _circuit(path: Path, blueprint: Blueprint) -> np.ndarray:
    layers, (size,) = blueprint.settings.circuit.layers, blueprint.weight_shapes["circuit"]
    tensors = [tensor for name, tensor in _tensors(path).items() if name.endswith("weights")]
    shapes = [tensor.shape for tensor in tensors]
    if [(shape[:1], math.prod(shape)) for shape in shapes] != [((layers,), size)]:
        raise _mismatch(path, shapes, [(layers, size // layers)])
    return tensors[0].ravel()


def _network(path: Path, network: Network, is_transposed: bool) -> Arrays:
    """Layers are matched by shape and order, since their names differ from model to model."""
    tensors = _tensors(path)
    stored = [name.removesuffix("kernel") for name in tensors if name.endswith("kernel")]
    layers = [(tensors[f"{name}kernel"], tensors.get(f"{name}bias")) for name in stored]
    if is_transposed:
        layers = [(_as_plain_convolution(kernel), bias) for kernel, bias in layers]
    wanted = {name: s for name, s in network.weight_shapes.items() if name.endswith("kernel")}
    found = [k.shape for k, bias in layers if bias is not None and bias.shape == k.shape[-1:]]
    if len(found) != len(layers) or sorted(found) != sorted(wanted.values()):
        raise _mismatch(path, found, list(wanted.values()))
    weights: Arrays = {}
    for name, shape in wanted.items():
        kernel, bias = layers.pop([kernel.shape for kernel, _ in layers].index(shape))
        weights |= {name: kernel, f"{name.removesuffix('kernel')}bias": np.asarray(bias)}
    return weights


def _as_plain_convolution(kernel: np.ndarray) -> np.ndarray:
    """From a transposed convolution's (row, column, out, in); a dense kernel stays as it is."""
    return kernel[::-1, ::-1].swapaxes(2, 3) if kernel.ndim == 4 else kernel


def _tensors(path: Path) -> Arrays:
    """The variables of the checkpoint whose index is `path`, with layer 2 before layer 10."""
    choose_engine("tensorflow")
    import tensorflow as tf

    try:
        reader = tf.train.load_checkpoint(str(path.absolute().with_suffix("")))
        shapes = reader.get_variable_to_shape_map()
        keys = [key for key in shapes if key.endswith(_VARIABLE) and ".OPTIMIZER_SLOT" not in key]
        # The index may claim any shape, and a tensor is allocated before its data is read.
        stored = sum(data.stat().st_size for data in path.parent.glob(f"{path.stem}.data-*"))
        if (claimed := sum(math.prod(shapes[key]) for key in keys)) > stored:
            raise ValueError(f"{claimed:,} numbers cannot lie in {stored:,} bytes")
        keys.sort(key=lambda key: re.sub(r"\d+", lambda number: number[0].zfill(9), key))
        tensors = {key.removesuffix(_VARIABLE): np.asarray(reader.get_tensor(key)) for key in keys}
    except (tf.errors.OpError, RuntimeError, ValueError, IndexError) as error:
        data = path.with_suffix(".data-00000-of-00001").name
        raise InputError(
            f"{path} or its {data} is damaged or missing ({str(error).strip()[:120]}). "
            "Copy both again, or remove that checkpoint folder to import the log alone."
        ) from None
    if not all(
        np.isfinite(tensor).all() for tensor in tensors.values() if tensor.dtype.kind == "f"
    ):
        raise InputError(
            f"{path} holds weights that are not finite. "
            "Remove that checkpoint folder to import the log alone."
        )
    return tensors


def _mismatch(path: Path, found: list[Shape], wanted: list[Shape]) -> InputError:
    return InputError(
        f"{path} holds weights of shapes {found}, but config.json describes {wanted}. "
        "Use the config that it was trained with."
    )
