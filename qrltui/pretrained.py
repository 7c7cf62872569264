"""Pretraining by plan: into a file, or as the start of a hot or frozen run."""

from pathlib import Path

import numpy as np

from .agents import engine
from .agents.engine import map_tree
from .agents.initial import initial_weights
from .agents.normalizer import Normalizer
from .agents.pretraining import Progress, pretrain
from .agents.start import Start
from .envs.steppers import Stepper, make_stepper
from .plan import Plan
from .store.autoencoders import (
    check_pretrained_fits,
    load_autoencoder,
    own_weights,
    save_autoencoder,
)


def pretrain_to_file(plan: Plan, path: Path, progress: Progress) -> list[dict[str, float]]:
    """Returns each seed's loss on held-out observations, before and after."""
    run = plan.config.run
    engine.allow_dtype(run.precision)
    stepper = make_stepper(plan.config.env, plan.task, run.precision)
    with engine.device_scope(run.device)[0]:
        result = pretrain(plan.blueprint, stepper, run.seed_list, run.precision, progress)
    save_autoencoder(path, plan.blueprint, run.seed_list, *result.start)
    rows = zip(run.seed_list, result.first_loss.tolist(), result.loss.tolist(), strict=True)
    return [{"seed": seed, "first_loss": first, "loss": loss} for seed, first, loss in rows]


def pretrained_start(
    plan: Plan, stepper: Stepper | None, seeds: list[int], progress: Progress
) -> Start:
    blueprint, dtype = plan.blueprint, plan.config.run.precision
    path = plan.config.autoencoder.pretrained
    if not path:
        # The variants of a sweep repeat their seeds.
        distinct, rows = np.unique(seeds, return_inverse=True)
        start = pretrain(blueprint, stepper, distinct.tolist(), dtype, progress).start
        return map_tree(lambda leaf: leaf[rows], start)
    check_pretrained_fits(blueprint)
    saved = load_autoencoder(path)
    # A seed takes the file's autoencoder of the same seed; others take them in rotation.
    known = saved["seeds"].tolist()
    picks = [known.index(seed) if seed in known else seed % len(known) for seed in seeds]
    named = blueprint.name_weights(initial_weights(blueprint, seeds))
    named |= {name: saved[f"weights/{name}"][picks] for name in own_weights(blueprint)}
    normalizer = Normalizer(saved["normalizer/offset"][picks], saved["normalizer/scale"][picks])
    start = Start(blueprint.flatten_weights(named), normalizer)
    return map_tree(lambda leaf: leaf.astype(dtype), start)
