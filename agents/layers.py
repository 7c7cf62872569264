"""Classical networks as data, so that they can be counted without a numerical framework."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

Shape = tuple[int, ...]

# (kernel side, stride) of the paper's CNN control.
CNN_WINDOWS = ((8, 4), (4, 2), (3, 2))


@dataclass(frozen=True)
class Dense:
    inputs: int
    outputs: int
    activation: str = "linear"

    @property
    def weight_shapes(self) -> dict[str, Shape]:
        return {"kernel": (self.inputs, self.outputs), "bias": (self.outputs,)}


@dataclass(frozen=True)
class Conv:
    """A convolution with "same" padding. At stride 1 it may take a neighbouring step along."""

    inputs: int
    outputs: int
    activation: str
    side: int = 3
    stride: int = 1
    pool: int = 1
    """Afterwards, the side of a max-pool. Windows at the right and lower edges may be smaller."""
    enlarged: tuple[int, int] | None = None
    """Beforehand, the height and width of a bilinear upsampling."""

    @property
    def weight_shapes(self) -> dict[str, Shape]:
        kernel = (self.side, self.side, self.inputs, self.outputs)
        return {"kernel": kernel, "bias": (self.outputs,)}


@dataclass(frozen=True)
class Shrink:
    """Each new pixel is the mean over its area."""

    height: int
    width: int


@dataclass(frozen=True)
class Unflatten:
    """From a vector in (row, column, channel) order to a picture."""

    height: int
    width: int
    channels: int


@dataclass(frozen=True)
class Flatten:
    """The inverse of `Unflatten`."""


@dataclass(frozen=True)
class MatrixProduct:
    """x_k = M₁ ⋯ M_m · C_k · M_{m+1} ⋯ M_n, where M_j = (1 − v_j)·A_j + v_j·B_j for input v_j.

    The first and last M are vectors, and C stands in the middle.
    """

    inputs: int
    outputs: int
    bond: int

    @property
    def weight_shapes(self) -> dict[str, Shape]:
        square = (self.bond, self.bond)
        sites = (2, self.inputs - 2, *square)
        return {"ends": (2, 2, self.bond), "sites": sites, "core": (self.outputs, *square)}


@dataclass(frozen=True)
class Bits:
    """From a one-hot category to its number's binary digits as ±1, the highest first."""

    inputs: int

    @property
    def outputs(self) -> int:
        return max((self.inputs - 1).bit_length(), 1)


Layer = Dense | Conv | Shrink | Unflatten | Flatten | MatrixProduct | Bits


@dataclass(frozen=True)
class Network:
    """Layers from vector to vector. Its weights are named like `name`/i/kernel."""

    name: str
    layers: tuple[Layer, ...]

    @property
    def weight_shapes(self) -> dict[str, Shape]:
        """In Keras's layout; i counts only the layers that have weights."""
        weighted = [one for one in self.layers if isinstance(one, Dense | Conv | MatrixProduct)]
        return {
            f"{self.name}/{index}/{name}": shape
            for index, layer in enumerate(weighted)
            for name, shape in layer.weight_shapes.items()
        }

    @property
    def num_parameters(self) -> int:
        return sum(map(math.prod, self.weight_shapes.values()))


def perceptron(sizes: Sequence[int], activation: str, last: str = "linear") -> tuple[Layer, ...]:
    activations = [activation] * (len(sizes) - 2) + [last]
    return tuple(
        Dense(inputs, outputs, name)
        for (inputs, outputs), name in zip(pairwise(sizes), activations, strict=True)
    )


def conv_encoder(
    image: Shape, filters: Sequence[int], pool: int, activation: str, outputs: int
) -> tuple[Layer, ...]:
    layers: list[Layer] = [Unflatten(*image)]
    for inputs, count in pairwise([image[2], *filters]):
        layers.append(Conv(inputs, count, activation, pool=pool))
    height, width = _shrunk(image, pool ** len(filters))
    return (*layers, Flatten(), Dense(height * width * filters[-1], outputs))


def conv_decoder(
    image: Shape, filters: Sequence[int], pool: int, activation: str, latent: int
) -> tuple[Layer, ...]:
    """At stride 1 a transposed convolution is a convolution with the kernel flipped."""
    height, width = _shrunk(image, pool ** len(filters))
    layers: list[Layer] = [
        Dense(latent, height * width * filters[-1], activation),
        Unflatten(height, width, filters[-1]),
    ]
    channels = [filters[-1], *reversed(filters), image[2]]
    for step, (inputs, count) in enumerate(pairwise(channels)):
        sides = _shrunk(image, pool ** (len(filters) - step)) if step else None
        name = activation if step < len(filters) else "linear"
        layers.append(Conv(inputs, count, name, enlarged=sides))
    return (*layers, Flatten())


def cnn_policy(
    image: Shape, filters: Sequence[int], hidden: Sequence[int], activation: str, actions: int
) -> tuple[Layer, ...]:
    convolutions = [
        Conv(inputs, count, activation, *window)
        for (inputs, count), window in zip(pairwise([image[2], *filters]), CNN_WINDOWS, strict=True)
    ]
    height, width = _shrunk(image, math.prod(stride for _, stride in CNN_WINDOWS))
    head = perceptron([height * width * filters[-1], *hidden, actions], activation)
    return (Unflatten(*image), *convolutions, Flatten(), *head)


def _shrunk(image: Shape, factor: int) -> tuple[int, int]:
    return math.ceil(image[0] / factor), math.ceil(image[1] / factor)
