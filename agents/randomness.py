"""Random numbers as a hash of (seed, counter, stream, position).

The engines' own generators take one seed a call and differ from each other. With a hash, a seed
draws the same numbers alone or in an ensemble, on either engine, before or after a resume.
"""

import math
from dataclasses import dataclass
from enum import IntEnum

import numpy as np
from keras import ops

from .engine import Tensor


class Stream(IntEnum):
    """What numbers are drawn for. Different streams are independent."""

    FIRST_STATE = 1
    RESET = 2
    ACTION = 3
    SHUFFLE = 4
    LATENT = 5
    EXPLORE = 6
    PARENT = 7
    MUTATION = 8
    CHANCE = 9
    LAYOUT = 10
    SHOTS = 11
    POLICY = 12
    CRITIC = 13
    GATES = 14


class Phase(IntEnum):
    TRAINING = 0
    PRETRAINING = 1
    PLAYING = 2
    PREDICTING = 3


@dataclass(frozen=True)
class Draws:
    """`seeds` and `counter` are (S,) integers. Every result is (S, *shape)."""

    seeds: Tensor
    counter: Tensor
    dtype: str
    phase: Phase = Phase.TRAINING

    def bits(self, stream: Stream, shape: tuple[int, ...]) -> Tensor:
        """23 random bits for each entry, as int32."""
        seeds, counter = ops.cast(self.seeds, "uint32"), ops.cast(self.counter, "uint32")
        first = _mix(_mix(seeds + np.uint32(0x9E3779B9)) + counter)
        second = _mix(_mix(counter + np.uint32(256 * self.phase + stream << 20)) ^ seeds)
        position = ops.cast(ops.arange(math.prod(shape)), "uint32")
        words = _mix(_mix(position[None] + first[:, None]) ^ second[:, None])
        return ops.reshape(ops.cast(ops.right_shift(words, 9), "int32"), (-1, *shape))

    def uniform(self, stream: Stream, shape: tuple[int, ...]) -> Tensor:
        """In [0, 1), and so far below 1 that n times it never rounds to n."""
        return ops.cast(self.bits(stream, shape), self.dtype) * 2.0**-23

    def gumbel(self, stream: Stream, shape: tuple[int, ...]) -> Tensor:
        """argmax(logits + gumbel) is a draw from softmax(logits)."""
        return -ops.log(-ops.log(self.uniform(stream, shape) + 2.0**-24))

    def normal(self, stream: Stream, shape: tuple[int, ...]) -> Tensor:
        return math.sqrt(2) * ops.erfinv(2 * self.uniform(stream, shape) + (2.0**-23 - 1))

    def integers(self, stream: Stream, shape: tuple[int, ...], below: Tensor) -> Tensor:
        return ops.cast(self.uniform(stream, shape) * ops.cast(below, self.dtype), "int32")

    def keys(self, shape: tuple[int, ...]) -> Tensor:
        """Whole numbers in floating point, each of which fixes all the shots of one step."""
        return ops.cast(self.bits(Stream.SHOTS, shape), self.dtype)

    def permutations(self, stream: Stream, count: int, length: int) -> Tensor:
        return ops.cast(ops.argsort(self.bits(stream, (count, length)), axis=-1), "int32")


def branched(keys: Tensor, stream: Stream, count: int) -> Tensor:
    """From keys (S, 1, B) to (S·count, 1, B): one for each of several circuits."""
    return ops.reshape(_keyed_bits(keys, stream, count), (-1, 1, keys.shape[2]))


def keyed_uniform(keys: Tensor, count: int) -> Tensor:
    """(S, count, B) in (0, 1), from keys (S, 1, B)."""
    return (_keyed_bits(keys, Stream.SHOTS, count) + 0.5) * 2.0**-23


def as_normal(uniform: Tensor) -> Tensor:
    return math.sqrt(2) * ops.erfinv(2 * uniform - 1)


def _keyed_bits(keys: Tensor, stream: Stream, count: int) -> Tensor:
    first = _mix(ops.cast(ops.cast(keys, "int32"), "uint32") + np.uint32(stream << 23))
    words = _mix(first + np.arange(count, dtype=np.uint32)[:, None] * np.uint32(0x9E3779B9))
    return ops.cast(ops.cast(ops.right_shift(words, 9), "int32"), keys.dtype)


def _mix(words: Tensor) -> Tensor:
    """A bijection of uint32, with the constants of Chris Wellons's lowbias32."""
    words = (words ^ ops.right_shift(words, 16)) * np.uint32(0x7FEB352D)
    words = (words ^ ops.right_shift(words, 15)) * np.uint32(0x846CA68B)
    return words ^ ops.right_shift(words, 16)
