"""Fitting the autoencoder to a random policy's observations, before any policy is trained."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from keras import ops

from qrltui.envs.steppers import Stepper

from . import engine
from .batches import Batches, as_rows, make_batches, minibatches, take_samples
from .blueprint import Blueprint
from .coders import Coder
from .engine import Tensor, Tree
from .footprint import TABLE_ROWS
from .model import Model
from .optimizers import Optimizer
from .randomness import Draws, Phase, Stream
from .start import Start, cold_start, random_states

PAPER_RATES = (0.05, 0.01, 0.005, 0.001, 0.0005, 0.0001, 0.00005)
PAPER_EPOCHS_PER_RATE = 250
FAST_RATE = 0.02
# PCA's components get this spread, which suits angles and displacements.
_PCA_SPREAD = 0.5
_STEPS_PER_CALL = 400

# Called between compiled calls with the share that is done. It may raise to abort.
Progress = Callable[[float], None]


class Pretrained(NamedTuple):
    start: Start
    first_loss: np.ndarray
    """L_AE of each seed on the held-out observations, as is `loss`."""
    loss: np.ndarray


def learning_rates(schedule: str, epochs: int) -> np.ndarray:
    """The rate of each epoch. The fast one falls along half a cosine."""
    epoch = np.arange(epochs)
    if schedule == "paper":
        return np.array(PAPER_RATES)[
            np.minimum(epoch // PAPER_EPOCHS_PER_RATE, len(PAPER_RATES) - 1)
        ]
    return FAST_RATE * (1 + np.cos(np.pi * epoch / epochs)) / 2


def pretrain(
    blueprint: Blueprint,
    stepper: Stepper | None,
    seeds: list[int],
    dtype: str,
    progress: Progress = lambda _: None,
) -> Pretrained:
    """Each seed collects its own observations and trains its own autoencoder."""
    chosen = blueprint.settings.pretrain
    weights, normalizer = cold_start(blueprint, stepper, seeds, dtype)
    states = random_states(blueprint, stepper, seeds, chosen.observations, dtype)
    split = min(max(round(chosen.train_share * chosen.observations), 1), chosen.observations - 1)
    training, held_out = states[:, :, :split], states[:, :, split:]
    table = stepper.observations if stepper else None
    # A table's minibatch holds many distinct states, so its passes are wider than PPO's.
    batches = make_batches(chosen.batch if table is None else 2 * TABLE_ROWS, table)
    fitting = _Fitting(Model(blueprint, dtype, 0), batches, Start(weights, normalizer), seeds)

    first_loss = fitting.loss(weights, held_out)
    if any(coder.decoder.layers and coder.settings.type != "pca" for coder in blueprint.coders):
        weights = fitting.descend(weights, training, progress)
    named = blueprint.name_weights(np.array(weights))
    for coder in (coder for coder in blueprint.coders if coder.settings.type == "pca"):
        for row in range(len(seeds)):
            seen = batches.observations(training[row].T)
            scaled = (seen - normalizer.offset[row]) * normalizer.scale[row]
            for name, value in _principal_components(coder, seen, scaled).items():
                named[name][row] = value
    weights = blueprint.flatten_weights(named)
    return Pretrained(Start(weights, normalizer), first_loss, fitting.loss(weights, held_out))


class _Fitting:
    def __init__(self, model: Model, batches: Batches, start: Start, seeds: list[int]) -> None:
        self._model, self._batches, self._normalizer = model, batches, start.normalizer
        self._chosen = model.blueprint.settings.pretrain
        self._keys = np.array(seeds, np.uint32)
        self._mean_loss = engine.compiled(self._loss_of_all)

    def loss(self, weights: np.ndarray, states: np.ndarray) -> np.ndarray:
        return np.asarray(self._mean_loss(weights, self._normalizer, states))

    def descend(self, weights: np.ndarray, states: np.ndarray, progress: Progress) -> np.ndarray:
        rates = learning_rates(self._chosen.schedule, self._chosen.epochs).astype(weights.dtype)
        per_call = max(_STEPS_PER_CALL * self._chosen.batch // states.shape[2], 1)
        epochs = engine.compiled(self._epochs)
        carry = (weights, Optimizer.start(weights))
        given = engine.to_tensors((self._normalizer, self._keys, states, rates))
        for first in range(0, len(rates), per_call):
            carry = epochs(
                carry, *given, np.array([first, min(first + per_call, len(rates))], "int32")
            )
            carry = engine.to_numpy(carry)
            progress(min(first + per_call, len(rates)) / len(rates))
        return carry[0]

    def _row_loss(
        self, flat: Tensor, normalizer: Tree, seen: Tensor, draws: Draws | None
    ) -> Tensor:
        model = self._model
        weights, seen = model.unpack(flat, normalizer), seen / self._chosen.divide_by
        latent, codes = model.encode(weights, seen)
        noise = draws.normal(Stream.LATENT, latent.shape[1:]) if draws else ops.zeros_like(latent)
        return model.autoencoder_loss(weights, seen, codes, noise)

    def _loss_of_all(self, weights: Tensor, normalizer: Tree, states: Tensor) -> Tensor:
        losses = self._batches.read(
            lambda seen: self._row_loss(weights, normalizer, seen, None), states
        )
        return ops.mean(losses, axis=(1, 2))

    def _epochs(
        self,
        carry: Tree,
        normalizer: Tree,
        keys: Tensor,
        states: Tensor,
        rates: Tensor,
        span: Tensor,
    ) -> Tree:
        """The epochs from span[0] up to span[1]."""
        seeds, _, count = states.shape
        dtype, size = self._model.dtype, min(self._chosen.batch, count)
        samples = {"state": states}
        rows = as_rows(samples)

        def epoch(loop: Tree) -> Tree:
            number, carry = loop

            def learn(carry: Tree, row: Tree) -> Tree:
                weights, adam = carry
                draws = Draws(keys, adam.steps[:, 0], dtype, Phase.PRETRAINING)
                gradient, _ = self._batches.gradient(
                    lambda at, seen: self._row_loss(at, normalizer, seen, draws),
                    lambda loss, _: {"loss": loss[:, 0]},
                    weights,
                    take_samples(rows, row[0], samples)
                    | {"share": ops.broadcast_to(row[1], (seeds, size))},
                )
                stepped, adam = adam.step(weights, gradient, rates[number])
                is_sgd = self._chosen.schedule == "paper"
                return (weights - rates[number] * gradient if is_sgd else stepped, adam), ()

            draws = Draws(keys, ops.broadcast_to(number, (seeds,)), dtype, Phase.PRETRAINING)
            picks = minibatches(draws.permutations(Stream.SHUFFLE, 1, count), size, dtype)
            return number + 1, engine.scan(learn, carry, picks)[0]

        return engine.while_loop(lambda loop: loop[0] < span[1], epoch, (span[0], carry))[1]


def _principal_components(
    coder: Coder, observations: np.ndarray, scaled: np.ndarray
) -> dict[str, np.ndarray]:
    """The weights of a PCA part, from one seed's (n, size) observations."""
    # Finite environments repeat themselves, and their pictures are large.
    _, firsts, counts = np.unique(observations, axis=0, return_index=True, return_counts=True)
    inputs = scaled[firsts, coder.part.span].astype(np.float64)
    targets = inputs if coder.part.kind == "numbers" else observations[firsts, coder.part.span]
    share = counts / counts.sum()
    centred = inputs - share @ inputs
    _, spreads, directions = np.linalg.svd(np.sqrt(share)[:, None] * centred, full_matrices=False)
    found = min(coder.settings.latent, int((spreads > 1e-6 * spreads[0]).sum()))
    kernel = np.zeros((coder.part.size, coder.settings.latent))
    kernel[:, :found] = directions[:found].T * _PCA_SPREAD / spreads[:found]
    # The components are uncorrelated, so least squares is a plain projection.
    back = (share[:, None] * (centred @ kernel)).T @ targets / _PCA_SPREAD**2
    values = (kernel, -(share @ inputs) @ kernel, back, share @ targets)
    return dict(
        zip([*coder.encoder.weight_shapes, *coder.decoder.weight_shapes], values, strict=True)
    )
