import keras
import numpy as np

from qrltui.agents import engine
from qrltui.agents.optimizers import Adam, clip_norm


def test_adam_and_clipping_match_keras_seed_by_seed():
    generator = np.random.default_rng(0)
    first = generator.normal(size=(2, 5)).astype("float32")
    gradients = generator.normal(size=(20, 2, 5)).astype("float32")
    rates, limits = np.float32([[0.01], [0.3]]), np.float32([[2.0], [0.0]])
    step = engine.compiled(lambda w, adam, g: adam.step(w, clip_norm(g, limits), rates))
    weights, adam = first, Adam.start(first)
    for gradient in gradients:
        weights, adam = step(weights, adam, gradient)
    for seed, limit in enumerate([2.0, None]):
        variable = keras.Variable(first[seed])
        optimizer = keras.optimizers.Adam(float(rates[seed, 0]), global_clipnorm=limit)
        for gradient in gradients[:, seed]:
            optimizer.apply([keras.ops.convert_to_tensor(gradient)], [variable])
        np.testing.assert_allclose(np.asarray(weights)[seed], variable.numpy(), atol=1e-4)
