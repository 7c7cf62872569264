"""NumPy functions for exported scripts. A script gets a copy of those that it calls.

So each may use only `np`, and must not call another.
"""

import numpy as np


def numbers(value: np.ndarray, size: int) -> np.ndarray:
    flat = np.asarray(value, float).ravel()
    if flat.size != size or not np.isfinite(flat).all():
        raise ValueError(f"expected {size} finite numbers, and got {flat}")
    return flat


def one_hot(value: int, first: int, count: int) -> np.ndarray:
    flat = (np.arange(first, first + count) == np.asarray(value).item()).astype(float)
    if not flat.any():
        raise ValueError(f"expected a whole number from {first} to {first + count - 1}")
    return flat


def sigmoid(x: np.ndarray) -> np.ndarray:
    return (1 + np.tanh(x / 2)) / 2


def relu(x: np.ndarray) -> np.ndarray:
    return np.maximum(x, 0)


def leaky_relu(x: np.ndarray) -> np.ndarray:
    return np.maximum(x, 0.2 * x)


def softmax(x: np.ndarray) -> np.ndarray:
    odds = np.exp(x - x.max())
    return odds / odds.sum()


def dense(x: np.ndarray, w: dict, name: str) -> np.ndarray:
    return x @ w[f"{name}/kernel"] + w[f"{name}/bias"]


def convolve(picture: np.ndarray, w: dict, name: str, stride: int = 1) -> np.ndarray:
    """A picture is (rows, columns, channels). The padding is Keras's "same"."""
    kernel = w[f"{name}/kernel"]
    side = len(kernel)
    extra = [max(side - (size - 1) % stride - 1, 0) for size in picture.shape[:2]]
    padded = np.pad(picture, [*((n // 2, n - n // 2) for n in extra), (0, 0)])
    windows = np.lib.stride_tricks.sliding_window_view(padded, (side, side), (0, 1))
    return np.einsum("yxcij,ijco->yxo", windows[::stride, ::stride], kernel) + w[f"{name}/bias"]


def max_pool(picture: np.ndarray, side: int) -> np.ndarray:
    for axis in (0, 1):
        picture = np.maximum.reduceat(picture, np.arange(0, picture.shape[axis], side), axis)
    return picture


def shrink(picture: np.ndarray, height: int, width: int) -> np.ndarray:
    """Each new pixel is the mean over the area that it covers."""
    for axis, new in enumerate((height, width)):
        old = picture.shape[axis]
        fine = picture.swapaxes(0, axis).repeat(new, axis=0)
        picture = fine.reshape(new, old, *fine.shape[1:]).mean(axis=1).swapaxes(0, axis)
    return picture


def matrix_product(x: np.ndarray, w: dict, name: str) -> np.ndarray:
    """Each value blends two matrices. Their product, with a core in the middle, is an output."""
    ends, sites = w[f"{name}/ends"], w[f"{name}/sites"]
    row, column = ends[0] + x[[0, -1], None] * (ends[1] - ends[0])
    chain = sites[0] + x[1:-1, None, None] * (sites[1] - sites[0])
    middle = (len(chain) + 1) // 2
    for matrix in chain[:middle]:
        row = row @ matrix
    for matrix in chain[middle:][::-1]:
        column = matrix @ column
    return row @ w[f"{name}/core"] @ column


def binary_digits(x: np.ndarray, count: int) -> np.ndarray:
    """From a one-hot category to its digits as -1 and 1, the highest first."""
    return x @ (2 * (np.arange(len(x))[:, None] >> np.arange(count)[::-1] & 1) - 1)


def root_of_arctan(x: np.ndarray) -> np.ndarray:
    """4/pi times the cube root of arctan(x), but linear very near 0."""
    angle = np.arctan(x)
    return 4 / np.pi * angle * np.maximum(np.abs(angle), 1e-6) ** (-2 / 3)


def angles_in_range(x: np.ndarray, limits: np.ndarray) -> np.ndarray:
    return np.where(np.isinf(limits), 2 * np.arctan(x), np.pi * x / limits)


def unit_vector(x: np.ndarray) -> np.ndarray:
    """The zero vector becomes the first basis vector."""
    length = np.linalg.norm(x)
    return x / length if length >= 1e-12 else np.eye(1, len(x))[0]
