"""One simulator on one task, in a process of its own. `circuit_speed.py` starts these.

The task is the sum of all readouts over a batch, and perhaps its gradient in the weights and the
inputs, in float32. Each builder returns a function that does it and gives NumPy arrays. Imports
are inside the builders because each environment holds only its own simulator.
"""

import json
import sys
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
from turns import answer, peak_megabytes

Work = Callable[[], Any]
SAMPLE_SECONDS = 0.2
# Makes each pass of a compiled loop depend on the one before, without changing any float32 value.
NUDGE = 1e-30


@dataclass(frozen=True)
class Task:
    """`cutoff` is 0 for qubits. A compiled simulator repeats the task `loop` times in one call."""

    wires: int
    layers: int
    cutoff: int
    batch: int
    gradient: bool
    loop: int

    def arrays(self) -> tuple[np.ndarray, np.ndarray]:
        """Weights [layers, ...] and inputs [batch, wires]."""
        rng, wires = np.random.default_rng(0), self.wires
        if self.cutoff:
            weights = rng.normal(0, 0.1, (self.layers, 2 * (wires**2 - 1) + 4 * wires))
        else:
            weights = rng.normal(0, 1, (self.layers, wires, 3))
        return weights.astype("float32"), rng.normal(0, 0.3, (self.batch, wires)).astype("float32")

    def reach(self, layer: int) -> int:
        return layer % (self.wires - 1) + 1


def repeated(evaluate: Any, task: Task, while_loop: Any) -> Any:
    """`evaluate(weights, inputs) -> (value, *gradients)`, `task.loop` times over."""

    def advance(carry: Any) -> Any:
        count, point, results = carry
        return count + 1, point, evaluate(*(array + NUDGE * results[0] for array in point))

    def run(*point: Any) -> Any:
        first = evaluate(*point)
        if task.loop == 1:
            return first
        return while_loop(lambda carry: carry[0] < task.loop, advance, (1, point, first))[2]

    return run


def qrltui(task: Task, engine_name: str) -> Work:
    from qrltui.agents.startup import choose_engine

    choose_engine(engine_name)
    from keras import ops

    from qrltui.agents import engine
    from qrltui.agents.circuits.fock import FockSimulator
    from qrltui.agents.circuits.statevector import StateVectorSimulator
    from qrltui.agents.circuits.templates import qubit_policy, qumode_policy

    def total(point: Any) -> Any:
        if task.cutoff:
            circuit = qumode_policy(task.wires, task.layers, quadrature="x")
            simulator = FockSimulator(circuit, task.cutoff, "float32")
        else:
            circuit = qubit_policy(["RY"] * task.wires, task.layers)
            simulator = StateVectorSimulator(circuit, "float32")
        prepared = simulator.prepare(ops.reshape(point[0], (1, -1)))
        value = ops.sum(simulator.run(prepared, ops.transpose(point[1])[None])[0])
        return value, value

    def evaluate(*point: Any) -> Any:
        if not task.gradient:
            return total(point)[:1]
        gradients, value = engine.gradient(total, point)
        return value, *gradients

    run = engine.compiled(repeated(evaluate, task, engine.while_loop))
    point = engine.to_tensors(task.arrays())
    return lambda: [np.asarray(result) for result in run(*point)]


def under_jax_jit(readouts: Any, task: Task) -> Work:
    import jax

    def total(*point: Any) -> Any:
        return sum(leaf.sum() for leaf in jax.tree.leaves(readouts(*point))).astype("float32")

    def evaluate(*point: Any) -> Any:
        if not task.gradient:
            return (total(*point),)
        value, gradients = jax.value_and_grad(total, (0, 1))(*point)
        return value, *gradients

    run = jax.jit(repeated(evaluate, task, jax.lax.while_loop))
    point = jax.device_put(task.arrays())
    return lambda: [np.asarray(result) for result in run(*point)]


def pennylane_layers(task: Task, weights: Any, inputs: Any) -> None:
    import pennylane as qml

    for layer in range(task.layers):
        qml.AngleEmbedding(inputs, range(task.wires), rotation="Y")
        qml.StronglyEntanglingLayers(weights[layer][None], range(task.wires), [task.reach(layer)])


def default_qubit(task: Task, vmap: bool) -> Work:
    import jax
    import pennylane as qml

    @qml.qnode(qml.device("default.qubit", task.wires), interface="jax", diff_method="backprop")
    def readouts(weights: Any, inputs: Any) -> Any:
        pennylane_layers(task, weights, inputs)
        return [qml.expval(qml.Z(wire)) for wire in range(task.wires)]

    return under_jax_jit(jax.vmap(readouts, (None, 0)) if vmap else readouts, task)


