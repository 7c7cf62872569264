"""The structure of a memory cell, without a numerical framework. `recurrence` runs it."""

from dataclasses import dataclass

from .circuits.circuit import Circuit
from .layers import Dense, Network, Shape
from .settings import AgentSettings

# Forget, input, candidate and output. A quantum LSTM has one more circuit, which makes h.
GATES = 4
GAIN = "memory/gain"


@dataclass(frozen=True)
class Cell:
    carried: int
    """How many numbers go from step to step."""
    outputs: int
    """How many the head reads."""
    networks: tuple[Network, ...] = ()
    has_gain: bool = False

    @property
    def weight_shapes(self) -> dict[str, Shape]:
        shapes: dict[str, Shape] = {GAIN: (GATES,)} if self.has_gain else {}
        return shapes | {k: s for own in self.networks for k, s in own.weight_shapes.items()}


def make_cell(settings: AgentSettings, latent: int, view: int, circuit: Circuit | None) -> Cell:
    """`view` is the size of the observation as a slow network sees it."""
    size = settings.memory.size
    if settings.memory.is_lstm and circuit:
        return Cell(size + circuit.wires, size, has_gain=settings.memory.gain > 0)
    if settings.memory.is_lstm:
        sides = {"input": (latent, GATES * size), "recurrent": (size, GATES * size)}
        return Cell(2 * size, size, _dense(sides))
    rows, fast, outputs = latent, latent * latent, latent
    if circuit:
        fast, outputs = circuit.num_weights, circuit.num_readouts
        rows = 1 if fast % settings.circuit.layers else settings.circuit.layers
    sides = {"slow": (view, size), "rows": (size, rows), "columns": (size, fast // rows)}
    return Cell(fast, outputs, _dense(sides))


def _dense(sides: dict[str, tuple[int, int]]) -> tuple[Network, ...]:
    return tuple(Network(f"memory/{name}", (Dense(*own),)) for name, own in sides.items())
