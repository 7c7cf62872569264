"""An agent's structure, worked out from its settings without a numerical framework."""

import math
from dataclasses import replace
from functools import cached_property
from itertools import accumulate
from typing import Literal

import numpy as np

from qrltui.envs.observations import Part
from qrltui.envs.task import Task

from . import layers
from .cells import GATES, Cell, make_cell
from .circuits.circuit import Circuit
from .circuits.templates import generator_circuit
from .coders import actor_parts, make_coder
from .core import Core, centralised, make_circuit, programmable
from .layers import Network, Shape
from .search.structure import LAYOUTS, Structure
from .settings import AgentSettings

GROUPS = (
    "encoder",
    "decoder",
    "circuit",
    "output_scale",
    "input_weights",
    "head",
    "memory",
    "structure",
    "mapping",
    "policy",
    "critic",
)
ACTION_NOISE = "head/log_spread"


class Blueprint:
    """The networks and the circuit that resolved `settings` describe.

    All weights of one seed lie in one flat vector, in the order of `weight_shapes`. A weight's
    name starts with its group. In a team each actor has all but the critic to itself, and the
    sizes here are one actor's.
    """

    def __init__(self, settings: AgentSettings, task: Task, is_settled: bool = False) -> None:
        self.settings, self.task, self.actors = settings, task, task.actors
        self.is_settled = is_settled
        """A search has ended, so only its winner is run."""
        self.coders = tuple(make_coder(settings, part) for part in actor_parts(task))
        self.latent = sum(coder.settings.latent for coder in self.coders)
        self.outputs = task.num_actions // self.actors

    @cached_property
    def encodings(self) -> list[str]:
        """How each value enters a qubit circuit: the latent ones, and then an LSTM's hidden."""
        parts, memory = [coder.settings for coder in self.coders], self.settings.memory
        hidden = [self.settings.circuit.encoding] * memory.size * memory.is_lstm
        return [*(part.encoding for part in parts for _ in range(part.latent)), *hidden]

    @cached_property
    def circuit(self) -> Circuit | None:
        """Policy and critic each run it with weights of their own, if they are quantum.

        Of a search, this is just one candidate.
        """
        chosen, backend = self.settings.circuit, self.settings.circuit_backend
        if backend == "classical":
            return None
        if chosen.generates:
            wires = max((self.policy.num_parameters - 1).bit_length(), 2)
            return generator_circuit(wires, chosen.layers)
        if self.structure:
            return self.structure.example
        return make_circuit(chosen, backend, self.encodings, self.outputs)

    @cached_property
    def structure(self) -> Structure | None:
        return None if self.settings.search.type == "none" else Structure(self.settings)

    @cached_property
    def policy_core(self) -> Core | None:
        chosen, memory = self.settings.circuit, self.settings.memory
        if chosen.backend == "classical" or chosen.generates:
            return None
        core = self._core("", chosen.head, self.outputs, chosen.output_scale)
        if memory.is_lstm:
            return replace(core, angles=(GATES + 1, *core.angles), offered=memory.size)
        if memory.type == "fastweights":
            return replace(core, angles=())
        return self.structure.fitted(core) if self.structure else core

    @cached_property
    def policy_circuits(self) -> dict[Circuit, int]:
        """What one decision simulates, and how many times. Of a search, its largest circuit."""
        circuit, memory = self.circuit, self.settings.memory
        if self.structure:
            return {self.structure.space.largest: self.structure.layouts}
        if not circuit or self.settings.circuit.backend == "classical":
            return {}
        if memory.type == "fastweights":
            circuit = programmable(circuit, circuit.num_inputs)[0]
        return {circuit: self.actors * (GATES + 1 if memory.is_lstm else 1)}

    @cached_property
    def critic_core(self) -> Core | None:
        """A quantum critic adds up as many readouts as the policy's circuit uses, or takes one."""
        kind = self.settings.critic.type
        if kind == "classical":
            return None
        if kind == "hybrid":
            core = self._core("critic/", "linear", 1, False)
        else:
            readouts = self.outputs if self.policy_core else 1
            core = self._core("critic/", "sum", readouts, self.settings.circuit.output_scale)
        if self.actors == 1:
            return core
        uploads, values = core.input_shape
        return replace(
            core,
            circuit=centralised(core.circuit, self.actors, values),
            encodings=core.encodings * self.actors,
            input_shape=(uploads, values * self.actors),
        )

    @cached_property
    def cell(self) -> Cell | None:
        if not self.settings.has_memory:
            return None
        view = sum(math.prod(self.coarse_shape(coder.part)) for coder in self.coders)
        circuit = self.circuit if self.policy_core else None
        return make_cell(self.settings, self.latent, view, circuit)

    @cached_property
    def policy(self) -> Network:
        """The classical control, or the network that a circuit generates. Otherwise empty."""
        chosen = self.settings.circuit
        if chosen.backend != "classical" and not chosen.generates:
            return Network("policy", ())
        if self.is_cnn:
            image = self.task.parts[0].shape
            stack = layers.cnn_policy(
                image, chosen.filters, chosen.hidden, chosen.activation, self.outputs
            )
        else:
            inputs = self.cell.outputs if self.cell else self.latent
            stack = layers.perceptron([inputs, *chosen.hidden, self.outputs], chosen.activation)
        return Network("policy", stack)

    @cached_property
    def mapping(self) -> Network:
        """Quantum-Train: from a basis state's bits and its probability to one of the weights."""
        assert self.circuit
        sizes = [self.circuit.wires + 1, *self.settings.circuit.mapping, 1]
        return Network(
            "mapping", layers.perceptron(sizes, self.settings.circuit.mapping_activation)
        )

    @property
    def is_cnn(self) -> bool:
        """Whether the policy is the paper's CNN, which reads a picture with no autoencoder."""
        is_one_picture = [part.kind for part in self.task.parts] == ["image"]
        chosen = self.settings.circuit
        is_network = chosen.backend == "classical" or chosen.generates
        return is_network and is_one_picture and not self.has_encoder

    @property
    def memory_size(self) -> int:
        """The numbers that follow each observation: what each actor carries, and then a 1.

        All are 0 at the start of an episode.
        """
        return self.actors * self.cell.carried + 1 if self.cell else 0

    @property
    def is_tabled(self) -> bool:
        """Whether a decision depends on a table's state alone, so equal states count once."""
        return self.task.stepping == "table" and not self.settings.has_memory

    @property
    def has_shots(self) -> bool:
        """Whether we sample the readouts. A device does that itself."""
        return self.settings.noise.shots > 0 and not self.settings.simulator.is_external

    @property
    def key_size(self) -> int:
        """With shots, a step's state ends in the key that picks them."""
        return int(self.has_shots)

    @property
    def stored_size(self) -> int:
        """The numbers that a rollout keeps of each step. A table's observation is its index."""
        is_table = self.task.stepping == "table"
        return (1 if is_table else self.task.observation_size) + self.memory_size + self.key_size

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
        return "probabilities" if self.settings.draws_actions else self.settings.method.outputs

    @property
    def critic_reads_latent(self) -> bool:
        """With no trained weights before it, the latent is the observation, fit for a circuit."""
        is_raw = not any(coder.encoder.weight_shapes for coder in self.coders)
        return self.settings.critic.input == "latent" or (is_raw and bool(self.critic_core))

    @property
    def is_photonic(self) -> bool:
        return self.settings.circuit_backend == "qumode"

    @property
    def guards_norm(self) -> bool:
        """Whether training holds the kept norm up, and raises the cutoff if that fails."""
        return self.is_photonic and not self.settings.circuit.fixed_cutoff

    @cached_property
    def critic(self) -> Network:
        """The classical critic, or the layer that fits what it reads to a quantum one's wires.

        A memory cell's outputs take the place of the latent values, or follow the observation.
        """
        chosen, recalled = self.settings.critic, self.cell.outputs if self.cell else 0
        inputs = sum(math.prod(self.coarse_shape(part)) for part in self.task.parts)
        inputs += self.actors * recalled
        if self.critic_reads_latent:
            inputs = self.actors * (recalled or self.latent)
        stack = layers.perceptron([inputs, *chosen.hidden, 1], chosen.activation)
        if core := self.critic_core:
            fits = self.critic_reads_latent and not self.cell
            stack = () if fits else (layers.Dense(inputs, core.input_shape[1], "tanh"),)
        return Network("critic", stack if self.settings.has_critic else ())

    def coarse_shape(self, part: Part) -> Shape:
        """The shape in which the critic, or a slow network, sees `part`."""
        if part.kind != "image":
            return part.shape
        side = self.settings.critic.image_side
        return (min(part.shape[0], side), min(part.shape[1], side), part.shape[2])

    @cached_property
    def actor_shapes(self) -> dict[str, Shape]:
        shapes: dict[str, Shape] = {}
        for network in [c.encoder for c in self.coders] + [c.decoder for c in self.coders]:
            shapes |= network.weight_shapes
        if self.settings.circuit.generates:
            assert self.circuit
            shapes |= {"circuit": (self.circuit.num_weights,)} | self.mapping.weight_shapes
        else:
            shapes |= (self.policy_core or self.policy).weight_shapes
        for extra in (self.cell, self.structure):
            shapes |= extra.weight_shapes if extra else {}
        return shapes | ({ACTION_NOISE: (self.outputs,)} if self.task.is_continuous else {})

    @cached_property
    def weight_shapes(self) -> dict[str, Shape]:
        """In a team, an actor's weights have the actors as their first axis."""
        team = (self.actors,) * (self.actors > 1)
        shapes = {name: (*team, *shape) for name, shape in self.actor_shapes.items()}
        shapes |= self.critic.weight_shapes
        return shapes | (self.critic_core.weight_shapes if self.critic_core else {})

    @cached_property
    def held_groups(self) -> tuple[str, ...]:
        """The groups that no learner changes."""
        held = [LAYOUTS] + ["structure"] * self.is_settled
        if self.settings.autoencoder.mode == "frozen":
            held += ["encoder", "decoder"]
        if self.settings.memory.type == "reservoir":
            held += ["circuit" if self.policy_core else "memory"]
        return tuple(held)

    def in_groups(self, *groups: str) -> np.ndarray:
        """Which weights of the flat vector belong to one of `groups`."""
        shapes = self.weight_shapes
        belongs = [group_of(name) in groups for name in shapes]
        return np.repeat(belongs, [math.prod(shape) for shape in shapes.values()])

    @cached_property
    def parameters(self) -> dict[str, int]:
        """How many weights each group has."""
        sizes = [(group_of(name), math.prod(shape)) for name, shape in self.weight_shapes.items()]
        return {group: sum(size for own, size in sizes if own == group) for group in GROUPS}

    @property
    def agent_parameters(self) -> int:
        """The paper's count, which leaves out the critic and the output scale."""
        counts = self.parameters
        return sum(counts.values()) - counts["critic"] - counts["output_scale"]

    def name_weights(self, flat: np.ndarray) -> dict[str, np.ndarray]:
        """From (seeds, weights) to an array (seeds, *shape) for each name."""
        shapes = self.weight_shapes
        pieces = zip(shapes.items(), np.split(flat, cuts(shapes), axis=1), strict=True)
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


def cuts(shapes: dict[str, Shape]) -> list[int]:
    """Where to split a flat vector into weights of these shapes."""
    return list(accumulate(map(math.prod, shapes.values())))[:-1]


def group_of(weight_name: str) -> str:
    return weight_name.partition("/")[0]
