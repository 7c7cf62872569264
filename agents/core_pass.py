"""The classical arithmetic of a `Core`: before its circuit, and after it."""

import math

import numpy as np
from keras import ops

from qrltui.envs.task import Task

from .core import Core
from .engine import Tensor
from .networks import run_network


def circuit_inputs(core: Core, named: dict[str, Tensor], latent: Tensor, task: Task) -> Tensor:
    """From (S, latent, B) to the circuit's inputs (S, inputs, B), one upload after another."""
    values = latent[:, None]
    if core.settings.input_weights:
        values = named[f"{core.prefix}input_weights"][..., None] * values
    values = core.settings.input_scale * _mapped(core.settings.input_map, values, task)

    def takes(encoding: str) -> np.ndarray:
        return np.equal(core.encodings, encoding)[:, None]

    if "amplitude" in core.encodings:
        return _unit_vector(values[:, 0])
    if "basis" in core.encodings:
        values = ops.where(takes("basis"), math.pi * ops.cast(values >= 0, values.dtype), values)
    if "atan" in core.encodings:
        first = ops.where(takes("atan"), ops.arctan(values), values)
        values = ops.concatenate([first, ops.arctan(values * values)], axis=2)
    return ops.reshape(values, (latent.shape[0], -1, latent.shape[2]))


def head_outputs(core: Core, named: dict[str, Tensor], readouts: Tensor) -> Tensor:
    """From (S, readouts, B) to (S, outputs, B)."""
    if core.settings.readout_map == "unit":
        readouts = (1 + readouts) / 2
    elif core.settings.readout_map == "tanh":
        readouts = ops.tanh(readouts)
    if core.has_scale:
        readouts = named[f"{core.prefix}output_scale"][:, :, None] * readouts
    match core.head:
        case "weights":
            return named["head/weights"][:, :, None] * readouts
        case "bias":
            return named["head/bias"][:, :, None] + readouts
        case "sum":
            return ops.sum(readouts, axis=1, keepdims=True)
    return run_network(core.last_layer, named, readouts)


def _mapped(name: str, values: Tensor, task: Task) -> Tensor:
    match name:
        case "tanh":
            return ops.tanh(values)
        case "arctan":
            # Made linear within 1e-6 of 0, where the cube root's slope is infinite.
            angle = ops.arctan(values)
            return 4 / math.pi * angle * ops.maximum(ops.abs(angle), 1e-6) ** (-2 / 3)
        case "range":
            limits = np.array([[limit or np.inf] for part in task.parts for limit in part.limits])
            within = values * ops.cast(math.pi / limits, values.dtype)
            return ops.where(np.isinf(limits), 2 * ops.arctan(values), within)
    return values


def _unit_vector(values: Tensor) -> Tensor:
    """The zero vector becomes the first basis vector."""
    is_zero = ops.sum(values * values, axis=1, keepdims=True) < 1e-24
    values = ops.where(is_zero, ops.cast(np.eye(values.shape[1], 1), values.dtype), values)
    return values / ops.sqrt(ops.sum(values * values, axis=1, keepdims=True))
