"""Memory cells: passes that carry numbers from step to step.

Each step is stored with what was carried into it, so any step can be run alone. Within a window
of consecutive steps the carried numbers are made anew instead, for a gradient to go back through.
"""

import math
from collections.abc import Callable

import numpy as np
from keras import ops

from . import engine
from .blueprint import Blueprint
from .cells import GAIN, GATES
from .circuits.simulators import Simulator
from .core import programmable
from .core_pass import Context, Named, Outcome, Pass, circuit_inputs, head_outputs
from .engine import Tensor, Tree
from .members import repeated
from .networks import run_network
from .noise.simulator import NoisySimulator
from .randomness import Stream, branched
from .simulators import Simulators

# From what is fixed, what is carried and a step's input, to rows that start with the next carried.
Step = Callable[[Tree, Tensor, Tensor], Tensor]


def recurrent_pass(blueprint: Blueprint, simulators: Simulators) -> Pass:
    if blueprint.settings.memory.is_lstm:
        return QuantumLSTM(blueprint, simulators) if blueprint.policy_core else LSTM(blueprint)
    if blueprint.policy_core:
        return QuantumFastWeights(blueprint, simulators)
    return FastWeights(blueprint)


class _CellPass:
    def __init__(self, blueprint: Blueprint) -> None:
        assert blueprint.cell
        self._blueprint, self._cell = blueprint, blueprint.cell

    def prepare(self, named: Named) -> Tree:
        return ()

    def _outcome(self, named: Named, read: Tensor, kept_norm: Tensor, carried: Tensor) -> Outcome:
        if core := self._blueprint.policy_core:
            outputs = head_outputs(core, named, read[:, : core.readouts])
        else:
            outputs = run_network(self._blueprint.policy, named, read)
        return Outcome(outputs, read, kept_norm, carried)


class LSTM(_CellPass):
    """Carries h and then c. With f, i, g and o made from the latent values and the last h:

    c ← σ(f)·c + σ(i)·tanh(g),  h ← σ(o)·tanh(c)
    """

    def run(self, named: Named, prepared: Tree, latent: Tensor, context: Context) -> Outcome:
        own = {name: named[name] for name in named if name.startswith(("memory", "input_weights"))}
        given = latent if context.keys is None else ops.concatenate([latent, context.keys], axis=1)
        rows = along_windows(self._step, (own, prepared), given, context)
        return self._outcome(named, rows[:, : self._cell.outputs], rows[:, -1:], rows[:, :-1])

    def _step(self, fixed: Tree, carried: Tensor, given: Tensor) -> Tensor:
        """h, c and the kept norm, from the latent values and, with shots, their key."""
        size = self._blueprint.latent
        latent, keys = (
            (given[:, :size], given[:, size:]) if given.shape[1] > size else (given, None)
        )
        (named, prepared), (h, c) = fixed, ops.split(carried, [self._cell.outputs], axis=1)
        gates, kept_norm = self._gates(named, prepared, latent, h, keys)
        f, i, g, o = ops.split(gates, GATES, axis=1)
        c = ops.sigmoid(f) * c + ops.sigmoid(i) * ops.tanh(g)
        h, kept_norm = self._hidden(named, prepared, ops.sigmoid(o) * ops.tanh(c), kept_norm, keys)
        return ops.concatenate([h, c, kept_norm], axis=1)

    def _gates(
        self, named: Named, prepared: Tree, x: Tensor, h: Tensor, keys: Tensor
    ) -> tuple[Tensor, Tensor]:
        of_x, of_h = self._cell.networks
        return run_network(of_x, named, x) + run_network(of_h, named, h), ops.ones_like(x[:, :1])

    def _hidden(
        self, named: Named, prepared: Tree, gated: Tensor, kept_norm: Tensor, keys: Tensor
    ) -> tuple[Tensor, Tensor]:
        return gated, kept_norm


