"""Running the networks of `layers`, each seed with its own weights.

A vector is (seeds, features, batch) and a picture is (seeds, channels, height, width, batch).
With the batch last, even a network of two channels fills the processor's vector lanes.
"""

import math
from collections.abc import Mapping

import keras
import numpy as np
from keras import ops

from .engine import Tensor
from .layers import Conv, Dense, Flatten, MaxPool, Network, Resize, Unflatten


def activate(name: str, values: Tensor) -> Tensor:
    return keras.activations.get(name)(values)


def run_network(network: Network, weights: Mapping[str, Tensor], values: Tensor) -> Tensor:
    own = (weights[name] for name in network.weight_shapes)
    seeds, batch = values.shape[0], values.shape[-1]
    for layer in network.layers:
        match layer:
            case Dense():
                values = activate(layer.activation, _affine(next(own), next(own), values))
            case Conv():
                values = activate(layer.activation, _convolve(layer, next(own), next(own), values))
            case MaxPool():
                values = _max_pool(values, layer.side)
            case Resize():
                values = _resize(values, layer.height, layer.width)
            case Unflatten():
                shape = (seeds, layer.height, layer.width, layer.channels, batch)
                values = ops.transpose(ops.reshape(values, shape), (0, 3, 1, 2, 4))
            case Flatten():
                values = ops.reshape(ops.transpose(values, (0, 2, 3, 1, 4)), (seeds, -1, batch))
    return values


def _affine(kernel: Tensor, bias: Tensor, values: Tensor) -> Tensor:
    return ops.transpose(kernel, (0, 2, 1)) @ values + bias[:, :, None]


def _convolve(layer: Conv, kernel: Tensor, bias: Tensor, picture: Tensor) -> Tensor:
    """Shifted slices and one matrix product, since no library convolution takes a seed axis.

    Each stride × stride block is first folded into channels, so that few shifts are needed.
    """
    seeds, channels, height, width, batch = picture.shape
    stride = layer.stride
    taps = math.ceil(layer.side / stride)
    rows, columns = math.ceil(height / stride), math.ceil(width / stride)

    def padding(size: int, outputs: int) -> tuple[int, int]:
        before = max((outputs - 1) * stride + layer.side - size, 0) // 2
        return before, (outputs + taps - 1) * stride - size - before

    none, extra = (0, 0), (0, taps * stride - layer.side)
    picture = ops.pad(picture, (none, none, padding(height, rows), padding(width, columns), none))
    if stride > 1:
        sides = rows + taps - 1, columns + taps - 1
        blocks = ops.reshape(picture, (seeds, channels, sides[0], stride, sides[1], stride, batch))
        blocks = ops.transpose(blocks, (0, 3, 5, 1, 2, 4, 6))
        picture = ops.reshape(blocks, (seeds, -1, *sides, batch))
        kernel = ops.pad(kernel, (none, extra, extra, none, none))
        kernel = ops.reshape(kernel, (seeds, taps, stride, taps, stride, -1))
        kernel = ops.transpose(kernel, (0, 1, 3, 2, 4, 5))
    shifts = [(down, right) for down in range(taps) for right in range(taps)]
    patches = ops.concatenate(
        [picture[:, :, down : down + rows, right : right + columns] for down, right in shifts], 1
    )
    patches = ops.reshape(patches, (seeds, -1, rows * columns * batch))
    outputs = _affine(ops.reshape(kernel, (seeds, -1, layer.outputs)), bias, patches)
    return ops.reshape(outputs, (seeds, layer.outputs, rows, columns, batch))


def _max_pool(picture: Tensor, side: int) -> Tensor:
    """Windows at the right and lower edges may be smaller."""
    seeds, channels, height, width, batch = picture.shape
    if height % side or width % side:
        edges = ((0, 0), (0, 0), (0, -height % side), (0, -width % side), (0, 0))
        picture = ops.pad(picture, edges, constant_values=-1e30)
    rows, columns = math.ceil(height / side), math.ceil(width / side)
    windows = ops.reshape(picture, (seeds * channels, rows, side, columns, side, batch))
    return ops.reshape(ops.max(windows, axis=(2, 4)), (seeds, channels, rows, columns, batch))


def _resize(picture: Tensor, height: int, width: int) -> Tensor:
    dtype = keras.backend.standardize_dtype(picture.dtype)
    down = ops.convert_to_tensor(_resampling(picture.shape[2], height).astype(dtype))
    across = ops.convert_to_tensor(_resampling(picture.shape[3], width).astype(dtype))
    return ops.einsum("yh,schxb->scyxb", down, ops.einsum("xw,schwb->schxb", across, picture))


def _resampling(old: int, new: int) -> np.ndarray:
    """The (new, old) matrix that resamples one axis, with pixel centres at halves."""
    pixels = np.arange(old)
    if new >= old:
        centres = np.clip((np.arange(new)[:, None] + 0.5) * old / new - 0.5, 0, old - 1)
        return np.maximum(1 - np.abs(centres - pixels), 0)
    edges = np.arange(new + 1)[:, None] * old / new
    overlap = np.minimum(edges[1:], pixels + 1) - np.maximum(edges[:-1], pixels)
    return np.maximum(overlap, 0) * new / old
