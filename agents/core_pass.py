"""The plain ways from latent values to outputs: a `Core`, or a network."""

import math
from typing import NamedTuple, Protocol

import numpy as np
from keras import ops

from qrltui.envs.task import Task

from . import born
from .circuits.simulators import Simulator
from .core import Core
from .engine import Tensor, Tree
from .layers import Network
from .networks import run_network
from .noise.simulator import NoisySimulator

Named = dict[str, Tensor]
# Rounding in the readouts hides any smaller probability.
_LEAST_PROBABILITY = 1e-7


class Context(NamedTuple):
    """What some passes need besides the latent values."""

    carried: Tensor = None  # (S, carried, B), as it was stored with each step
    follows: Tensor = None  # (S, 1, B): 1 where a step follows the one before it in its episode
    view: Tensor = None  # (S, size, B): the observation, with pictures made coarse
    window: int = 1
    """The batch is made of runs of this many consecutive steps."""
    keys: Tensor = None  # (S, 1, B): they pick a memory cell's shots; without them it is exact


class Outcome(NamedTuple):
    outputs: Tensor  # (S, outputs, B)
    readouts: Tensor  # (S, readouts, B): what the head read
    kept_norm: Tensor  # (S, 1, B)
    carried: Tree = ()  # (S, carried, B), after the step
    law: Tree = ()  # (S, ·, B): of one shot, while the readouts have yet to be sampled


class Pass(Protocol):
    def prepare(self, named: Named) -> Tree:
        """Do the work that no observation bears on."""

    def run(self, named: Named, prepared: Tree, latent: Tensor, context: Context) -> Outcome: ...


class NetworkPass:
    def __init__(self, network: Network) -> None:
        self._network = network

    def prepare(self, named: Named) -> Tree:
        return ()

    def run(self, named: Named, prepared: Tree, latent: Tensor, context: Context) -> Outcome:
        outputs = run_network(self._network, named, latent)
        return Outcome(outputs, outputs, ops.ones_like(outputs[:, :1]))


class CorePass:
    def __init__(
        self, core: Core, task: Task, simulator: Simulator, has_shots: bool = False
    ) -> None:
        self._core, self._task, self._simulator = core, task, simulator
        self._has_shots = has_shots

    def prepare(self, named: Named) -> Tree:
        return self._simulator.prepare(named[f"{self._core.prefix}circuit"])

    def run(self, named: Named, prepared: Tree, latent: Tensor, context: Context) -> Outcome:
        inputs = circuit_inputs(self._core, named, latent, self._task)
        if self._has_shots:
            assert isinstance(self._simulator, NoisySimulator)
            readouts, kept_norm, law = self._simulator.expect(prepared, inputs)
        else:
            (readouts, kept_norm), law = self._simulator.run(prepared, inputs), ()
        readouts = readouts[:, : self._core.readouts]
        outputs = head_outputs(self._core, named, readouts)
        return Outcome(outputs, readouts, kept_norm[:, None], law=law)

    def measure(
        self, named: Named, means: Tensor, law: Tensor, keys: Tensor
    ) -> tuple[Tensor, Tensor]:
        """The outputs and readouts of an `Outcome` again, from the shots that `keys` pick."""
        assert isinstance(self._simulator, NoisySimulator)
        readouts = self._simulator.sample(means, law, keys)
        return head_outputs(self._core, named, readouts), readouts


def circuit_inputs(core: Core, named: Named, latent: Tensor, task: Task) -> Tensor:
    """From (S, latent, B) to the circuit's inputs (S, inputs, B), one upload after another."""
    values = latent[:, None]
    if core.settings.input_weights:
        values = named[f"{core.prefix}input_weights"][..., None] * values
    elif core.input_shape[0] > 1:
        values = ops.tile(values, (1, core.input_shape[0], 1, 1))
    values = core.settings.input_scale * _mapped(core.settings.input_map, values, task)

    def takes(encoding: str) -> np.ndarray:
        return np.equal(core.encodings, encoding)[:, None]

    if "amplitude" in core.encodings:
        return _unit_vector(values[:, 0])
    if "basis" in core.encodings:
        values = ops.where(takes("basis"), math.pi * ops.cast(values >= 0, values.dtype), values)
    if "atan" in core.encodings:
        first = ops.where(takes("atan"), ops.arctan(values), values)
        values = ops.concatenate([first, ops.arctan(values * values)], axis=2)
    return ops.reshape(values, (latent.shape[0], -1, latent.shape[2]))


def head_outputs(core: Core, named: Named, readouts: Tensor) -> Tensor:
    """From (S, readouts, B) to (S, outputs, B)."""
    if core.head in born.RULES:
        signs = ops.cast(born.signs(core.outputs)[None], readouts.dtype)
        chances = (1 + ops.matmul(signs, readouts)) / core.outputs
        return ops.log(ops.maximum(chances, 0.0) + _LEAST_PROBABILITY)
    if core.settings.readout_map == "unit":
        readouts = (1 + readouts) / 2
    elif core.settings.readout_map == "tanh":
        readouts = ops.tanh(readouts)
    if core.has_scale:
        readouts = named[f"{core.prefix}output_scale"][:, :, None] * readouts
    match core.head:
        case "weights":
            return named["head/weights"][:, :, None] * readouts
        case "bias":
            return named["head/bias"][:, :, None] + readouts
        case "sum":
            return ops.sum(readouts, axis=1, keepdims=True)
    return run_network(core.last_layer, named, readouts)


def _mapped(name: str, values: Tensor, task: Task) -> Tensor:
    match name:
        case "tanh":
            return ops.tanh(values)
        case "arctan":
            # Made linear within 1e-6 of 0, where the cube root's slope is infinite.
            angle = ops.arctan(values)
            return 4 / math.pi * angle * ops.maximum(ops.abs(angle), 1e-6) ** (-2 / 3)
        case "range":
            limits = np.array([[limit or np.inf] for part in task.parts for limit in part.limits])
            within = values * ops.cast(math.pi / limits, values.dtype)
            return ops.where(np.isinf(limits), 2 * ops.arctan(values), within)
    return values


def _unit_vector(values: Tensor) -> Tensor:
    """The zero vector becomes the first basis vector."""
    is_zero = ops.sum(values * values, axis=1, keepdims=True) < 1e-24
    values = ops.where(is_zero, ops.cast(np.eye(values.shape[1], 1), values.dtype), values)
    return values / ops.sqrt(ops.sum(values * values, axis=1, keepdims=True))
