"""A circuit with what surrounds it: latent → input weights → encoding → circuit → head."""

from dataclasses import dataclass
from typing import Literal

from . import layers
from .circuits.ansatz import build_ansatz, measuring, pooled
from .circuits.circuit import Circuit
from .circuits.custom import parse_gates
from .circuits.templates import qumode_policy
from .layers import Network, Shape
from .settings import CircuitSettings


@dataclass(frozen=True)
class Core:
    circuit: Circuit
    settings: CircuitSettings
    encodings: tuple[str, ...]
    """Of each latent value; none where the gates take the values as they are."""
    prefix: str
    """Of its weights' names."""
    head: str
    """As the setting, or "sum"."""
    outputs: int
    has_scale: bool
    input_shape: Shape
    """(uploads with weights of their own, latent values)."""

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
        differ = settings.input_weights and settings.reupload and not settings.gates
        shape = (settings.layers if differ else 1, len(encodings))
        named = () if circuit.is_photonic or settings.gates else tuple(encodings)
        return cls(circuit, settings, named, prefix, head, outputs, has_scale, shape)

    @property
    def readouts(self) -> int:
        """How many of the circuit's readouts the head uses."""
        every = self.circuit.num_readouts
        return every if self.head == "linear" else min(every, self.outputs)

    @property
    def last_layer(self) -> Network:
        stack = (layers.Dense(self.readouts, self.outputs),) if self.head == "linear" else ()
        return Network(f"{self.prefix}head", stack)

    @property
    def weight_shapes(self) -> dict[str, Shape]:
        shapes: dict[str, Shape] = {"circuit": (self.circuit.num_weights,)}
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


def make_circuit(chosen: CircuitSettings, backend: str, encodings: list[str]) -> Circuit:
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
    circuit = pooled(circuit) if chosen.pooling else circuit
    return measuring(circuit, chosen.readouts) if chosen.readouts else circuit
