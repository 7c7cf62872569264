"""Train every preset, and shapes that no preset has, for a few updates, and verify each.

    python benchmarks/verify_presets.py [PATTERN ...] [--engine jax] [--updates 2]

Presets that differ only in plain numbers, or in how long they train, are checked once.
"""

import argparse
import sys
import time
from fnmatch import fnmatch
from multiprocessing import get_context
from tempfile import TemporaryDirectory

from shapes import SHAPES

import qrltui
from qrltui.config import Choices
from qrltui.plan import make_plan
from qrltui.sources import combine, presets

# None of these changes the agent.
SMALL = {
    "env.max_steps": 8,
    "learner.num_envs": 1,
    "learner.rollout_steps": 8,
    "learner.minibatch": 8,
    "learner.epochs": 1,
    "learner.workers": 2,
    "memory.window": 4,
    "dqn.gradient_steps": 1,
    "dqn.replay": 64,
    "evolution.population": 8,
    "search.population": 2,
    "search.generations": 1,
    "pretrain.observations": 16,
}


def shortened(choices: Choices, engine: str, updates: int) -> Choices:
    """One seed for `updates` updates, of which a search takes its fewest."""
    uses = make_plan(choices).config.uses
    choices = choices | {key: value for key, value in SMALL.items() if uses(key)}
    config = make_plan(choices).config
    searching = int(config.search.type != "none")
    if config.search.type == "evolution":
        # A candidate must have time for a whole episode.
        searching = config.search_rounds * -(-config.env.max_steps // config.learner.rollout_steps)
    short = {
        "run.steps": (updates + searching) * config.steps_per_update,
        "search.steps": searching * config.steps_per_update,
        "dqn.learning_starts": 0,
    }
    if config.autoencoder.mode != "joint":
        short["pretrain.epochs"] = 1
    run = {"run.seeds": 1, "run.episodes": 0, "run.engine": engine}
    return choices | run | {key: value for key, value in short.items() if config.uses(key)}


def check(choices: Choices) -> tuple[bool, str]:
    began = time.monotonic()
    try:
        with TemporaryDirectory() as folder:
            report = qrltui.verify(qrltui.train(choices, runs_dir=folder), observations=8)
    except (qrltui.InputError, qrltui.TrainingError) as error:
        return False, str(error)
    shift = "-" if report["cutoff_shift"] is None else f"{report['cutoff_shift']:.1e}"
    took = f"{time.monotonic() - began:.0f} s"
    return report["agrees"], f"max_error {report['max_error']:.1e}  cutoff_shift {shift}  {took}"


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("patterns", nargs="*", default=["*"], help="such as 'shape/*' or 'maze-*'")
    parser.add_argument("--engine", default="tensorflow", choices=("tensorflow", "jax"))
    parser.add_argument("--updates", type=int, default=2)
    options = parser.parse_args()
    every = {name: combine(name, {}) for name in presets()}
    every |= {f"shape/{name}": choices for name, choices in SHAPES.items()}
    alike: dict[str, tuple[Choices, list[str]]] = {}
    for name, choices in every.items():
        if not any(fnmatch(name, pattern) for pattern in options.patterns):
            continue
        short = shortened(choices, options.engine, options.updates)
        plan = make_plan(short)
        if not plan.blueprint.circuit:
            print(f"{name}: classical")
            continue
        alike.setdefault(plan.shape, (short, []))[1].append(name)
    failed = 0
    # An engine keeps all that it has compiled, so the one process is renewed now and then.
    with get_context("spawn").Pool(1, maxtasksperchild=16) as pool:
        results = pool.imap(check, [choices for choices, _ in alike.values()])
        for (_, names), (agrees, text) in zip(alike.values(), results, strict=True):
            print(f"{', '.join(names)}: {'ok' if agrees else 'FAILED'}  {text}", flush=True)
            failed += not agrees
    print(f"{len(alike) - failed} passed, {failed} failed")
    return int(failed > 0)


if __name__ == "__main__":
    sys.exit(main())
