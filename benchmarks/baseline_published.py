"""The "as published" agent: Keras networks, and a PennyLane or Piquasso circuit, run eagerly."""

from collections.abc import Callable
from typing import Any

import keras
import numpy as np
import tensorflow as tf
from baseline_ppo import Samples, Settings
from keras import layers

# (weights [layers, ...], latent [batch, wires]) -> readouts [batch, actions]
Circuit = Callable[[tf.Tensor, tf.Tensor], tf.Tensor]

# Otherwise every gradient spends time on hundreds of warnings about complex casts.
tf.get_logger().setLevel("ERROR")


def qubit_circuit(settings: Settings, actions: int) -> Circuit:
    import pennylane as qml

    wires = range(settings.autoencoder.latent)

    @qml.qnode(qml.device("default.qubit", wires), interface="tf", diff_method="backprop")
    def readouts(weights: tf.Tensor, latent: tf.Tensor) -> Any:
        for layer in tf.unstack(tf.reshape(weights, (-1, 1, len(wires), 3))):
            qml.AngleEmbedding(latent, wires, rotation="X")
            qml.StronglyEntanglingLayers(layer, wires)
        return [qml.expval(qml.Z(wire)) for wire in range(actions)]

    return lambda weights, latent: tf.stack(readouts(weights, latent), axis=1)


def qumode_circuit(settings: Settings, actions: int) -> Circuit:
    """Gate parameters do not broadcast, so only the encoding goes sample by sample."""
    import piquasso as pq

    modes, chosen = settings.autoencoder.latent, settings.circuit
    # In float32, Piquasso's gradients fail on mixed types.
    config = pq.Config(cutoff=chosen.cutoff, dtype=np.float64, validate=False)
    simulator = pq.PureFockSimulator(d=modes, config=config, connector=pq.TensorflowConnector())

    def encoding(sample: tf.Tensor, is_first: bool) -> list[Any]:
        gates = [pq.Vacuum()] if is_first else []
        for mode in range(modes):
            if is_first:
                gates.append(pq.Squeezing(chosen.squeezing, np.pi / 2).on_modes(mode))
            gates.append(pq.Displacement(sample[mode]).on_modes(mode))
        return gates

    def readouts(weights: tf.Tensor, latent: tf.Tensor) -> tf.Tensor:
        gates, samples = [], tf.unstack(latent)
        for index, layer in enumerate(tf.unstack(weights)):
            each = [encoding(sample, index == 0) for sample in samples]
            if len(each) == 1:
                gates += each[0]
            else:
                batch = pq.BatchApply if index else pq.BatchPrepare
                gates.append(batch([pq.Program(instructions=own) for own in each]))
            gates += pq.cvqnn.create_layers(layer[None]).instructions
        state = simulator.execute(pq.Program(instructions=gates)).state
        means = [tf.reshape(state.mean_position(mode), [-1]) for mode in range(actions)]
        return tf.stack(means, axis=1)

    return readouts


def dense(sizes: list[int], activation: str, last: str) -> list[layers.Layer]:
    hidden = [layers.Dense(size, activation) for size in sizes[:-1]]
    return [*hidden, layers.Dense(sizes[-1], last)]


def autoencoder(chosen: Settings, shape: tuple[int, ...]) -> tuple[list, list]:
    inner, latent, output = chosen.activation, chosen.latent_activation, chosen.output_activation
    if chosen.type == "dense":
        return (
            dense([*chosen.hidden, chosen.latent], inner, latent),
            dense([*reversed(chosen.hidden), shape[0]], inner, output),
        )
    side = shape[0] // chosen.pool ** len(chosen.filters)
    smallest = (side, side, chosen.filters[-1])
    encoder, decoder = [], [layers.Dense(int(np.prod(smallest)), inner), layers.Reshape(smallest)]
    for down, up in zip(chosen.filters, reversed(chosen.filters), strict=True):
        encoder.append(layers.Conv2D(down, 3, padding="same", activation=inner))
        encoder.append(layers.MaxPool2D(chosen.pool))
        # At stride 1 a transposed convolution is a convolution with the kernel flipped.
        decoder.append(layers.Conv2D(up, 3, padding="same", activation=inner))
        decoder.append(layers.UpSampling2D(chosen.pool, interpolation="bilinear"))
    return (
        [*encoder, layers.Flatten(), layers.Dense(chosen.latent, latent)],
        [*decoder, layers.Conv2D(shape[2], 3, padding="same", activation=output)],
    )


