"""One update of every learner × backend × compressor that the menus allow.

    python benchmarks/combinations.py [--engine jax] [--workers 2]

Each must report finite metrics and change the agent. A refusal is listed with its reason.
"""

import argparse
import sys
from collections import Counter
from functools import partial
from itertools import product
from multiprocessing import get_context

import numpy as np

from qrltui.agents.startup import choose_engine
from qrltui.config import SETTINGS, validate
from qrltui.envs.errors import InputError
from qrltui.plan import make_plan

MENUS = ("learner.type", "circuit.backend", "autoencoder.type")
# Two compressors take only one kind of observation; the others get CartPole's numbers.
ENVIRONMENTS = {
    "conv": {"env.id": "qrltui/Maze-v0", "env.layout": "S./.T", "autoencoder.latent": 4},
    "bits": {"env.id": "qrltui/Radio-v0"},
}
SMALL = {
    "env.max_steps": 12,
    "circuit.layers": 1,
    "learner.rollout_steps": 12,
    "learner.num_envs": 2,
    "learner.workers": 2,
    "dqn.learning_starts": 0,
    "evolution.population": 8,
    "pretrain.observations": 64,
}


def outcome(engine: str, picks: tuple[str, str, str]) -> str:
    choose_engine(engine)
    from qrltui.agents.pretraining import pretrain
    from qrltui.agents.start import cold_start
    from qrltui.agents.trainer import Trainer
    from qrltui.envs.steppers import make_stepper

    choices = dict(zip(MENUS, picks, strict=True)) | ENVIRONMENTS.get(picks[2], {})
    small = {key: SMALL[key] for key in filter(validate(choices).uses, SMALL)}
    try:
        plan = make_plan(choices | small)
    except InputError as error:
        return f"refused: {error}"
    config, blueprint = plan.config, plan.blueprint
    stepper = make_stepper(config.env, plan.task, "float32")
    given = (blueprint, stepper, [0], "float32")
    start = cold_start(*given) if config.autoencoder.mode == "joint" else pretrain(*given).start
    numbers = {key: [value] for key, value in config.per_seed_numbers().items()}
    trainer = Trainer(blueprint, stepper, [0], numbers, start, "float32")
    # A leak of norm would have the update thrown away, to be made again at a higher cutoff.
    for cutoff in range(config.circuit.cutoff, 40, 4):
        before = trainer.state.learning
        trainer.build(cutoff, plan.footprint().rows)
        report, leak = trainer.advance(1)
        if leak is None:
            break
    after = trainer.state.learning
    old, new = (one.memory.get("population", one.weights) for one in (before, after))
    is_finite = all(np.isfinite(values).all() for values in (new, *report.metrics.values()))
    return "ran" if is_finite and not np.array_equal(old, new) else "FAILED"


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--engine", default="tensorflow", choices=SETTINGS["run.engine"].options)
    parser.add_argument("--workers", type=int, default=2)
    options = parser.parse_args()
    every, counts = list(product(*(SETTINGS[key].options for key in MENUS))), Counter()
    # An engine keeps all that it has compiled, so the processes are renewed.
    with get_context("spawn").Pool(options.workers, maxtasksperchild=24) as pool:
        for picks, result in zip(
            every, pool.imap(partial(outcome, options.engine), every), strict=True
        ):
            print(*picks, result, flush=True)
            counts[result.partition(":")[0]] += 1
    print(dict(counts))
    return int("FAILED" in counts)


if __name__ == "__main__":
    sys.exit(main())
