"""Train each kind of agent on PennyLane or Piquasso, and again on our simulators.

    python benchmarks/device_training.py [PATTERN ...] [--engine jax]

After two updates in float64 the weights must be the same, and the circuits that were executed must
be within the estimate. The agent then plays on the device, and must get the same returns.
"""

import argparse
import sys
from fnmatch import fnmatch
from tempfile import TemporaryDirectory

import numpy as np
from shapes import SHAPES
from verify_presets import shortened

import qrltui
from qrltui.config import Choices, deciding
from qrltui.store.files import load_arrays, under

SMALL = {
    "circuit.layers": 1,
    "env.max_steps": 4,
    "learner.num_envs": 2,
    "learner.rollout_steps": 4,
    "learner.epochs": 2,
    "learner.minibatch": 8,
    "dqn.gradient_steps": 2,
    "run.precision": "float64",
}


def compare(shape: Choices, engine: str, folder: str) -> tuple[bool, str]:
    small = {key: value for key, value in SMALL.items() if deciding(shape).uses(key)}
    choices = shortened(small | shape, engine, 2) | shape
    ours = qrltui.train(choices, runs_dir=folder)
    simulator = "piquasso" if ours.plan.blueprint.is_photonic else "pennylane:default.qubit"
    theirs = qrltui.train(choices, runs_dir=folder, simulator=simulator)
    one, other = (under("weights", load_arrays(run.checkpoint_path())) for run in (ours, theirs))
    apart = max(np.abs(one[name] - other[name]).max(initial=0) for name in one)
    made, estimate = theirs.status.executions, theirs.plan.executions()
    scores = [qrltui.load(ours, simulator=name).evaluate(2) for name in (None, simulator)]
    is_right = apart < 1e-4 and made <= estimate and scores[0]["seeds"] == scores[1]["seeds"]
    return is_right, f"weights differ by {apart:.0e}; {made:,} executions of at most {estimate:,}"


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("patterns", nargs="*", default=["*"])
    parser.add_argument("--engine", default="tensorflow", choices=("tensorflow", "jax"))
    options, failed = parser.parse_args(), 0
    for name, shape in SHAPES.items():
        if any(fnmatch(name, pattern) for pattern in options.patterns):
            try:
                with TemporaryDirectory() as folder:
                    is_right, text = compare(shape, options.engine, folder)
            except (qrltui.InputError, qrltui.TrainingError) as error:
                is_right, text = False, str(error)
            print(f"{name}: {'ok' if is_right else 'FAILED'}  {text}", flush=True)
            failed += not is_right
    return int(failed > 0)


if __name__ == "__main__":
    sys.exit(main())