def lightning(task: Task) -> Work:
    """Straight on the device, with ready-made tapes and one observable: a single adjoint pass."""
    import pennylane as qml

    device = qml.device("lightning.qubit", task.wires, c_dtype=np.complex64)
    config = device.setup_execution_config(qml.devices.ExecutionConfig(gradient_method="adjoint"))
    total = qml.expval(qml.sum(*map(qml.Z, range(task.wires))))
    weights, inputs = task.arrays()
    tapes = []
    for sample in inputs:
        script = qml.tape.make_qscript(pennylane_layers)(task, weights, sample)
        (tape,), _ = qml.transforms.decompose(script, gate_set={"RY", "RZ", "CNOT"})
        tapes.append(
            qml.tape.QuantumScript(
                tape.operations, [total], trainable_params=range(tape.num_params)
            )
        )

    def work() -> Any:
        values, slopes = device.execute_and_compute_derivatives(tapes, config)
        slopes = np.reshape(slopes, (task.batch, task.layers, 4 * task.wires))
        return np.sum(values), slopes[..., task.wires :].sum(0), slopes[..., : task.wires].sum(1)

    return work


def tensorcircuit(task: Task) -> Work:
    import jax
    import tensorcircuit as tc

    tc.set_backend("jax")
    tc.set_dtype("complex64")
    signs = 1 - 2 * (np.arange(2**task.wires)[:, None] >> np.arange(task.wires)[::-1] & 1)

    def readouts(weights: Any, inputs: Any) -> Any:
        circuit = tc.Circuit(task.wires)
        for layer in range(task.layers):
            for wire in range(task.wires):
                circuit.ry(wire, theta=inputs[wire])
                for axis, gate in enumerate((circuit.rz, circuit.ry, circuit.rz)):
                    gate(wire, theta=weights[layer, wire, axis])
            for wire in range(task.wires):
                circuit.cnot(wire, (wire + task.reach(layer)) % task.wires)
        # One contraction serves every wire's ⟨Z⟩.
        state = circuit.state()
        return (state.real**2 + state.imag**2) @ signs.astype("float32")

    return under_jax_jit(jax.vmap(readouts, (None, 0)), task)


def piquasso(task: Task, compiled: bool) -> Work:
    import piquasso as pq

    connector = pq.JaxConnector() if compiled else pq.NumpyConnector()
    config = pq.Config(cutoff=task.cutoff, dtype=np.float32, validate=False)
    simulator = pq.PureFockSimulator(d=task.wires, config=config, connector=connector)

    def readouts(weights: Any, inputs: Any) -> Any:
        with pq.Program() as program:
            pq.Q() | pq.Vacuum()
            for layer in range(task.layers):
                for mode in range(task.wires):
                    if layer == 0:
                        pq.Q(mode) | pq.Squeezing(0.5, np.pi / 2)
                    pq.Q(mode) | pq.Displacement(inputs[mode])
                pq.Q() | pq.cvqnn.create_layers(weights[layer][None])
        state = simulator.execute(program).state
        return [state.mean_position(mode) for mode in range(task.wires)]

    if compiled:
        import jax

        return under_jax_jit(jax.vmap(readouts, (None, 0)), task)
    weights, inputs = task.arrays()
    return lambda: [np.sum([readouts(weights, sample) for sample in inputs])]


@dataclass(frozen=True)
class Contender:
    """Without `packages` it runs in this project's environment."""

    build: Callable[[Task], Work]
    accepts: Callable[[Task], bool]
    packages: tuple[str, ...] = ()
    compiled: bool = True


def on_qubits(task: Task) -> bool:
    return not task.cutoff


JAX, PENNYLANE, PIQUASSO = "jax==0.10.*", "pennylane==0.45.*", "piquasso==8.1.*"
CONTENDERS = {
    "qrltui-tensorflow": Contender(partial(qrltui, engine_name="tensorflow"), lambda task: True),
    "qrltui-jax": Contender(partial(qrltui, engine_name="jax"), lambda task: True),
    "default.qubit": Contender(partial(default_qubit, vmap=False), on_qubits, (PENNYLANE, JAX)),
    "default.qubit-vmap": Contender(partial(default_qubit, vmap=True), on_qubits, (PENNYLANE, JAX)),
    "lightning.qubit": Contender(lightning, on_qubits, (PENNYLANE,), compiled=False),
    "tensorcircuit-ng": Contender(tensorcircuit, on_qubits, ("tensorcircuit-ng", JAX)),
    "piquasso-numpy": Contender(
        partial(piquasso, compiled=False),
        lambda task: task.cutoff > 0 and not task.gradient,
        (PIQUASSO,),
        compiled=False,
    ),
    "piquasso-jax": Contender(
        partial(piquasso, compiled=True), lambda task: task.cutoff > 0, (PIQUASSO, JAX)
    ),
}


def timings(contender: Contender, task: Task) -> Iterator[dict[str, Any]]:
    """The first call, then one timing after another."""
    work = contender.build(task)
    before, start = peak_megabytes(), time.perf_counter()
    results = work()
    first_call = time.perf_counter() - start
    results = [np.ravel(result).tolist() for result in results]
    yield {"first_call": first_call, "results": results}
    while True:
        calls, start = 0, time.perf_counter()
        while (elapsed := time.perf_counter() - start) < SAMPLE_SECONDS:
            work()
            calls += task.loop if contender.compiled else 1
        yield {"seconds": elapsed / calls, "megabytes": peak_megabytes() - before}


if __name__ == "__main__":
    answer(timings(CONTENDERS[sys.argv[1]], Task(**json.loads(sys.argv[2]))))
