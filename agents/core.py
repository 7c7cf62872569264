"""A circuit with what surrounds it: latent → input weights → encoding → circuit → head."""

from dataclasses import dataclass, replace
from functools import cached_property
from itertools import count
from typing import Literal

from . import born, layers
from .circuits.ansatz import build_ansatz, measuring, pooled
from .circuits.circuit import Circuit, Input, Weight
from .circuits.custom import parse_gates
from .circuits.templates import qumode_policy
from .layers import Network, Shape
from .settings import CircuitSettings

_ACTOR_AXES = ("RY", "RZ", "RX")


@dataclass(frozen=True)
class Core:
    circuit: Circuit
    settings: CircuitSettings
    encodings: tuple[str, ...]
    """Of each value that it takes; none where the gates take the values as they are."""
    prefix: str
    """Of its weights' names."""
    head: str
    """As the setting, or "sum"."""
    outputs: int
    has_scale: bool
    input_shape: Shape
    """(uploads with inputs of their own, values)."""
    angles: Shape
    """The shape of the circuit's weights; empty if something else supplies its angles."""
    offered: int
    """How many readouts the head can use."""

    @classmethod
    def around(
        cls,
        circuit: Circuit,
        settings: CircuitSettings,
        encodings: list[str],
        prefix: str,
        head: str,
        outputs: int,
        has_scale: bool,
    ) -> "Core":
        uploads = settings.layers if settings.input_weights and settings.reupload else 1
        if settings.gates:
            uploads = -(-circuit.num_inputs // len(encodings))
        named = () if circuit.is_photonic or settings.gates else tuple(encodings)
        sizes = (uploads, len(encodings)), (circuit.num_weights,), circuit.num_readouts
        return cls(circuit, settings, named, prefix, head, outputs, has_scale, *sizes)

    @property
    def readouts(self) -> int:
        """How many of the circuit's readouts the head uses."""
        return min(self.offered, self.outputs) if self.is_per_output else self.offered

    @property
    def is_per_output(self) -> bool:
        """Whether each output has a readout of its own."""
        return self.head not in ("linear", *born.RULES)

    @property
    def last_layer(self) -> Network:
        stack = (layers.Dense(self.readouts, self.outputs),) if self.head == "linear" else ()
        return Network(f"{self.prefix}head", stack)

    @cached_property
    def weight_shapes(self) -> dict[str, Shape]:
        shapes: dict[str, Shape] = {"circuit": self.angles} if self.angles else {}
        if self.has_scale:
            shapes["output_scale"] = (1,)
        if self.settings.input_weights:
            shapes["input_weights"] = self.input_shape
        if self.head in ("weights", "bias"):
            shapes[f"head/{self.head}"] = (self.outputs,)
        own = {self.prefix + name: shape for name, shape in shapes.items()}
        return own | self.last_layer.weight_shapes


def wires_for(encoding: str, latent: int) -> int:
    return max((latent - 1).bit_length(), 1) if encoding == "amplitude" else latent


def make_circuit(
    chosen: CircuitSettings, backend: str, encodings: list[str], actions: int
) -> Circuit:
    latent = len(encodings)
    if chosen.gates:
        readout: Literal["z", "x", "p"] = chosen.quadrature if backend == "qumode" else "z"
        circuit = parse_gates(chosen.gates, latent, readout)
    elif backend == "qumode":
        shape = (latent, chosen.layers, chosen.reupload, chosen.squeezing, chosen.quadrature)
        circuit = qumode_policy(*shape, own_inputs=chosen.input_weights)
    else:
        on_wires = encodings[: wires_for(encodings[0], latent)]
        circuit = build_ansatz(
            chosen.ansatz, on_wires, chosen.layers, chosen.reupload, chosen.input_weights, latent
        )
    if chosen.head in born.RULES:
        return replace(circuit, observables=born.observables(chosen.head, circuit.wires, actions))
    circuit = pooled(circuit) if chosen.pooling else circuit
    return measuring(circuit, chosen.readouts) if chosen.readouts else circuit


def centralised(circuit: Circuit, actors: int, latent: int) -> Circuit:
    """`circuit` for a whole team's values: more actors add depth, not qubits.

    A rotation by a value becomes one for each actor's, about axes that take turns. Wherever
    `circuit` had `latent` inputs in a row, this has them for one actor after another.
    """
    gates = []
    for gate in circuit.gates:
        if not any(isinstance(angle, Input) for angle in gate.angles):
            gates.append(gate)
            continue
        for actor in range(actors):
            angles = tuple(
                Input((angle.index // latent * actors + actor) * latent + angle.index % latent)
                if isinstance(angle, Input)
                else angle
                for angle in gate.angles
            )
            name = (
                _ACTOR_AXES[(_ACTOR_AXES.index(gate.name) + actor) % 3]
                if gate.name in _ACTOR_AXES
                else gate.name
            )
            gates.append(replace(gate, name=name, angles=angles))
    return replace(circuit, gates=tuple(gates))


def programmable(circuit: Circuit, inputs: int) -> tuple[Circuit, list[Weight]]:
    """`circuit` with angles that differ from sample to sample.

    Each use of a weight becomes a further input, from number `inputs` on. Those uses come second.
    """
    uses = [angle for gate in circuit.gates for angle in gate.angles if isinstance(angle, Weight)]
    further = map(Input, count(inputs))
    gates = tuple(
        replace(
            gate, angles=tuple(next(further) if isinstance(a, Weight) else a for a in gate.angles)
        )
        for gate in circuit.gates
    )
    return replace(circuit, gates=gates), uses
