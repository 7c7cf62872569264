"""PPO on the joint loss L_PPO + c_AE·L_AE.

    L_PPO = −(clipped surrogate + c₁·entropy) + c₂·Σw²

One Adam moves encoder, circuit and decoder from that loss. The critic has its own rate, clipping
and squared error. A photonic agent adds a weight times −log(kept norm).
"""

from typing import NamedTuple

import numpy as np
from keras import ops

from .. import engine
from ..batches import Batches, Samples, minibatches, take_rows
from ..engine import Tensor, Tree
from ..model import Model
from ..normalizer import Normalizer
from ..optimizers import Adam, clip_norm
from ..randomness import Draws, Stream
from ..rollout import Trajectory, by_seed

# The `per_seed` settings by dotted key, each (S, 1).
Numbers = dict[str, Tensor]
_PER_SAMPLE = ("action", "log_probability", "advantage", "value", "target")


class Learning(NamedTuple):
    weights: Tensor  # (S, weights)
    adam: Adam


def estimate_advantages(
    reward: Tensor,
    value: Tensor,
    next_value: Tensor,
    terminated: Tensor,
    ended: Tensor,
    gamma: Tensor,
    gae_lambda: Tensor,
) -> Tensor:
    """GAE over (T, S, E). Only termination drops the next value; any ending cuts the trace.

    δ = r + γ·(1 − terminated)·V(s′) − V(s),  A = δ + γλ·(1 − ended)·A′
    """
    error = reward + gamma * ops.cast(~terminated, reward.dtype) * next_value - value
    decay = gamma * gae_lambda * ops.cast(~ended, reward.dtype)

    def back(later: Tensor, row: Tree) -> tuple[Tensor, Tensor]:
        advantage = row[0] + row[1] * later
        return advantage, advantage

    return engine.scan(back, ops.zeros_like(reward[0]), (error, decay), reverse=True)[1]


