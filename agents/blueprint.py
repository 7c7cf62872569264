"""An agent's structure, worked out from its settings without a numerical framework."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from qrltui.envs.observations import Part
from qrltui.envs.task import Task

from . import layers
from .circuits.circuit import Circuit
from .circuits.templates import qubit_policy, qumode_policy
from .layers import Network, Shape
from .settings import AgentSettings, PartSettings

GROUPS = ("encoder", "decoder", "circuit", "output_scale", "policy", "critic")


@dataclass(frozen=True)
class Coder:
    """The autoencoder of one part of the observation. Both networks end before any activation.

    A variational encoder gives means and then log variances. With no autoencoder both networks
    are empty.
    """

    part: Part
    settings: PartSettings
    encoder: Network
    decoder: Network
    latent_activation: str = "linear"
    output_activation: str = "linear"


class Blueprint:
    """The networks and the circuit that resolved `settings` describe.

    All weights of one seed lie in one flat vector, in the order of `weight_shapes`. A weight's
    name starts with its group.
    """

    def __init__(self, settings: AgentSettings, task: Task) -> None:
        self.settings, self.task = settings, task
        self.coders = tuple(self._coder(part) for part in task.parts)
        self.latent = sum(coder.settings.latent for coder in self.coders)

    @cached_property
    def circuit(self) -> Circuit | None:
        chosen = self.settings.circuit
        if chosen.backend == "qumode":
            return qumode_policy(
                self.latent, chosen.layers, chosen.reupload, chosen.squeezing, chosen.quadrature
            )
        if chosen.backend == "qubit":
            parts = [coder.settings for coder in self.coders]
            gates = [part.encoding for part in parts for _ in range(part.latent)]
            varying = chosen.cnot_range == "varying"
            return qubit_policy(gates, chosen.layers, chosen.reupload, varying)
        return None

    @cached_property
    def policy(self) -> Network:
        """The classical control; empty for a hybrid agent."""
        chosen, actions = self.settings.circuit, self.task.num_actions
        if chosen.backend != "classical":
            return Network("policy", ())
        if self.is_cnn:
            image = self.task.parts[0].shape
            stack = layers.cnn_policy(
                image, chosen.filters, chosen.hidden, chosen.activation, actions
            )
        else:
            stack = layers.perceptron([self.latent, *chosen.hidden, actions], chosen.activation)
        return Network("policy", stack)

    @property
    def is_cnn(self) -> bool:
        """Whether the policy is the paper's CNN, which reads a picture with no autoencoder."""
        is_one_picture = [part.kind for part in self.task.parts] == ["image"]
        is_classical = self.settings.circuit.backend == "classical"
        return is_classical and is_one_picture and not self.has_autoencoder

    @property
    def has_autoencoder(self) -> bool:
        return any(coder.settings.type != "none" for coder in self.coders)

    @property
    def is_photonic(self) -> bool:
        return self.settings.circuit.backend == "qumode"

    @cached_property
    def critic(self) -> Network:
        chosen = self.settings.critic
        views = sum(math.prod(self.critic_shape(part)) for part in self.task.parts)
        inputs = self.latent if chosen.input == "latent" else views
        return Network("critic", layers.perceptron([inputs, *chosen.hidden, 1], chosen.activation))

    def critic_shape(self, part: Part) -> Shape:
        """The shape in which the critic sees `part`."""
        if part.kind != "image":
            return part.shape
        side = self.settings.critic.image_side
        return (min(part.shape[0], side), min(part.shape[1], side), part.shape[2])

    @cached_property
    def weight_shapes(self) -> dict[str, Shape]:
        shapes: dict[str, Shape] = {}
        for network in [c.encoder for c in self.coders] + [c.decoder for c in self.coders]:
            shapes |= network.weight_shapes
        if self.circuit:
            shapes["circuit"] = (self.circuit.num_weights,)
            if self.settings.circuit.output_scale:
                shapes["output_scale"] = (1,)
        return shapes | self.policy.weight_shapes | self.critic.weight_shapes

    @cached_property
    def parameters(self) -> dict[str, int]:
        """How many weights each group has."""
        counts = dict.fromkeys(GROUPS, 0)
        for name, shape in self.weight_shapes.items():
            counts[group_of(name)] += math.prod(shape)
        return counts

    @property
    def agent_parameters(self) -> int:
        """The paper's count, which leaves out the critic and the output scale."""
        return sum(self.parameters[group] for group in ("encoder", "decoder", "circuit", "policy"))

    def name_weights(self, flat: np.ndarray) -> dict[str, np.ndarray]:
        """From (seeds, weights) to an array (seeds, *shape) for each name."""
        ends = np.cumsum([math.prod(shape) for shape in self.weight_shapes.values()])
        pieces = zip(self.weight_shapes.items(), np.split(flat, ends[:-1], axis=1), strict=True)
        return {name: piece.reshape(-1, *shape) for (name, shape), piece in pieces}

    def flatten_weights(self, named: dict[str, np.ndarray]) -> np.ndarray:
        """The inverse of `name_weights`."""
        pieces = [named[name].reshape(len(named[name]), -1) for name in self.weight_shapes]
        return np.concatenate(pieces, axis=1)

    def _coder(self, part: Part) -> Coder:
        chosen = self.settings.autoencoder
        own = chosen.parts.get(part.name) or PartSettings(
            type=chosen.type, latent=chosen.latent, encoding=self.settings.circuit.encoding
        )
        encoder, decoder = f"encoder/{part.name}", f"decoder/{part.name}"
        if own.type == "none":
            return Coder(part, own, Network(encoder, ()), Network(decoder, ()))
        if own.type == "pca":
            down, up = layers.Dense(part.size, own.latent), layers.Dense(own.latent, part.size)
            return Coder(part, own, Network(encoder, (down,)), Network(decoder, (up,)))
        is_conv = part.kind == "image" and own.type != "dense"
        activation: str = chosen.activation
        if activation == "auto":
            activation = "leaky_relu" if is_conv else "tanh"
        outputs = own.latent * (2 if own.type == "variational" else 1)
        if is_conv:
            shape = (part.shape, chosen.filters, chosen.pool, activation)
            stacks = layers.conv_encoder(*shape, outputs), layers.conv_decoder(*shape, own.latent)
        else:
            stacks = (
                layers.perceptron([part.size, *chosen.hidden, outputs], activation),
                layers.perceptron([own.latent, *reversed(chosen.hidden), part.size], activation),
            )
        last: str = chosen.output_activation
        if last == "auto":
            last = "sigmoid" if part.kind == "image" else "linear"
        networks = Network(encoder, stacks[0]), Network(decoder, stacks[1])
        return Coder(part, own, *networks, chosen.latent_activation, last)


def group_of(weight_name: str) -> str:
    return weight_name.partition("/")[0]
