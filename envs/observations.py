"""Observations as the networks see them: one flat vector, made of named parts."""

import math
from collections.abc import Iterator
from typing import Any, Literal

import numpy as np
from gymnasium import spaces
from pydantic import BaseModel, ConfigDict

from .errors import InputError

WHOLE = "observation"
SMALLEST_IMAGE_SIDE = 8
# Some environments write the largest float for "no bound".
UNBOUNDED = 1e30
_MOST_LIMITS = 40
_NUMERIC = (spaces.Box, spaces.Discrete, spaces.MultiDiscrete, spaces.MultiBinary)


class Part(BaseModel):
    """A stretch of the flat vector. An image is (height, width, channels) with values in [0, 1]."""

    model_config = ConfigDict(frozen=True)

    name: str
    kind: Literal["numbers", "image", "category"]
    shape: tuple[int, ...]
    start: int
    is_unit: bool
    """All values lie in [0, 1], so they need no scaling."""
    limits: tuple[float | None, ...] = ()
    """max(|low|, |high|) of each value, or None if unbounded. Only for up to 40 numbers."""

    @property
    def size(self) -> int:
        return math.prod(self.shape)

    @property
    def span(self) -> slice:
        return slice(self.start, self.start + self.size)


class Flattener:
    """Turns observations of `space` into flat vectors. Each key of a Dict is a part."""

    def __init__(self, space: spaces.Space[Any]) -> None:
        self._leaves = [leaf for leaf in _leaves(space, ()) if _is_numeric(leaf[1])]
        if not self._leaves:
            raise InputError(
                f"its observations are {space}. Use an environment with Box, Discrete, "
                "Tuple or Dict observations.",
                "env.id",
            )
        parts: list[Part] = []
        for path, leaf in self._leaves:
            parts.append(_describe(path, leaf, sum(part.size for part in parts)))
        self.parts = tuple(parts)

    def batch(self, observations: Any) -> np.ndarray:
        """(n, size) for n observations."""
        (path, space), part = self._leaves[0], self.parts[0]
        if not path and isinstance(space, spaces.Box) and part.kind == "numbers":
            return np.array(observations, np.float64).reshape(len(observations), part.size)
        return np.stack([self(observation) for observation in observations])

    def __call__(self, observation: Any) -> np.ndarray:
        pieces = []
        for (path, space), part in zip(self._leaves, self.parts, strict=True):
            value = observation
            for key in path:
                value = value[key]
            pieces.append(_flatten(space, part, value))
        return pieces[0] if len(pieces) == 1 else np.concatenate(pieces)


def _leaves(space: Any, path: tuple[str, ...]) -> Iterator[tuple[tuple[str, ...], Any]]:
    if isinstance(space, spaces.Dict):
        for key, inner in space.items():
            yield from _leaves(inner, (*path, key))
    else:
        yield path, space


def _is_numeric(space: Any) -> bool:
    if isinstance(space, spaces.Tuple | spaces.Dict):
        return all(map(_is_numeric, space.values() if isinstance(space, spaces.Dict) else space))
    return isinstance(space, _NUMERIC)


def _describe(path: tuple[str, ...], space: Any, start: int) -> Part:
    name = "_".join(map(str, path)).replace(".", "_") or WHOLE
    if shape := _image_shape(space):
        return Part(name=name, kind="image", shape=shape, start=start, is_unit=True)
    flat: Any = spaces.flatten_space(space)
    is_unit = bool((flat.low >= 0).all() and (flat.high <= 1).all())
    kind: Any = "category" if isinstance(space, spaces.Discrete) else "numbers"
    limits = _limits(flat) if kind == "numbers" and flat.low.size <= _MOST_LIMITS else ()
    return Part(name=name, kind=kind, shape=flat.shape, start=start, is_unit=is_unit, limits=limits)


def _limits(flat: spaces.Box) -> tuple[float | None, ...]:
    reach = np.abs(np.array([flat.low, flat.high], float)).max(axis=0)
    return tuple(None if limit > UNBOUNDED else limit for limit in reach.tolist())


def _image_shape(space: Any) -> tuple[int, ...] | None:
    """(height, width, channels) if `space` holds pictures: a grid of values from 0 to 1 or 255."""
    if not isinstance(space, spaces.Box) or len(space.shape) not in (2, 3):
        return None
    if (space.low != 0).any() or space.high.max() not in (1, 255):
        return None
    shape = (*space.shape, 1)[:3]
    if _has_channels_first(space):
        shape = (*shape[1:], shape[0])
    return shape if min(shape[:2]) >= SMALLEST_IMAGE_SIDE else None


def _has_channels_first(space: Any) -> bool:
    return len(space.shape) == 3 and space.shape[0] < min(SMALLEST_IMAGE_SIDE, space.shape[2])


def _flatten(space: Any, part: Part, value: Any) -> np.ndarray:
    if not isinstance(space, spaces.Box):
        return np.asarray(spaces.flatten(space, value), np.float64)
    array = np.array(value, np.float64)  # A copy: an environment may change its own in place.
    if part.kind == "image":
        array = np.moveaxis(array, 0, -1) if _has_channels_first(space) else array
        array = array / space.high.max()
    return array.reshape(part.size)