class PPO:
    def __init__(self, model: Model, batches: Batches) -> None:
        self._model, self._batches = model, batches
        self._settings = model.blueprint.settings
        self._is_frozen = self._settings.autoencoder.mode == "frozen"

    def update(
        self,
        learning: Learning,
        normalizer: Normalizer,
        trajectory: Trajectory,
        numbers: Numbers,
        draws: Draws,
    ) -> tuple[Learning, dict[str, Tensor]]:
        """Every epoch on one rollout. Each metric is (S,): its mean over the gradient steps."""
        learner = self._settings.learner
        columns = self._samples(learning.weights, normalizer, trajectory, numbers)
        seeds, features, count = columns.shape
        size = min(learner.minibatch, count)
        if size < count:
            orders = draws.permutations(Stream.SHUFFLE, learner.epochs, count)
            picks, shares = minibatches(orders, size, self._model.dtype)
            table = ops.reshape(ops.transpose(columns, (0, 2, 1)), (seeds * count, features))
        else:
            picks, shares = (), np.full((learner.epochs, size), 1 / size, self._model.dtype)

        def learn(learning: Learning, row: Tree) -> tuple[Learning, Tree]:
            chosen = take_rows(table, row[0]) if size < count else columns
            samples = {name: chosen[:, index] for index, name in enumerate(_PER_SAMPLE)}
            samples["state"] = chosen[:, len(_PER_SAMPLE) :]
            samples["share"] = ops.broadcast_to(row[1], (seeds, size))
            fresh = Draws(draws.seeds, learning.adam.steps[:, 0], draws.dtype)
            gradient, metrics = self.gradient(learning.weights, normalizer, samples, numbers, fresh)
            return self._descend(learning, gradient, numbers), metrics

        learning, metrics = engine.scan(learn, learning, (picks, shares))
        return learning, {name: ops.mean(steps, axis=0) for name, steps in metrics.items()}

    def _samples(
        self, weights: Tensor, normalizer: Normalizer, trajectory: Trajectory, numbers: Numbers
    ) -> Tensor:
        """(S, features, T·E): the entries of _PER_SAMPLE, then the state."""
        model, learner = self._model, self._settings.learner
        steps, seeds, envs = trajectory.reward.shape
        unpacked = model.unpack(weights, normalizer)
        value_of = self._batches.reader(lambda seen: model.value(unpacked, seen), seeds)
        states = by_seed(trajectory.state)
        values = value_of(ops.concatenate([states, by_seed(trajectory.next_state)], axis=2))
        values = ops.transpose(ops.reshape(values, (seeds, 2, steps, envs)), (1, 2, 0, 3))
        advantage = estimate_advantages(
            trajectory.reward * numbers["learner.reward_scale"],
            values[0],
            values[1],
            trajectory.terminated if learner.bootstrap_time_limit else trajectory.ended,
            trajectory.ended,
            numbers["learner.gamma"],
            numbers["learner.gae_lambda"],
        )
        advantage, value = by_seed(advantage), by_seed(values[0])
        target = advantage + value
        if learner.normalize_advantages:
            advantage = advantage - ops.mean(advantage, axis=1, keepdims=True)
            spread = ops.sqrt(ops.mean(advantage * advantage, axis=1, keepdims=True))
            advantage = advantage / ops.maximum(spread, numbers["learner.advantage_floor"])
        action = ops.cast(by_seed(trajectory.action), model.dtype)
        log_policy = ops.log_softmax(by_seed(trajectory.decision.logits), axis=1)
        per_sample = [action, self._of_action(log_policy, action), advantage, value, target]
        return ops.concatenate([ops.stack(per_sample, axis=1), states], axis=1)

    def gradient(
        self,
        weights: Tensor,
        normalizer: Normalizer,
        samples: Samples,
        numbers: Numbers,
        draws: Draws,
    ) -> tuple[Tensor, dict[str, Tensor]]:
        """Of the joint loss and the critic's loss on one minibatch, with their parts' means."""
        model = self._model

        def evaluate(flat: Tensor, observations: Tensor) -> dict[str, Tensor]:
            at = model.prepare(model.unpack(flat, normalizer))
            latent, codes = model.encode(at, observations)
            noise = draws.normal(Stream.LATENT, latent.shape[1:]) if model.is_variational else None
            ae_loss = model.autoencoder_loss(at, observations, codes, noise)
            if self._is_frozen:
                latent, ae_loss = ops.stop_gradient(latent), ops.stop_gradient(ae_loss)
            decision = model.decide(at, latent)
            return {
                "log_policy": ops.log_softmax(decision.logits, axis=1),
                "value": model.value(at, observations, latent),
                "ae_loss": ae_loss,
                "leak": -ops.log(decision.kept_norm + 1e-12),
            }

        def terms(rows: dict[str, Tensor], samples: Samples) -> dict[str, Tensor]:
            return self._terms(rows, samples, numbers)

        return self._batches.gradient(evaluate, terms, weights, samples)

    def _terms(self, rows: Tree, samples: Samples, numbers: Numbers) -> dict[str, Tensor]:
        log_policy, value, advantage = rows["log_policy"], rows["value"][:, 0], samples["advantage"]
        log_ratio = self._of_action(log_policy, samples["action"]) - samples["log_probability"]
        ratio, clip = ops.exp(log_ratio), numbers["learner.clip"]
        surrogate = ops.minimum(ratio * advantage, (1 + _within(ratio - 1, clip)) * advantage)
        entropy = -ops.sum(ops.exp(log_policy) * log_policy, axis=1)
        ppo_loss = -surrogate - numbers["learner.entropy"] * entropy

        value_clip = numbers["critic.value_clip"]
        held = samples["value"] + _within(value - samples["value"], value_clip)
        held = ops.where(value_clip > 0, held, value)
        errors = ops.square(value - samples["target"]), ops.square(held - samples["target"])
        critic_loss = ops.where(errors[1] > errors[0], errors[1], errors[0])

        ae_loss = rows["ae_loss"][:, 0]
        loss = ppo_loss + numbers["autoencoder.c_ae"] * ae_loss + critic_loss
        if self._model.blueprint.is_photonic:
            loss += numbers["circuit.norm_weight"] * rows["leak"][:, 0]
        return {
            "loss": loss,
            "ppo_loss": ppo_loss,
            "ae_loss": ae_loss,
            "critic_loss": critic_loss,
            "entropy": entropy,
            "kl": ratio - 1 - log_ratio,
            "clip_fraction": ops.cast(ops.abs(ratio - 1) > clip, ratio.dtype),
        }

    def _descend(self, learning: Learning, gradient: Tensor, numbers: Numbers) -> Learning:
        counts = self._model.blueprint.parameters
        # The autoencoder's weights come first and the critic's last.
        first = counts["encoder"] + counts["decoder"] if self._is_frozen else 0
        last = gradient.shape[1] - counts["critic"]
        policy = (
            gradient[:, first:last] + 2 * numbers["learner.l2"] * learning.weights[:, first:last]
        )
        most = numbers["learner.max_grad_norm"]
        pieces = [ops.zeros_like(gradient[:, :first]), clip_norm(policy, most)]
        gradient = ops.concatenate([*pieces, clip_norm(gradient[:, last:], most)], axis=1)
        is_critic = np.arange(gradient.shape[1]) >= last
        rate = ops.where(
            is_critic, numbers["critic.learning_rate"], numbers["learner.learning_rate"]
        )
        return Learning(*learning.adam.step(learning.weights, gradient, rate))

    def _of_action(self, per_action: Tensor, action: Tensor) -> Tensor:
        """From (S, actions, B) and (S, B) to (S, B)."""
        choices = np.arange(per_action.shape[1], dtype=self._model.dtype)[:, None]
        is_taken = ops.cast(ops.equal(action[:, None], choices), per_action.dtype)
        return ops.sum(per_action * is_taken, axis=1)


def _within(values: Tensor, limit: Tensor) -> Tensor:
    return ops.minimum(ops.maximum(values, -limit), limit)
