"""What shots cost in training, and noisy gradients against PennyLane's default.mixed. Needs Linux.

    python benchmarks/noise_speed.py [--engine jax] [--presets cartpole-qubit] [--clock cpu]

The two sides of each comparison take turns. It exits with 1 if a target is missed, or if the two
simulators disagree.
"""

import argparse
import json
import statistics
import sys
import time
from collections.abc import Callable
from typing import Any

import numpy as np
from turns import confine, open_channel, print_header, print_row, take_turns

from qrltui.agents.circuits.circuit import Input, Weight
from qrltui.agents.circuits.templates import qubit_policy
from qrltui.agents.noise.places import noisy_layers
from qrltui.agents.noise.settings import NoiseSettings
from qrltui.agents.startup import choose_engine

SHOTS, MOST_COST, LEAST_GAIN, TOLERANCE = 1000, 2.0, 2.0, 1e-3
NOISE = NoiseSettings(depolarizing=0.01, damping=0.02)
CLOCKS = {"wall": time.perf_counter, "cpu": time.process_time}
UPDATES, TURN_SECONDS = 8, 0.5

Work = Callable[[], Any]


def training(engine_name: str, preset: str, shots: int) -> Work:
    """The first updates of one seed, over and over."""
    choose_engine(engine_name)
    from qrltui.agents.start import cold_start
    from qrltui.agents.trainer import Trainer
    from qrltui.envs.steppers import make_stepper
    from qrltui.plan import make_plan
    from qrltui.sources import combine

    plan = make_plan(combine(preset, {"noise.shots": shots, "run.seeds": 1}))
    config, dtype = plan.config, plan.config.run.precision
    stepper = make_stepper(config.env, plan.task, dtype)
    numbers = {key: [value] for key, value in config.per_seed_numbers().items()}
    start = cold_start(plan.blueprint, stepper, [0], dtype)
    trainer = Trainer(plan.blueprint, stepper, [0], numbers, start, dtype)
    trainer.build(config.circuit.cutoff, plan.footprint().rows)
    first = trainer.state

    def train() -> list[float]:
        trainer.state = first
        trainer.advance(UPDATES)
        return []

    return train


def gradient_task(layers: int, batch: int) -> tuple[Any, np.ndarray, np.ndarray]:
    circuit, random = qubit_policy(["RY"] * 4, layers), np.random.default_rng(0)
    weights = random.normal(size=circuit.num_weights).astype("float32")
    return circuit, weights, random.normal(size=(4, batch)).astype("float32")


def ours(engine_name: str, layers: int, batch: int) -> Work:
    """The gradient of the readouts' sum, in the weights and the inputs."""
    choose_engine(engine_name)
    from keras import ops

    from qrltui.agents import engine
    from qrltui.agents.noise.qubits import NoisyQubits

    circuit, weights, inputs = gradient_task(layers, batch)
    simulator = NoisyQubits(circuit, 4, NOISE, NOISE.levels("float32"), "float32")

    def total(at: Any) -> Any:
        return ops.sum(simulator.run(simulator.prepare(at[0]), at[1])[0]), ()

    gradient = engine.compiled(lambda at: engine.gradient(total, at)[0])
    given = engine.to_tensors((weights[None], inputs[None]))
    return lambda: np.concatenate([np.ravel(part) for part in gradient(given)])


def default_mixed(layers: int, batch: int, vmap: bool) -> Work:
    import jax
    import pennylane as qml

    circuit, *given = gradient_task(layers, batch)

    @qml.qnode(qml.device("default.mixed", wires=4), interface="jax", diff_method="backprop")
    def readouts(weights: Any, inputs: Any) -> Any:
        values = {Weight: weights, Input: inputs}
        for layer in noisy_layers(circuit)[0]:
            for gate in layer:
                angles = (values[type(angle)][angle.index] for angle in gate.angles)
                getattr(qml, gate.name)(*angles, wires=gate.wires)
            for wire in range(4):
                qml.DepolarizingChannel(NOISE.depolarizing, wire)
                qml.AmplitudeDamping(NOISE.damping, wire)
        return [qml.expval(qml.Z(wire)) for wire in range(4)]

    batched = jax.vmap(readouts, (None, 1)) if vmap else readouts
    gradient = jax.jit(jax.grad(lambda *at: sum(batched(*at)).sum(), argnums=(0, 1)))
    return lambda: np.concatenate([np.ravel(part) for part in gradient(*given)])


