"""What each learner's preset and its control score, on seeds that they were not tuned with.

    python benchmarks/learners.py [PRESET ...] [--seeds 3] [--seed 1000] [--engine jax]

Each is `qrltui train` as shipped, and then `qrltui eval --episodes 30`.
"""

import argparse
import json
import resource
import statistics
import subprocess
import tempfile

from turns import print_header, print_row

from qrltui.processes import module_command
from qrltui.sources import presets

GOALS = {
    "frozenlake-dqn": 0.95,
    "radio-dqn": 100,
    "cartpole-dqn": 475,
    "cartpole-reinforce": 475,
    "cartpole-a2c": 475,
    "cartpole-a3c": 475,
    "cartpole-evolution": 475,
    "acrobot-a3c": -120,
    "minigrid-mps": 0.9,
    "pendulum-ppo": -300,
    "pocartpole-qlstm": 150,
    "minigrid-reservoir": 0.9,
    "minigrid-fastweights": 0.9,
    "cartpole-evoqas": 475,
    "cartpole-diffqas": 475,
    "minigrid-diffqas": 0.9,
    "offloading-multiagent": -1.6,
    "drones-multiagent": "",
    "bell-builder": 0.98,
    "ghz-builder": 0.97,
    "cartpole-quantumtrain": 475,
    "minigrid-quantumtrain": 0.9,
}
COLUMNS = ("Preset", "Parameters", "Steps", "Goal", "Median", "Each seed", "Processor s")


def command(folder: str, *words: object) -> dict:
    line = module_command("qrltui", *map(str, words), "--runs-dir", folder, "--json")
    return json.loads(subprocess.run(line, check=True, capture_output=True).stdout)


def processor_seconds() -> float:
    return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])


def measure(preset: str, folder: str, options: argparse.Namespace) -> None:
    began = processor_seconds()
    seeds = ("--seeds", options.seeds, "--seed", options.seed, "--engine", options.engine)
    status = command(folder, "train", preset, "--name", preset, *seeds)
    seconds, counts = processor_seconds() - began, status["parameters"]
    played = command(folder, "eval", preset, "--episodes", 30)
    returns = [seed["mean_return"] for seed in played["seeds"]]
    print_row(
        preset,
        f"{sum(counts.values()) - counts['critic']:,}",
        f"{status['steps']:,}",
        f"{GOALS.get(preset, '')}",
        f"{statistics.median(returns):.4g}",
        ", ".join(f"{value:.4g}" for value in returns),
        f"{seconds:.0f}",
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    endings = ("", "-classical", "-fixed")
    every = [name + end for name in GOALS for end in endings if name + end in presets()]
    parser.add_argument("presets", nargs="*", default=every)
    parser.add_argument("--seeds", type=int, default=3)
    parser.add_argument("--seed", type=int, default=1000, help="Tuning used seeds below 1000.")
    parser.add_argument("--engine", default="tensorflow", choices=("tensorflow", "jax"))
    options = parser.parse_args()
    print_header(COLUMNS)
    with tempfile.TemporaryDirectory() as folder:
        for preset in options.presets:
            measure(preset, folder, options)


if __name__ == "__main__":
    main()