class QuantumLSTM(LSTM):
    """f, i, g and o are each the readouts of a circuit on (latent, h), and h is the first readouts
    of a fifth on σ(o)·tanh(c). The four run as one, as S·4 seeds.
    """

    def __init__(self, blueprint: Blueprint, simulators: Simulators) -> None:
        super().__init__(blueprint)
        assert blueprint.policy_core
        self._core = blueprint.policy_core
        self._simulator = simulators.of_circuit(self._core.circuit)

    def prepare(self, named: Named) -> Tree:
        angles = named["circuit"]
        if "circuit" in self._blueprint.held_groups:
            angles = ops.stop_gradient(angles)
        of_gates = ops.reshape(angles[:, :GATES], (-1, angles.shape[2]))
        return self._simulator.prepare(of_gates), self._simulator.prepare(angles[:, GATES])

    def _gates(
        self, named: Named, prepared: Tree, x: Tensor, h: Tensor, keys: Tensor
    ) -> tuple[Tensor, Tensor]:
        inputs = self._inputs(named, ops.concatenate([x, h], axis=1))
        keys = None if keys is None else branched(keys, Stream.GATES, GATES)
        readouts, kept_norm = _read(self._simulator, prepared[0], repeated(inputs, GATES), keys)
        if GAIN in named:
            readouts *= ops.reshape(named[GAIN], (-1, 1, 1))
        seeds, _, batch = x.shape
        least = ops.min(ops.reshape(kept_norm, (seeds, GATES, batch)), axis=1, keepdims=True)
        return ops.reshape(readouts, (seeds, -1, batch)), least

    def _hidden(
        self, named: Named, prepared: Tree, gated: Tensor, kept_norm: Tensor, keys: Tensor
    ) -> tuple[Tensor, Tensor]:
        readouts, kept = _read(self._simulator, prepared[1], self._inputs(named, gated), keys)
        return readouts[:, : self._cell.outputs], ops.minimum(kept_norm, kept[:, None])

    def _inputs(self, named: Named, values: Tensor) -> Tensor:
        return circuit_inputs(self._core, named, values, self._blueprint.task)


class FastWeights(_CellPass):
    """Carries the weights θ of a fast layer, tanh(θ·latent), which a slow network rewrites:

    z = linear(observation),  θ ← θ + linear(z)·linear(z)ᵀ
    """

    def run(self, named: Named, prepared: Tree, latent: Tensor, context: Context) -> Outcome:
        slow, of_rows, of_columns = self._cell.networks
        z = run_network(slow, named, context.view)
        rows, columns = run_network(of_rows, named, z), run_network(of_columns, named, z)
        change = ops.reshape(rows[:, :, None] * columns[:, None], context.carried.shape)
        fast = along_windows(lambda _, before, added: before + added, (), change, context)
        read = self._fast(named, prepared, fast, latent, context.keys)
        return self._outcome(named, read, ops.ones_like(read[:, :1]), fast)

    def _fast(
        self, named: Named, prepared: Tree, fast: Tensor, latent: Tensor, keys: Tensor
    ) -> Tensor:
        seeds, size, batch = latent.shape
        return ops.tanh(ops.sum(ops.reshape(fast, (seeds, size, size, batch)) * latent[:, None], 2))


class QuantumFastWeights(FastWeights):
    """The fast layer is the circuit, and θ its angles, which differ from sample to sample."""

    def __init__(self, blueprint: Blueprint, simulators: Simulators) -> None:
        super().__init__(blueprint)
        assert blueprint.policy_core
        self._core = core = blueprint.policy_core
        inputs = math.prod(core.input_shape) * (2 if "atan" in core.encodings else 1)
        circuit, uses = programmable(core.circuit, inputs)
        self._simulator = simulators.of_circuit(circuit)
        identity = np.eye(self._cell.carried)
        self._angles_of = np.array([[use.factor * identity[use.index] for use in uses]])

    def prepare(self, named: Named) -> Tree:
        # The circuit has no weights left, but their shape gives the number of seeds.
        return self._simulator.prepare(named["memory/slow/0/bias"][:, :0])

    def _fast(
        self, named: Named, prepared: Tree, fast: Tensor, latent: Tensor, keys: Tensor
    ) -> Tensor:
        inputs = circuit_inputs(self._core, named, latent, self._blueprint.task)
        angles = ops.matmul(ops.cast(self._angles_of, fast.dtype), fast)
        return _read(self._simulator, prepared, ops.concatenate([inputs, angles], axis=1), keys)[0]


def _read(
    simulator: Simulator, prepared: Tree, inputs: Tensor, keys: Tensor
) -> tuple[Tensor, Tensor]:
    """The readouts and the kept norm. A cell goes on from its readouts, so it samples at once."""
    if keys is None:
        return simulator.run(prepared, inputs)
    assert isinstance(simulator, NoisySimulator)
    means, kept_norm, law = simulator.expect(prepared, inputs)
    return simulator.sample(means, law, keys), kept_norm


def along_windows(step: Step, fixed: Tree, inputs: Tensor, context: Context) -> Tensor:
    """`step` at each column of `inputs` (S, n, B). No gradient leaves a window or an episode."""
    if context.window == 1:
        return step(fixed, context.carried, inputs)

    def by_step(rows: Tensor) -> Tensor:
        return ops.moveaxis(ops.reshape(rows, (*rows.shape[:2], -1, context.window)), 3, 0)

    def advance(fixed: Tree, carried: Tensor, row: Tree) -> tuple[Tensor, Tensor]:
        given, stored, follows = row
        after = step(fixed, follows * carried + (1 - follows) * stored, given)
        return after[:, : carried.shape[1]], after

    steps = tuple(map(by_step, (inputs, context.carried, context.follows)))
    rows = engine.differentiable_scan(advance, fixed, steps[1][0], steps)
    return ops.reshape(ops.moveaxis(rows, 0, 3), (*rows.shape[1:3], inputs.shape[2]))
