import keras
import numpy as np
import pytest

from qrltui.agents import engine
from qrltui.agents.optimizers import Optimizer, clip_norm

KERAS = {
    "adam": (keras.optimizers.Adam, {"beta_1": 0.92}),
    "amsgrad": (keras.optimizers.Adam, {"beta_1": 0.92, "amsgrad": True}),
    # Keras adds its epsilon under the root.
    "rmsprop": (keras.optimizers.RMSprop, {"rho": 0.99, "epsilon": 1e-16}),
}


@pytest.mark.tensorflow
@pytest.mark.parametrize("rule", KERAS)
def test_rules_and_clipping_match_keras_seed_by_seed(rule):
    generator = np.random.default_rng(0)
    first = generator.normal(size=(2, 5)).astype("float32")
    gradients = generator.normal(size=(20, 2, 5)).astype("float32")
    # Only once the gradients have shrunk does AMSGrad part from Adam.
    gradients[3:] /= 1000
    rates, limits = np.float32([[0.01], [0.3]]), np.float32([[2.0], [0.0]])
    step = engine.compiled(lambda w, now, g: now.step(w, clip_norm(g, limits), rates, rule, 0.92))
    weights, state = first, Optimizer.start(first)
    for gradient in gradients:
        weights, state = step(weights, state, gradient)
    for seed, limit in enumerate([2.0, None]):
        variable, (kind, options) = keras.Variable(first[seed]), KERAS[rule]
        optimizer = kind(float(rates[seed, 0]), global_clipnorm=limit, **options)
        for gradient in gradients[:, seed]:
            optimizer.apply([keras.ops.convert_to_tensor(gradient)], [variable])
        np.testing.assert_allclose(np.asarray(weights)[seed], variable.numpy(), atol=1e-4)


@pytest.mark.tensorflow
def test_adam_takes_the_same_step_when_its_count_has_no_room_left():
    weights = np.ones((2, 1), "float32")
    state = Optimizer.start(weights)._replace(steps=np.int32([[10**6], [2**31 - 1]]))
    moved, after = engine.to_numpy(engine.compiled(lambda w, s: s.step(w, w, 0.1))(weights, state))
    assert moved[0] == moved[1] < 1 and after.steps.min() > 10**6
