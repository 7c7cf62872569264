"""Checks of memory, searches, teams and Quantum-Train that take too long for the tests.

    python benchmarks/parts.py [recall] [resume] [learners] [--engine jax]

recall    Each memory cell solves Recall, and the same model without memory does not.
resume    Each part's preset, stopped part of the way and resumed, equals an unbroken run.
learners  Every learner trains every part, or is refused.
"""

import argparse
import sys
import tempfile
from collections.abc import Iterator
from itertools import product

import numpy as np

import qrltui
from qrltui.config import SETTINGS, deciding, parse_assignments
from qrltui.store.files import load_arrays, under

# The steps of the whole run, where it is stopped, and other settings.
RESUMED = {
    "pocartpole-qlstm": (2048, 1024, ""),
    "minigrid-reservoir": (2048, 1024, ""),
    "minigrid-fastweights": (2048, 1024, ""),
    "cartpole-evoqas": (30_720, 7680, "env.max_steps=100 search.steps=24576"),
    "cartpole-diffqas": (4096, 1024, "search.steps=2048"),
    "minigrid-diffqas": (4096, 3072, "search.steps=2048"),
    "offloading-multiagent": (3840, 1920, ""),
    "ghz-builder-noisy": (2560, 1280, ""),
    "cartpole-quantumtrain": (1024, 512, ""),
}
PARTS = (
    "memory.type=lstm",
    "memory.type=lstm memory.size=1 circuit.backend=qumode autoencoder.latent=1",
    "memory.type=fastweights env.id=Taxi-v4",
    "search.type=evolution search.population=2 search.generations=2 search.genes=4",
    "search.type=sampled env.id=Pendulum-v1",
    "search.type=weighted",
    "circuit.generates=true circuit.hidden=4",
    "env.id=qrltui/Drones-v0 env.agents=2 critic.type=hybrid",
    "circuit.head=parity",
)
SMALL = """env.max_steps=8 circuit.layers=1 circuit.head=linear autoencoder.latent=2 run.steps=512
learner.num_envs=2 learner.rollout_steps=8 learner.workers=2 dqn.learning_starts=0
evolution.population=4 evolution.parents=2"""
Lines = Iterator[tuple[str, bool]]


def recall(**common: object) -> Lines:
    presets = ("recall-qlstm", "recall-reservoir", "recall-fastweights")
    # Without their cells the three differ only in their first angles.
    for preset, memory in product(presets, (None, "none")):
        run = qrltui.train(preset, memory=memory, seeds=3, seed=1000, **common)
        returns = [seed["mean_return"] for seed in qrltui.load(run).evaluate(400)["seeds"]]
        is_expected = max(returns) < 0.2 if memory else min(returns) == 1
        yield f"{preset}{' without memory' * bool(memory)}: {returns}", is_expected


def resume(**common: object) -> Lines:
    for preset, (steps, stop, words) in RESUMED.items():
        chosen = common | {"seeds": 2, "settings": parse_assignments(words.split())}
        whole = qrltui.train(preset, steps=steps, **chosen)
        halves = qrltui.resume(qrltui.train(preset, steps=stop, **chosen), steps=steps)
        pairs = [(whole.episodes(), halves.episodes())]
        saved = [load_arrays(run.checkpoint_path()) for run in (whole, halves)]
        pairs += [
            (under(group, saved[0]), under(group, saved[1])) for group in ("weights", "training")
        ]
        yield (
            preset,
            all(np.array_equal(a[key], b[key]) for a, b in pairs for key in a.keys() - {"seconds"}),
        )


def learners(**common: object) -> Lines:
    for part, learner in product(PARTS, SETTINGS["learner.type"].options):
        asked = parse_assignments([*SMALL.split(), *part.split(), f"learner.type={learner}"])
        choices = {key: value for key, value in asked.items() if deciding(asked).uses(key)}
        try:
            run = qrltui.train(choices, **common)
        except qrltui.InputError as error:
            yield f"{learner}, {part}: refused. {error}", True
            continue
        score = qrltui.load(run).evaluate(2)["mean_return"]
        yield f"{learner}, {part}", bool(np.isfinite(score))


def main() -> int:
    checks = {check.__name__: check for check in (recall, resume, learners)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("checks", nargs="*", default=list(checks))
    parser.add_argument("--engine", default="tensorflow", choices=SETTINGS["run.engine"].options)
    options, failures = parser.parse_args(), 0
    with tempfile.TemporaryDirectory() as folder:
        for name in options.checks:
            for line, passed in checks[name](runs_dir=folder, engine=options.engine):
                print("ok    " if passed else "FAILED", line, flush=True)
                failures += not passed
    return int(failures > 0)


if __name__ == "__main__":
    sys.exit(main())
