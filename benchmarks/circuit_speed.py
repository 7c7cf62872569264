"""Time our circuit simulators against PennyLane, TensorCircuit-NG and Piquasso. Needs Linux and uv.

    python benchmarks/circuit_speed.py --qubits 4 8 --batches 32 --modes 2:2:12:8

Each peer runs in an environment of its own. All get the same circuit, numbers, precision and
cores, must agree on the result, and take turns so that a slow spell of the machine hits them alike.
"""

import argparse
import contextlib
import json
import os
import select
import signal
import statistics
import subprocess
import sys
import tempfile
from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np
from circuit_contenders import CONTENDERS, Task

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


class Worker:
    """A contender's process. After a failure or a timeout, `problem` says which."""

    def __init__(self, name: str, task: Task, limit: float, log: Any) -> None:
        self.name, self.limit, self.log, self.problem = name, limit, log, ""
        self.samples: list[dict[str, float]] = []
        script = str(Path(__file__).with_name("circuit_contenders.py"))
        self.process = subprocess.Popen(
            [*python_for(name), script, name, json.dumps(asdict(task))],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=log,
            bufsize=0,
            env={**os.environ, "JAX_TRACEBACK_FILTERING": "off"},
            start_new_session=True,
        )

    def receive(self) -> Any:
        if not select.select([self.process.stdout], [], [], self.limit)[0]:
            self.problem = f"over {self.limit:g} s"
        elif line := self.process.stdout.readline():
            return json.loads(line)
        else:
            self.log.seek(0)
            last_words = self.log.read().strip().rpartition("\n")[2][:100]
            self.problem = f"failed with status {self.process.wait()}: {last_words}"
        self.stop()
        return None

    def sample(self) -> None:
        if not self.problem:
            self.process.stdin.write(b"\n")
            self.samples.append(self.receive())

    def stop(self) -> None:
        if self.process.poll() is None:
            os.killpg(self.process.pid, signal.SIGKILL)
            self.process.wait()


def python_for(name: str) -> list[str]:
    packages = [f"--with={package}" for package in CONTENDERS[name].packages]
    if not packages:
        return [sys.executable]
    version = f"--python={sys.version_info.major}.{sys.version_info.minor}"
    return ["uv", "run", "--quiet", "--isolated", "--no-project", version, *packages, "python"]


def compare(task: Task, names: list[str], repeats: int, limit: float) -> bool:
    """Print a row for each contender, relative to the first. Returns whether all agree."""
    workers, firsts = [], []
    with contextlib.ExitStack() as stack:
        for name in names:
            workers.append(
                Worker(name, task, limit, stack.enter_context(tempfile.TemporaryFile("w+")))
            )
            stack.callback(workers[-1].stop)
            firsts.append(workers[-1].receive())
        for _ in range(repeats):
            for worker in workers:
                worker.sample()

    baseline, agree = None, True
    for worker, first in zip(workers, firsts, strict=True):
        if worker.problem:
            print_row(describe(task), worker.name, worker.problem, *[""] * 5)
            continue
        times = [1000 * sample["seconds"] for sample in worker.samples]
        median = statistics.median(times)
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


def print_row(*cells: str) -> None:
    print("|", " | ".join(cells), "|", flush=True)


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
    os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[: options.cores])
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
        # Installing must not count toward a time limit.
        subprocess.run([*python_for(name), "-c", ""], check=True)
    print(
        f"Cores: {len(os.sched_getaffinity(0))}. Evaluations in a compiled call: {options.loop}.\n"
    )
    print_row(*COLUMNS)
    print_row(*["---"] * len(COLUMNS))
    agree = True
    for task in tasks:
        names = [name for name in options.only if CONTENDERS[name].accepts(task)]
        agree &= compare(task, names, options.repeats, options.limit)
    return 0 if agree else 1


if __name__ == "__main__":
    sys.exit(main())
