"""An agent's structure, worked out from its settings without a numerical framework."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

import numpy as np

from qrltui.envs.observations import Part
from qrltui.envs.task import Task

from . import layers
from .circuits.circuit import Circuit
from .core import Core, make_circuit
from .layers import Network, Shape
from .settings import AgentSettings, PartSettings

GROUPS = (
    "encoder",
    "decoder",
    "circuit",
    "output_scale",
    "input_weights",
    "head",
    "policy",
    "critic",
)
ACTION_NOISE = "head/log_spread"


@dataclass(frozen=True)
class Coder:
    """The autoencoder of one part of the observation. Both networks end before any activation.

    A variational encoder gives means and then log variances. Some types have no decoder, and
    "none" has neither network.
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
    def encodings(self) -> list[str]:
        """How each latent value enters a qubit circuit."""
        parts = [coder.settings for coder in self.coders]
        return [part.encoding for part in parts for _ in range(part.latent)]

    @cached_property
    def circuit(self) -> Circuit | None:
        """Policy and critic each run it with weights of their own, if they are quantum."""
        backend = self.settings.circuit_backend
        if backend == "classical":
            return None
        return make_circuit(self.settings.circuit, backend, self.encodings)

    @cached_property
    def policy_core(self) -> Core | None:
        chosen = self.settings.circuit
        if chosen.backend == "classical":
            return None
        return self._core("", chosen.head, self.task.num_actions, chosen.output_scale)

    @cached_property
    def critic_core(self) -> Core | None:
        """A quantum critic adds up as many readouts as the policy's circuit uses, or takes one."""
        kind = self.settings.critic.type
        if kind == "classical":
            return None
        if kind == "hybrid":
            return self._core("critic/", "linear", 1, False)
        readouts = self.task.num_actions if self.policy_core else 1
        return self._core("critic/", "sum", readouts, self.settings.circuit.output_scale)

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
        return is_classical and is_one_picture and not self.has_encoder

    @property
    def stored_size(self) -> int:
        """The numbers that a rollout keeps of each observation. A table's has only its index."""
        return 1 if self.task.stepping == "table" else self.task.observation_size

    @property
    def has_encoder(self) -> bool:
        return any(coder.encoder.layers for coder in self.coders)

    @property
    def has_autoencoder(self) -> bool:
        return any(coder.decoder.layers for coder in self.coders)

    @property
    def output_kind(self) -> Literal["probabilities", "values", "scores", "actions"]:
        """What the policy's outputs stand for. Of values and scores, it takes the highest."""
        if self.task.is_continuous:
            return "actions"
        if self.settings.draws_actions:
            return "probabilities"
        return "values" if self.settings.method.has_gradient else "scores"

    @property
    def critic_reads_latent(self) -> bool:
        """With no trained weights before it, the latent is the observation, fit for a circuit."""
        is_raw = not any(coder.encoder.weight_shapes for coder in self.coders)
        return self.settings.critic.input == "latent" or (is_raw and bool(self.critic_core))

    @property
    def is_photonic(self) -> bool:
        return self.settings.circuit_backend == "qumode"

    @cached_property
    def critic(self) -> Network:
        """The classical critic, or the layer that fits observations to a quantum one's wires."""
        chosen = self.settings.critic
        views = sum(math.prod(self.critic_shape(part)) for part in self.task.parts)
        inputs = self.latent if self.critic_reads_latent else views
        stack = layers.perceptron([inputs, *chosen.hidden, 1], chosen.activation)
        if self.critic_core:
            stack = () if self.critic_reads_latent else (layers.Dense(views, self.latent, "tanh"),)
        return Network("critic", stack if self.settings.has_critic else ())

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
        shapes |= self.policy_core.weight_shapes if self.policy_core else self.policy.weight_shapes
        if self.task.is_continuous:
            shapes[ACTION_NOISE] = (self.task.num_actions,)
        shapes |= self.critic.weight_shapes
        return shapes | (self.critic_core.weight_shapes if self.critic_core else {})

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
        counts = self.parameters
        return sum(counts.values()) - counts["critic"] - counts["output_scale"]

    def name_weights(self, flat: np.ndarray) -> dict[str, np.ndarray]:
        """From (seeds, weights) to an array (seeds, *shape) for each name."""
        ends = np.cumsum([math.prod(shape) for shape in self.weight_shapes.values()])
        pieces = zip(self.weight_shapes.items(), np.split(flat, ends[:-1], axis=1), strict=True)
        return {name: piece.reshape(-1, *shape) for (name, shape), piece in pieces}

    def flatten_weights(self, named: dict[str, np.ndarray]) -> np.ndarray:
        """The inverse of `name_weights`."""
        pieces = [named[name].reshape(len(named[name]), -1) for name in self.weight_shapes]
        return np.concatenate(pieces, axis=1)

    def _core(self, prefix: str, head: str, outputs: int, has_scale: bool) -> Core:
        assert self.circuit
        return Core.around(
            self.circuit, self.settings.circuit, self.encodings, prefix, head, outputs, has_scale
        )

    def _coder(self, part: Part) -> Coder:
        chosen = self.settings.autoencoder
        own = chosen.parts.get(part.name) or PartSettings(
            type=chosen.type, latent=chosen.latent, encoding=self.settings.circuit.encoding
        )
        encoder, decoder = f"encoder/{part.name}", f"decoder/{part.name}"
        one_way: dict[str, tuple[layers.Layer, ...]] = {
            "none": (),
            "bits": (layers.Bits(part.size),),
            "linear": (layers.Dense(part.size, own.latent),),
            "mps": (layers.MatrixProduct(part.size, own.latent, chosen.bond),),
        }
        if own.type in one_way:
            squash = chosen.latent_activation if own.type in ("linear", "mps") else "linear"
            return Coder(
                part, own, Network(encoder, one_way[own.type]), Network(decoder, ()), squash
            )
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
        # Without a gradient nothing would train a decoder that does not come pretrained.
        has_decoder = self.settings.method.has_gradient or chosen.mode != "joint"
        networks = Network(encoder, stacks[0]), Network(decoder, stacks[1] if has_decoder else ())
        return Coder(part, own, *networks, chosen.latent_activation, last)


def group_of(weight_name: str) -> str:
    return weight_name.partition("/")[0]