def critic(chosen: Settings, shape: tuple[int, ...]) -> list[layers.Layer]:
    stack = dense([*chosen.hidden, 1], chosen.activation, "linear")
    if len(shape) == 1:
        return stack
    return [layers.AveragePooling2D(shape[0] // chosen.image_side), layers.Flatten(), *stack]


class PublishedAgent:
    """Starts from qrltui's `weights`, so the two must have the same shapes throughout."""

    def __init__(self, settings: Settings, envs: Any, weights: dict[str, np.ndarray]) -> None:
        shape, actions = envs.single_observation_space.shape, int(envs.single_action_space.n)

        def network(part: str, inputs: tuple[int, ...], stack: list) -> keras.Model:
            model = keras.Sequential([keras.Input(inputs), *stack])
            model.set_weights([array for name, array in weights.items() if name.startswith(part)])
            return model

        down, up = autoencoder(settings.autoencoder, shape)
        self.settings = settings
        self.encoder = network("encoder", shape, down)
        self.decoder = network("decoder", (settings.autoencoder.latent,), up)
        self.critic = network("critic", shape, critic(settings.critic, shape))
        self.angles = keras.Variable(weights["circuit"].reshape(settings.circuit.layers, -1))
        build = qumode_circuit if settings.circuit.backend == "qumode" else qubit_circuit
        self.circuit = build(settings, actions)
        self.parts = {
            "encoder": self.encoder.weights,
            "decoder": self.decoder.weights,
            "circuit": [self.angles],
            "critic": self.critic.weights,
        }
        self.optimizers = {
            ("encoder", "decoder", "circuit"): keras.optimizers.Adam(
                settings.learner.learning_rate
            ),
            ("critic",): keras.optimizers.Adam(settings.critic.learning_rate),
        }

    def logits(self, latent: tf.Tensor) -> tf.Tensor:
        angles, latent = (tf.cast(values, "float64") for values in (self.angles.value, latent))
        return tf.cast(self.circuit(angles, latent), "float32")

    def probabilities(self, observations: np.ndarray) -> np.ndarray:
        return tf.nn.softmax(self.logits(self.encoder(observations))).numpy()

    def values(self, observations: np.ndarray) -> np.ndarray:
        return self.critic(observations).numpy()[:, 0]

    def loss(self, samples: Samples) -> tf.Tensor:
        """L_PPO + c_AE·L_AE, plus the critic's loss, which shares no weight with them."""
        learner, reach = self.settings.learner, self.settings.critic.value_clip
        latent = self.encoder(samples.observation)
        log_policy = tf.nn.log_softmax(self.logits(latent))
        chosen = tf.gather(log_policy, samples.action, batch_dims=1)
        ratio = tf.exp(chosen - samples.log_probability)
        clipped = tf.clip_by_value(ratio, 1 - learner.clip, 1 + learner.clip)
        surrogate = tf.minimum(ratio * samples.advantage, clipped * samples.advantage)
        entropy = -tf.reduce_sum(tf.exp(log_policy) * log_policy, axis=1)
        ppo_loss = -tf.reduce_mean(surrogate + learner.entropy * entropy)
        ae_loss = tf.reduce_mean(tf.square(self.decoder(latent) - samples.observation))

        value = self.critic(samples.observation)[:, 0]
        held = tf.clip_by_value(value, samples.value - reach, samples.value + reach)
        errors = tf.maximum(tf.square(value - samples.target), tf.square(held - samples.target))
        return ppo_loss + self.settings.autoencoder.c_ae * ae_loss + tf.reduce_mean(errors)

    def learn(self, samples: Samples) -> dict[str, list[tf.Tensor]]:
        with tf.GradientTape() as tape:
            loss = self.loss(samples)
        gradients = tape.gradient(loss, self.parts)
        for names, optimizer in self.optimizers.items():
            optimizer.apply(
                [gradient for name in names for gradient in gradients[name]],
                [weight for name in names for weight in self.parts[name]],
            )
        return gradients
