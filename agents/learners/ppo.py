"""Proximal policy optimisation: several epochs of minibatches on each rollout.

    L_PPO = −(min(ρ·A, clip(ρ, 1 − ε, 1 + ε)·A) + c₁·entropy),  ρ = π(a|s) / π_old(a|s)

The critic's loss is its squared error, or that of its clipped value if that is larger.
"""

import numpy as np
from keras import ops

from .. import engine
from ..batches import Samples, as_rows, minibatches, steps_of, take_samples
from ..engine import Tensor, Tree
from ..normalizer import Normalizer
from ..randomness import Draws, Stream
from ..rollout import Trajectory
from .actor_critic import ActorCritic
from .learner import Learning, Metrics, Numbers


class PPO(ActorCritic):
    def update(
        self,
        learning: Learning,
        normalizer: Normalizer,
        trajectory: Trajectory,
        numbers: Numbers,
        draws: Draws,
    ) -> tuple[Learning, Metrics]:
        """Each metric is its mean over the gradient steps."""
        epochs, size, dtype = self.settings.learner.epochs, self.settings.batch, self.model.dtype
        samples = self.samples(learning.weights, normalizer, trajectory, numbers)
        samples["log_probability"] = self.actions.log_probability(
            self.batched(trajectory.decision.logits), samples["action"]
        )

        (seeds, count), rows = samples.pop("share").shape, as_rows(samples)
        if size < count:
            window = self.settings.window
            orders = draws.permutations(Stream.SHUFFLE, epochs, count // window)
            picks, shares = minibatches(steps_of(orders, window), size, dtype)
        else:
            picks, shares = (), np.full((epochs, size), 1 / size, dtype)

        def step(learning: Learning, row: Tree) -> tuple[Learning, Metrics]:
            chosen = take_samples(rows, row[0], samples) if size < count else samples
            chosen = chosen | {"share": ops.broadcast_to(row[1], (seeds, size))}
            return self.learn(learning, normalizer, chosen, numbers, draws)

        learning, metrics = engine.scan(step, learning, (picks, shares))
        return learning, {name: ops.mean(steps, axis=0) for name, steps in metrics.items()}

    def terms(
        self, outputs: Tensor, value: Tensor, samples: Samples, numbers: Numbers
    ) -> dict[str, Tensor]:
        advantage, clip = samples["advantage"], numbers["learner.clip"]
        log_probability = self.actions.log_probability(outputs, samples["action"])
        # Padding has no true old probability, and must not overflow.
        log_ratio = ops.minimum(log_probability - samples["log_probability"], 30.0)
        ratio, entropy = ops.exp(log_ratio), self.actions.entropy(outputs)
        surrogate = ops.minimum(ratio * advantage, (1 + _within(ratio - 1, clip)) * advantage)
        ppo_loss = -surrogate - numbers["learner.entropy"] * entropy

        value_clip = numbers["critic.value_clip"]
        held = samples["value"] + _within(value - samples["value"], value_clip)
        held = ops.where(value_clip > 0, held, value)
        errors = ops.square(value - samples["target"]), ops.square(held - samples["target"])
        critic_loss = ops.where(errors[1] > errors[0], errors[1], errors[0])
        return {
            "loss": ppo_loss + critic_loss,
            "ppo_loss": ppo_loss,
            "critic_loss": critic_loss,
            "entropy": entropy,
            "kl": ratio - 1 - log_ratio,
            "clip_fraction": ops.cast(ops.abs(ratio - 1) > clip, ratio.dtype),
        }


def _within(values: Tensor, limit: Tensor) -> Tensor:
    return ops.minimum(ops.maximum(values, -limit), limit)
