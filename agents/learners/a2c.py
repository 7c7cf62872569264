"""Advantage actor-critic: one gradient step on each rollout.

    L = −log π(a|s)·A − c₁·entropy + (V(s) − R)²

With λ = 1, R is the k-step return up to the rollout's end, and A = R − V(s).
"""

from keras import ops

from ..batches import Samples
from ..engine import Tensor
from ..normalizer import Normalizer
from ..randomness import Draws
from ..rollout import Trajectory, by_seed
from .descent import GradientLearner
from .learner import Learning, Metrics, Numbers
from .returns import estimate_advantages, standardized


class A2C(GradientLearner):
    def update(
        self,
        learning: Learning,
        normalizer: Normalizer,
        trajectory: Trajectory,
        numbers: Numbers,
        draws: Draws,
    ) -> tuple[Learning, Metrics]:
        samples = self.samples(learning.weights, normalizer, trajectory, numbers)
        return self.learn(learning, normalizer, samples, numbers, draws)

    def samples(
        self, weights: Tensor, normalizer: Normalizer, trajectory: Trajectory, numbers: Numbers
    ) -> Samples:
        """The rollout's T·E steps, with what the critic makes of them."""
        learner = self.settings.learner
        value, next_value = self.values(
            weights, normalizer, trajectory.state, trajectory.next_state
        )
        advantage = estimate_advantages(
            trajectory.reward * numbers["learner.reward_scale"],
            value,
            next_value,
            trajectory.terminated if learner.bootstrap_time_limit else trajectory.ended,
            trajectory.ended,
            numbers["learner.gamma"],
            numbers["learner.gae_lambda"],
        )
        samples = {
            "state": self.batched(trajectory.state),
            "action": ops.cast(self.batched(trajectory.action), self.model.dtype),
            "advantage": self.batched(advantage),
            "value": self.batched(value),
            "target": self.batched(advantage + value),
        }
        samples["share"] = ops.ones_like(samples["value"]) / samples["value"].shape[1]
        if learner.normalize_advantages:
            floor = numbers["learner.advantage_floor"]
            samples["advantage"] = standardized(samples["advantage"], samples["share"], floor)
        if learner.discount_steps:
            elapsed = ops.cast(self.batched(trajectory.episode_length) - 1, self.model.dtype)
            samples["advantage"] *= numbers["learner.gamma"] ** elapsed
        return samples

    def values(self, weights: Tensor, normalizer: Normalizer, *states: Tensor) -> list[Tensor]:
        """The critic's values (T, S, E) of each of `states`."""
        model, (steps, seeds, _, envs) = self.model, states[0].shape
        at = model.prepare_critic(model.unpack(weights, normalizer))
        at = model.prepare(at) if self.blueprint.cell else at
        together = ops.concatenate(list(map(by_seed, states)), axis=2)
        judged = self.batches.read(lambda seen: model.judge(at, seen), together)
        values = model.measure_value(at, judged, together)
        values = ops.reshape(values, (seeds, len(states), steps, envs))
        return list(ops.unstack(ops.transpose(values, (1, 2, 0, 3))))

    def terms(
        self, outputs: Tensor, value: Tensor, samples: Samples, numbers: Numbers
    ) -> dict[str, Tensor]:
        entropy = self.actions.entropy(outputs)
        gain = self.actions.log_probability(outputs, samples["action"]) * samples["advantage"]
        policy_loss = -gain - numbers["learner.entropy"] * entropy
        terms = {"loss": policy_loss, "policy_loss": policy_loss, "entropy": entropy}
        if value is not None:
            terms["critic_loss"] = ops.square(value - samples["target"])
            terms["loss"] = policy_loss + terms["critic_loss"]
        return terms
