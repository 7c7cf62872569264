"""What PPO, A2C and A3C share: a rollout's advantages and targets, by the critic's estimates."""

from keras import ops

from ..batches import Samples
from ..engine import Tensor
from ..normalizer import Normalizer
from ..rollout import Trajectory
from .descent import GradientLearner
from .learner import Numbers
from .returns import estimate_advantages, standardized


class ActorCritic(GradientLearner):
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
