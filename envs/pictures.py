"""Which Boxes hold pictures, and how each becomes (height, width, channels) in [0, 1]."""

import math
from typing import Any, NamedTuple

import numpy as np
from gymnasium import spaces

SMALLEST_SIDE = 8
# Some environments write the largest float for "no bound".
UNBOUNDED = 1e30
_MOST_COLOURS = 4


class Picture(NamedTuple):
    shape: tuple[int, ...]
    axes: tuple[int, ...]
    """The order of the Box's axes that gives rows, columns and then whatever makes channels."""
    low: float
    high: float

    def __call__(self, value: Any) -> np.ndarray:
        pixels = np.asarray(value, np.float64).transpose(self.axes)
        return (pixels - self.low) / (self.high - self.low)


def find_picture(space: Any) -> Picture | None:
    """A grid, or a stack of them, from 0 to 1 or 255; or a coloured one within any one range."""
    if not isinstance(space, spaces.Box) or len(space.shape) not in (2, 3, 4):
        return None
    picture = _read(space, _has_channels_first(space.shape[-3:]))
    if min(picture.shape[:2]) < SMALLEST_SIDE or (space.low != picture.low).any():
        return None
    if picture.low == 0 and picture.high in (1, 255):
        return picture
    has_colours = len(space.shape) > 2 and space.shape[picture.axes[-1]] <= _MOST_COLOURS
    has_range = (space.high == picture.high).all() and 0 < picture.high - picture.low < UNBOUNDED
    return picture if has_colours and has_range else None


def picture_of_shape(space: Any, shape: tuple[int, ...]) -> Picture | None:
    """The reading of `space` that gives `shape`, as a stored run has it."""
    if not isinstance(space, spaces.Box) or len(space.shape) not in (2, 3, 4):
        return None
    usual = _has_channels_first(space.shape[-3:])
    readings = (_read(space, is_first) for is_first in (usual, not usual))
    fitting = (one for one in readings if one.shape == shape and one.high - one.low < UNBOUNDED)
    return next(fitting, None)


def _read(space: spaces.Box, has_channels_first: bool) -> Picture:
    last = {2: (0, 1), 3: (0, 1, 2), 4: (1, 2, 0, 3)}
    first = {2: (0, 1), 3: (1, 2, 0), 4: (2, 3, 0, 1)}
    axes = (first if has_channels_first else last)[len(space.shape)]
    height, width, *others = (space.shape[axis] for axis in axes)
    shape = (height, width, math.prod(others))
    return Picture(shape, axes, float(space.low.min()), float(space.high.max()))


def _has_channels_first(shape: tuple[int, ...]) -> bool:
    if len(shape) < 3:
        return False
    first, rows, columns = shape
    is_stack = first < rows == columns or 2 * first < min(rows, columns)
    return first < min(SMALLEST_SIDE, columns) or is_stack
