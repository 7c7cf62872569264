"""Time our circuit simulators against PennyLane, TensorCircuit-NG and Piquasso. Needs Linux and uv.

    python benchmarks/circuit_speed.py --qubits 4 8 --batches 32 --modes 2:2:12:8

Each peer runs in an environment of its own. All get the same circuit, numbers, precision and
cores, must agree on the result, and take turns so that a slow spell of the machine hits them alike.
"""

import argparse
import json
import statistics
import sys
from dataclasses import asdict
from pathlib import Path

import numpy as np
from circuit_contenders import CONTENDERS, Task
from turns import confine, install, print_header, print_row, python_with, take_turns

TOLERANCE = 1e-3
COLUMNS = (
    "Task",
    "Simulator",
    "Median ms",
    "Range ms",
    "Relative",
    "First call s",
    "Added peak MB",
    "Difference",
)


def compare(task: Task, names: list[str], repeats: int, limit: float) -> bool:
    """Print a row for each contender, relative to the first. Returns whether all agree."""
    script, work = str(Path(__file__).with_name("circuit_contenders.py")), json.dumps(asdict(task))
    commands = {
        name: [*python_with(CONTENDERS[name].packages), script, name, work] for name in names
    }
    baseline, agree = None, True
    for worker in take_turns(commands, repeats, limit):
        if worker.problem:
            print_row(describe(task), worker.name, worker.problem, *[""] * 5)
            continue
        times = [1000 * sample["seconds"] for sample in worker.samples]
        first, median = worker.first, statistics.median(times)
        baseline = baseline or (median, first["results"])
        error = max(map(relative_difference, first["results"], baseline[1]))
        agree &= error < TOLERANCE
        print_row(
            describe(task),
            worker.name,
            f"{median:.4g}",
            f"{min(times):.4g} to {max(times):.4g}",
            f"{median / baseline[0]:.2f}",
            f"{first['first_call']:.1f}",
            f"{worker.samples[-1]['megabytes']:.0f}",
            f"{error:.0e}" if error < TOLERANCE else f"DISAGREES ({error:.0e})",
        )
    return agree


def relative_difference(found: list[float], wanted: list[float]) -> float:
    return float(np.abs(np.subtract(found, wanted)).max() / max(1, np.abs(wanted).max()))


def describe(task: Task) -> str:
    size = f"{task.wires} modes, cutoff {task.cutoff}" if task.cutoff else f"{task.wires} qubits"
    work = "gradient" if task.gradient else "forward"
    return f"{size}, {task.layers} layers, batch {task.batch}, {work}"


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    add = parser.add_argument
    add("--qubits", type=int, nargs="*", default=range(2, 15, 2), help="2 or more each")
    add("--layers", type=int, nargs="+", default=[5], help="of the qubit circuits")
    add("--batches", type=int, nargs="+", default=[32, 256], help="of the qubit circuits")
    add(
        "--modes",
        nargs="*",
        default=["2:2:12:32", "6:3:16:1", "6:3:16:8"],
        help="MODES:LAYERS:CUTOFF:BATCH",
    )
    add("--only", nargs="+", choices=CONTENDERS, default=list(CONTENDERS))
    add("--cores", type=int, help="confine every simulator to this many cores")
    add("--loop", type=int, default=1, help="evaluations in one compiled call, as in training")
    add("--repeats", type=int, default=5)
    add("--limit", type=float, default=180, help="seconds allowed for start-up or for one timing")
    return parser.parse_args()


def main() -> int:
    options = parse_arguments()
    cores = confine(options.cores)
    tasks = [
        Task(qubits, layers, 0, batch, True, options.loop)
        for qubits in options.qubits
        for layers in options.layers
        for batch in options.batches
    ] + [
        Task(*map(int, cell.split(":")), gradient, options.loop)
        for cell in options.modes
        for gradient in (False, True)
    ]
    for name in options.only:
        install(CONTENDERS[name].packages)
    print(f"Cores: {cores}. Evaluations in a compiled call: {options.loop}.\n")
    print_header(COLUMNS)
    agree = True
    for task in tasks:
        names = [name for name in options.only if CONTENDERS[name].accepts(task)]
        agree &= compare(task, names, options.repeats, options.limit)
    return 0 if agree else 1


if __name__ == "__main__":
    sys.exit(main())
