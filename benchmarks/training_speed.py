"""Whole commands, timed from their start. Run it on a machine that does nothing else.

python benchmarks/training_speed.py [--repeats 3] [--engine tensorflow]
"""

import argparse
import json
import os
import statistics
import subprocess
import sys
import tempfile
import time

TRAININGS = [
    ("cartpole-qubit", 8),
    ("cartpole-qubit", 1),
    ("cartpole-qumode", 1),
    ("maze-qubit", 1),
    ("maze-qumode", 1),
]
REFUSALS = [
    "no-such-preset",
    "--env NoSuch-v0",
    "--backend qumode --latent 20 --set circuit.cutoff=20",
]


def timed(*words: str) -> tuple[float, float, int, str]:
    """Seconds, peak memory in GB, exit status and output of one command."""
    began = time.perf_counter()
    command = [sys.executable, "-m", "qrltui", *words]
    process = subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL)
    output = process.stdout.read().decode()
    _, status, usage = os.wait4(process.pid, 0)
    seconds = time.perf_counter() - began
    return seconds, usage.ru_maxrss * 1024 / 1e9, os.waitstatus_to_exitcode(status), output


def spread(values: list[float], digits: int) -> str:
    low, middle, high = min(values), statistics.median(values), max(values)
    return f"{middle:,.{digits}f} ({low:,.{digits}f} to {high:,.{digits}f})"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--repeats", type=int, default=3)
    parser.add_argument("--engine", default="tensorflow")
    chosen = parser.parse_args()
    print(
        "| Preset | Seeds | Whole command, s | Steps/s | Peak memory, GB |\n|---|---|---|---|---|"
    )
    with tempfile.TemporaryDirectory() as folder:
        for preset, seeds in TRAININGS:
            rows = []
            for repeat in range(chosen.repeats):
                words = ["train", preset, "--seeds", str(seeds), "--seed", str(1000 + 8 * repeat)]
                words += ["--engine", chosen.engine, "--runs-dir", folder, "--json"]
                seconds, memory, status, output = timed(*words)
                assert status == 0, output
                shown = json.loads(output)
                rows.append((seconds, seeds * shown["steps"] / shown["seconds"], memory))
            seconds, rates, memory = map(list, zip(*rows, strict=True))
            cells = (spread(seconds, 1), spread(rates, 0), f"{max(memory):.1f}")
            print(f"| `{preset}` | {seeds} | {' | '.join(cells)} |", flush=True)
        for words in REFUSALS:
            results = [timed("train", *words.split()) for _ in range(chosen.repeats)]
            assert {result[2] for result in results} == {2}
            print(f"Refusing `{words}`: {spread([result[0] for result in results], 2)} s")


if __name__ == "__main__":
    main()
