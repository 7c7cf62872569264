"""Convolutions as matrix products, since no library convolution takes a seed axis.

A picture is (S, channels, height, width, B) and a kernel (S, side, side, inputs, outputs). With
so few channels the cost lies in copying pixels, so pooling and upsampling are folded into the
product, and no patches are made at full size.
"""

import math

import keras
import numpy as np
from keras import ops

from .engine import Tensor
from .layers import Conv


def convolve_pooled(layer: Conv, kernel: Tensor, picture: Tensor) -> Tensor:
    """One wider window yields all pool × pool results that a max-pool chooses from."""
    seeds, _, height, width, batch = picture.shape
    pool, step = layer.pool, layer.pool * layer.stride
    side = layer.side + pool - 1
    rows, columns = math.ceil(height / step), math.ceil(width / step)
    for axis in (3, 2):
        size = picture.shape[axis]
        overhang = (math.ceil(size / layer.stride) - 1) * layer.stride + layer.side - size
        picture = _windows(picture, axis, side, step, before=max(overhang, 0) // 2)
    # (S, C, rows, side, columns, side, B) -> (S, side·side·C, rows·columns·B)
    patches = ops.transpose(picture, (0, 3, 5, 1, 2, 4, 6))
    patches = ops.reshape(patches, (seeds, -1, rows * columns * batch))

    placed = np.stack([np.eye(side, layer.side, -shift) for shift in range(pool)])
    placements = _constant(np.einsum("ayi,bxj->abyxij", placed, placed), kernel)
    placements = ops.reshape(placements, (-1, layer.side**2))
    wide = ops.einsum("pk,skn->spn", placements, ops.reshape(kernel, (seeds, layer.side**2, -1)))
    wide = ops.transpose(ops.reshape(wide, (seeds, pool * pool, -1, layer.outputs)), (0, 1, 3, 2))
    results = ops.reshape(wide, (seeds, pool * pool * layer.outputs, -1)) @ patches
    results = ops.reshape(results, (seeds, pool * pool, layer.outputs, rows, columns, batch))
    if pool == 1:
        return results[:, 0]
    if height % pool or width % pool:
        down, across = (np.arange(n * pool).reshape(n, pool).T for n in (rows, columns))
        is_outside = (down >= height)[:, None, :, None] | (across >= width)[None, :, None, :]
        results += _constant(-1e30 * is_outside.reshape(-1, 1, rows, columns, 1), results)
    return ops.max(results, axis=1)


def convolve_enlarged(layer: Conv, kernel: Tensor, picture: Tensor) -> Tensor:
    """Mix channels on the small picture, tap by tap; then upsample and shift in one product."""
    assert layer.enlarged
    seeds, channels, height, width, batch = picture.shape
    side, outputs = layer.side, layer.outputs
    mixer = ops.reshape(ops.transpose(kernel, (0, 4, 1, 2, 3)), (seeds, -1, channels))
    taps = mixer @ ops.reshape(picture, (seeds, channels, -1))
    taps = ops.reshape(taps, (seeds, outputs, side, side, height, width, batch))
    taps = ops.transpose(taps, (0, 1, 2, 4, 3, 5, 6))
    taps = ops.reshape(taps, (seeds, outputs, side * height, side * width, batch))

    def shifted(old: int, new: int) -> np.ndarray:
        return np.hstack(
            [np.eye(new, k=tap - side // 2) @ _bilinear(old, new) for tap in range(side)]
        )

    return _resample(taps, shifted(height, layer.enlarged[0]), shifted(width, layer.enlarged[1]))


def shrink(picture: Tensor, height: int, width: int) -> Tensor:
    return _resample(picture, _areas(picture.shape[2], height), _areas(picture.shape[3], width))


def _windows(picture: Tensor, axis: int, side: int, step: int, before: int) -> Tensor:
    """Replace `axis` by (windows, side): a window every `step` pixels, from `before` outside."""
    head, (size, *tail) = tuple(picture.shape[:axis]), picture.shape[axis:]
    count, blocks = math.ceil(size / step), math.ceil(side / step)
    edges = [(0, 0)] * len(picture.shape)
    edges[axis] = (before, (count + blocks - 1) * step - size - before)
    rows = ops.reshape(ops.pad(picture, edges), (math.prod(head), -1, step, math.prod(tail)))
    pieces = [rows[:, block : block + count, : side - block * step] for block in range(blocks)]
    return ops.reshape(ops.concatenate(pieces, axis=2), (*head, count, side, *tail))


def _resample(picture: Tensor, down: np.ndarray, across: np.ndarray) -> Tensor:
    """Apply a (new, old) matrix along the height and another along the width."""
    picture = ops.einsum("xw,schwb->schxb", _constant(across, picture), picture)
    return ops.einsum("yh,schxb->scyxb", _constant(down, picture), picture)


def _bilinear(old: int, new: int) -> np.ndarray:
    centres = np.clip((np.arange(new)[:, None] + 0.5) * old / new - 0.5, 0, old - 1)
    return np.maximum(1 - np.abs(centres - np.arange(old)), 0)


def _areas(old: int, new: int) -> np.ndarray:
    pixels, edges = np.arange(old), np.arange(new + 1)[:, None] * old / new
    overlap = np.minimum(edges[1:], pixels + 1) - np.maximum(edges[:-1], pixels)
    return np.maximum(overlap, 0) * new / old


def _constant(array: np.ndarray, like: Tensor) -> Tensor:
    return ops.convert_to_tensor(array.astype(keras.backend.standardize_dtype(like.dtype)))
