"""Observations as the networks see them: one flat vector, made of named parts."""

import math
from collections.abc import Iterator
from typing import Any, Literal, NamedTuple

import numpy as np
from gymnasium import spaces
from pydantic import BaseModel, ConfigDict

from .errors import InputError
from .pictures import UNBOUNDED, Picture, find_picture, picture_of_shape

WHOLE = "observation"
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


class Leaf(NamedTuple):
    """Where a part lies in the environment's own observation."""

    path: tuple[Any, ...]
    space: Any
    picture: Picture | None


class Flattener:
    """Turns observations of `space` into flat vectors.

    Each key of a Dict is a part, and so is each item of a Tuple that holds a picture. With a run's
    `stored` parts, the space is read as it was for that run.
    """

    def __init__(self, space: spaces.Space[Any], stored: tuple[Part, ...] = ()) -> None:
        known = {part.name: part for part in stored}
        self.leaves: list[Leaf] = []
        self._left_out: dict[str, Any] = {}
        for path, inner in _leaves(space, (), known):
            if not _is_numeric(inner):
                self._left_out[_name(path)] = inner
            elif part := known.get(_name(path)):
                self.leaves.append(Leaf(path, inner, picture_of_shape(inner, part.shape)))
            else:
                self.leaves.append(Leaf(path, inner, find_picture(inner)))
        if not self.leaves:
            raise InputError(
                f"its observations are {space}. Use an environment with Box, Discrete, "
                "Tuple or Dict observations.",
                "env.id",
            )
        parts: list[Part] = []
        for leaf in self.leaves:
            parts.append(_describe(leaf, sum(part.size for part in parts)))
        self.parts = tuple(parts)
        self.texts = [name for name, one in self._left_out.items() if _is_text(one)]
        """The keys that hold text, which is left out."""

    def check_whole(self) -> None:
        """Refuses a space of which more than text would be lost."""
        for name, space in self._left_out.items():
            if name not in self.texts:
                reason = (
                    f"the agent cannot see {name!r}, which is {space}. Give it a fixed size, or "
                    "leave it out with gymnasium.wrappers.FilterObservation."
                )
                raise InputError(reason, "env.id")
        names = [part.name for part in self.parts]
        for name in names:
            if names.count(name) > 1:
                reason = f"two parts of its observation would be named {name!r}. Rename a key."
                raise InputError(reason, "env.id")

    def batch(self, observations: Any) -> np.ndarray:
        """(n, size) for n observations."""
        (path, space, picture), part = self.leaves[0], self.parts[0]
        if not path and isinstance(space, spaces.Box) and not picture:
            return np.array(observations, np.float64).reshape(len(observations), part.size)
        return np.stack([self(observation) for observation in observations])

    def __call__(self, observation: Any) -> np.ndarray:
        pieces = []
        for leaf, part in zip(self.leaves, self.parts, strict=True):
            value = observation
            for key in leaf.path:
                value = value[key]
            pieces.append(_flatten(leaf, value).reshape(part.size))
        return pieces[0] if len(pieces) == 1 else np.concatenate(pieces)


def _leaves(
    space: Any, path: tuple[Any, ...], known: dict[str, Part]
) -> Iterator[tuple[tuple[Any, ...], Any]]:
    if isinstance(space, spaces.Dict):
        for key, one in space.items():
            yield from _leaves(one, (*path, key), known)
    elif isinstance(space, spaces.Tuple):
        inner = [leaf for at, one in enumerate(space) for leaf in _leaves(one, (*path, at), known)]
        if known:
            is_split = _name(path) not in known and any(_name(at) in known for at, _ in inner)
        else:
            is_split = any(find_picture(one) for _, one in inner)
        yield from inner if is_split else [(path, space)]
    else:
        yield path, space


def _name(path: tuple[Any, ...]) -> str:
    return "_".join(map(str, path)).replace(".", "_") or WHOLE


def _is_text(space: Any) -> bool:
    """Gymnasium's Text, or the likes of MiniGrid's MissionSpace."""
    return space.dtype is not None and space.dtype.kind == "U"


def _is_numeric(space: Any) -> bool:
    if isinstance(space, spaces.Tuple | spaces.Dict):
        return all(map(_is_numeric, space.values() if isinstance(space, spaces.Dict) else space))
    return isinstance(space, _NUMERIC)


def _describe(leaf: Leaf, start: int) -> Part:
    name, space = _name(leaf.path), leaf.space
    if leaf.picture:
        return Part(name=name, kind="image", shape=leaf.picture.shape, start=start, is_unit=True)
    flat: Any = spaces.flatten_space(space)
    is_unit = bool((flat.low >= 0).all() and (flat.high <= 1).all())
    kind: Any = "category" if isinstance(space, spaces.Discrete) else "numbers"
    limits = _limits(flat) if kind == "numbers" and flat.low.size <= _MOST_LIMITS else ()
    return Part(name=name, kind=kind, shape=flat.shape, start=start, is_unit=is_unit, limits=limits)


def _limits(flat: spaces.Box) -> tuple[float | None, ...]:
    reach = np.abs(np.array([flat.low, flat.high], float)).max(axis=0)
    return tuple(None if limit > UNBOUNDED else limit for limit in reach.tolist())


def _flatten(leaf: Leaf, value: Any) -> np.ndarray:
    if leaf.picture:
        return leaf.picture(value)
    if isinstance(leaf.space, spaces.Box):
        return np.array(value, np.float64)  # A copy: an environment may change its own in place.
    return np.asarray(spaces.flatten(leaf.space, value), np.float64)
