"""Running the networks of `layers`, each seed with its own weights.

A vector is (seeds, features, batch) and a picture is (seeds, channels, height, width, batch).
With the batch last, even a network of two channels fills the processor's vector lanes.
"""

from collections.abc import Mapping

import keras
import numpy as np
from keras import ops

from .convolution import convolve_enlarged, convolve_pooled, shrink
from .engine import Tensor
from .layers import Bits, Conv, Dense, Flatten, MatrixProduct, Network, Shrink, Unflatten
from .matrix_product import contract
from .products import product


def activate(name: str, values: Tensor) -> Tensor:
    return keras.activations.get(name)(values)


def run_network(network: Network, weights: Mapping[str, Tensor], values: Tensor) -> Tensor:
    own = (weights[name] for name in network.weight_shapes)
    seeds, batch = values.shape[0], values.shape[-1]
    for layer in network.layers:
        match layer:
            case Dense():
                values = (
                    product(ops.transpose(next(own), (0, 2, 1)), values) + next(own)[:, :, None]
                )
                values = activate(layer.activation, values)
            case Conv():
                convolve = convolve_enlarged if layer.enlarged else convolve_pooled
                values = convolve(layer, next(own), values) + next(own)[:, :, None, None, None]
                # Every activation is monotonic, so it may follow the max-pool, on fewer pixels.
                values = activate(layer.activation, values)
            case MatrixProduct():
                values = contract(next(own), next(own), next(own), values)
            case Bits():
                digits = np.arange(layer.inputs) >> np.arange(layer.outputs)[::-1, None] & 1
                values = ops.matmul(ops.cast(2 * digits[None] - 1, values.dtype), values)
            case Shrink():
                values = shrink(values, layer.height, layer.width)
            case Unflatten():
                shape = (seeds, layer.height, layer.width, layer.channels, batch)
                values = ops.transpose(ops.reshape(values, shape), (0, 3, 1, 2, 4))
            case Flatten():
                values = ops.reshape(ops.transpose(values, (0, 2, 3, 1, 4)), (seeds, -1, batch))
    return values