def serve(clock: str, side: str, *arguments: Any) -> None:
    send, now = open_channel(), CLOCKS[clock]
    work = {f.__name__: f for f in (training, ours, default_mixed)}[side](*arguments)
    send({"results": list(map(float, work()))})
    while True:
        began, calls = now(), 0
        while now() - began < TURN_SECONDS:
            work()
            calls += 1
        send({"seconds": (now() - began) / calls})


def ratio(task: str, sides: dict[str, list[Any]], options: argparse.Namespace) -> float:
    """Print both sides, and return the second's time over the first's; NaN if they disagree."""
    commands = {
        name: [sys.executable, __file__, "--serve", json.dumps([options.clock, *side])]
        for name, side in sides.items()
    }
    workers, medians = take_turns(commands, options.repeats, options.limit), []
    for worker in workers:
        if worker.problem:
            sys.exit(f"{task}, {worker.name}: {worker.problem}")
        times = [1000 * sample["seconds"] for sample in worker.samples]
        medians.append(statistics.median(times))
        spread, relative = f"{min(times):.4g} to {max(times):.4g}", medians[-1] / medians[0]
        print_row(task, worker.name, f"{medians[-1]:.4g}", spread, f"{relative:.2f}")
    first, second = (worker.first["results"] for worker in workers)
    if np.allclose(first, second, rtol=TOLERANCE, atol=TOLERANCE):
        return medians[1] / medians[0]
    print_row(task, "THE RESULTS DISAGREE", "", "", "")
    return float("nan")


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    add = parser.add_argument
    add("--engine", choices=("tensorflow", "jax"), default="tensorflow")
    add("--presets", nargs="*", default=["cartpole-qubit", "maze-qubit"], help="to train")
    add("--batches", type=int, nargs="*", default=[256], help="of the noisy gradient")
    add("--layers", type=int, default=3, help="of the noisy gradient's circuit")
    add("--broadcast", action="store_true", help="PennyLane's batching, not vmap: slow to compile")
    add("--clock", choices=CLOCKS, default="wall", help="cpu suits a busy machine")
    add("--cores", type=int, help="confine both sides to this many cores")
    add("--repeats", type=int, default=5)
    add("--limit", type=float, default=600, help="seconds allowed for start-up or for one timing")
    add("--serve", type=json.loads, help=argparse.SUPPRESS)
    return parser.parse_args()


def main() -> int:
    options = parse_arguments()
    if options.serve:
        serve(*options.serve)
    print(f"Cores: {confine(options.cores)}. Engine: {options.engine}. Clock: {options.clock}.\n")
    print_header(("Task", "Side", "Median ms", "Range ms", "Relative"))
    met = []
    for preset in options.presets:
        side = ["training", options.engine, preset]
        sides = {"exact": [*side, 0], f"{SHOTS:,} shots": [*side, SHOTS]}
        met.append(ratio(f"{preset}, {UPDATES} updates", sides, options) <= MOST_COST)
    for batch in options.batches:
        size = [options.layers, batch]
        sides = {
            "qrltui": ["ours", options.engine, *size],
            "default.mixed": ["default_mixed", *size, not options.broadcast],
        }
        task = f"noisy gradient, 4 qubits, {options.layers} layers, batch {batch}"
        met.append(ratio(task, sides, options) >= LEAST_GAIN)
    return 0 if all(met) else 1


if __name__ == "__main__":
    sys.exit(main())
