"""Our networks against Keras's own layers."""

import keras
import numpy as np
import pytest
from keras import layers as theirs

from qrltui.agents import engine, layers
from qrltui.agents.networks import run_network

SEEDS, BATCH = 2, 3


def assert_matches(stack, reference, shape, convert=lambda layer, kernel: kernel):
    network, generator = layers.Network("net", stack), np.random.default_rng(0)
    weights = {
        name: generator.normal(0, 0.4, (SEEDS, *own)).astype("float32")
        for name, own in network.weight_shapes.items()
    }
    inputs = generator.normal(size=(SEEDS, BATCH, *shape)).astype("float32")
    columns = inputs.reshape(SEEDS, BATCH, -1).transpose(0, 2, 1)
    ours = np.asarray(engine.compiled(lambda w, x: run_network(network, w, x))(weights, columns))
    model = keras.Sequential([keras.Input(shape), *reference])
    assert model.count_params() == network.num_parameters
    for seed in range(SEEDS):
        own = (array[seed] for array in weights.values())
        for layer in (layer for layer in reference if layer.weights):
            layer.set_weights([convert(layer, next(own)), next(own)])
        expected = np.asarray(model(inputs[seed])).reshape(BATCH, -1)
        np.testing.assert_allclose(ours[seed].T, expected, atol=2e-4)


def test_perceptron():
    reference = [theirs.Dense(5, "tanh"), theirs.Dense(2, "sigmoid")]
    assert_matches(layers.perceptron([4, 5, 2], "tanh", "sigmoid"), reference, (4,))


@pytest.mark.tensorflow
@pytest.mark.parametrize(("image", "pool"), [((48, 48, 1), 4), ((14, 17, 3), 3)])
def test_conv_encoder(image, pool):
    reference = []
    for filters in (2, 3):
        reference += [theirs.Conv2D(filters, 3, padding="same", activation="leaky_relu")]
        reference += [theirs.MaxPool2D(pool, padding="same")]
    reference += [theirs.Flatten(), theirs.Dense(6)]
    assert_matches(layers.conv_encoder(image, (2, 3), pool, "leaky_relu", 6), reference, image)


@pytest.mark.tensorflow
def test_conv_decoder_is_the_papers_transposed_one():
    reference = [theirs.Dense(27, "relu"), theirs.Reshape((3, 3, 3))]
    for filters in (3, 2):
        reference += [theirs.Conv2DTranspose(filters, 3, padding="same", activation="relu")]
        reference += [theirs.UpSampling2D(4, interpolation="bilinear")]
    reference += [theirs.Conv2DTranspose(1, 3, padding="same")]

    def flipped(layer, kernel):
        return kernel[::-1, ::-1].swapaxes(2, 3) if kernel.ndim == 4 else kernel

    assert_matches(layers.conv_decoder((48, 48, 1), (2, 3), 4, "relu", 6), reference, (6,), flipped)


@pytest.mark.parametrize("image", [(48, 48, 1), (21, 34, 3)])
def test_cnn_control(image):
    reference = [
        theirs.Conv2D(filters, side, stride, "same", activation="tanh")
        for filters, side, stride in ((4, 8, 4), (2, 4, 2), (2, 3, 2))
    ]
    reference += [theirs.Flatten(), theirs.Dense(13, "tanh"), theirs.Dense(4)]
    assert_matches(layers.cnn_policy(image, (4, 2, 2), (13,), "tanh", 4), reference, image)


@pytest.mark.tensorflow
def test_shrinking_is_a_mean_over_areas():
    stack = (layers.Unflatten(12, 6, 2), layers.Shrink(4, 3), layers.Flatten())
    assert_matches(stack, [theirs.AveragePooling2D((3, 2))], (12, 6, 2))
