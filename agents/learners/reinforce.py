"""REINFORCE: one gradient step on each batch of whole episodes.

    L = −log π(a|s)·(G − b(s)) − c₁·entropy,  G_t = Σ_k γ^k·r_{t+k}

That is A2C's loss, with returns in place of bootstrapped estimates. A critic, if there is one, is
only the baseline b, and learns G.
"""

import numpy as np
from keras import ops

from ..batches import Samples, as_rows, steps_of, take_samples
from ..engine import Tensor
from ..normalizer import Normalizer
from ..rollout import Trajectory, in_whole_episodes
from .a2c import policy_gradient_terms
from .descent import GradientLearner
from .learner import Numbers
from .returns import accumulate, standardized, standardized_by_episode


class Reinforce(GradientLearner):
    def samples(
        self, weights: Tensor, normalizer: Normalizer, trajectory: Trajectory, numbers: Numbers
    ) -> Samples:
        learner, dtype = self.settings.learner, self.model.dtype
        floor, ended = numbers["learner.advantage_floor"], trajectory.ended
        advantage = returns = accumulate(
            trajectory.reward * numbers["learner.reward_scale"],
            numbers["learner.gamma"] * ops.cast(~ended, dtype),
        )
        if learner.baseline == "critic":
            advantage = returns - self.values(weights, normalizer, trajectory.state)[0]
        elif learner.baseline == "episode":
            advantage = standardized_by_episode(returns, ended, trajectory.episode_length, floor)

        counts = self.batched(in_whole_episodes(trajectory, self.blueprint.task.max_steps))
        share = ops.cast(counts, dtype)
        samples = {
            "state": self.batched(trajectory.state),
            "action": ops.cast(self.batched(trajectory.action), dtype),
            "advantage": self.batched(advantage),
            "target": self.batched(returns),
            "share": share / ops.sum(share, axis=1, keepdims=True),
        }
        if learner.normalize_advantages:
            samples["advantage"] = standardized(samples["advantage"], samples["share"], floor)

        # With the windows that count in front, the gradient skips the others.
        window = self.settings.window
        places = np.arange(counts.shape[1] // window, dtype=np.int32)
        is_used = ops.any(ops.reshape(counts, (-1, len(places), window)), axis=2)
        order = ops.argsort(places + len(places) * ops.cast(~is_used, "int32"), axis=1)
        return take_samples(as_rows(samples), steps_of(ops.cast(order, "int32"), window), samples)

    def terms(
        self, outputs: Tensor, value: Tensor, samples: Samples, numbers: Numbers
    ) -> dict[str, Tensor]:
        return policy_gradient_terms(self.actions, outputs, value, samples, numbers)
