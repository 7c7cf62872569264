"""What the gradient learners share: a step down the joint loss.

One optimiser moves encoder, circuit and decoder, which c₂·Σw² also shrinks. A critic has its own
rate and clipping.
"""

from keras import ops

from ..batches import Samples
from ..engine import Tensor
from ..normalizer import Normalizer
from ..optimizers import clip_norm
from ..randomness import Draws
from ..rollout import Trajectory, by_seed
from .joint_loss import JointLoss
from .learner import Learner, Learning, Metrics, Numbers


class GradientLearner(Learner):
    def update(
        self,
        learning: Learning,
        normalizer: Normalizer,
        trajectory: Trajectory,
        numbers: Numbers,
        draws: Draws,
    ) -> tuple[Learning, Metrics]:
        """One gradient step on the whole rollout."""
        samples = self.samples(learning.weights, normalizer, trajectory, numbers)
        return self.learn(learning, normalizer, samples, numbers, draws)

    def samples(
        self, weights: Tensor, normalizer: Normalizer, trajectory: Trajectory, numbers: Numbers
    ) -> Samples:
        """What `terms` needs of each step, with its "state" and its "share" of the mean."""
        raise NotImplementedError

    def terms(
        self, outputs: Tensor, value: Tensor, samples: Samples, numbers: Numbers
    ) -> dict[str, Tensor]:
        """The learner's own "loss" and its metrics, each (S, B). Without a critic, no `value`."""
        raise NotImplementedError

    def learn(
        self,
        learning: Learning,
        normalizer: Normalizer,
        samples: Samples,
        numbers: Numbers,
        draws: Draws,
    ) -> tuple[Learning, Metrics]:
        """One gradient step. It draws anew, however many there are in an update."""
        fresh = Draws(draws.seeds, learning.optimizer.steps[:, 0], draws.dtype)
        gradient, metrics = self.gradient(learning.weights, normalizer, samples, numbers, fresh)
        return self.descend(learning, gradient, numbers), metrics

    def gradient(
        self,
        weights: Tensor,
        normalizer: Normalizer,
        samples: Samples,
        numbers: Numbers,
        draws: Draws,
    ) -> tuple[Tensor, Metrics]:
        """Of the joint loss on one batch, with the means of its parts."""
        loss = JointLoss(self.model, self.terms, normalizer, numbers, draws)
        return self.batches.gradient(loss.evaluate, loss.terms, weights, samples, loss.measure)

    def descend(self, learning: Learning, gradient: Tensor, numbers: Numbers) -> Learning:
        blueprint, chosen = self.blueprint, self.settings.learner
        # The critic's weights come last.
        last, most = (
            gradient.shape[1] - blueprint.parameters["critic"],
            numbers["learner.max_grad_norm"],
        )
        # The logit of an operation that a search has dropped is huge, and no weight to shrink.
        shrinks = (~blueprint.in_groups("structure"))[:last].astype(self.model.dtype)
        policy = (
            gradient[:, :last] + 2 * numbers["learner.l2"] * shrinks * learning.weights[:, :last]
        )
        pieces = (policy * self.is_free()[:last], gradient[:, last:])
        gradient = ops.concatenate([clip_norm(piece, most) for piece in pieces], axis=1)
        rate = ops.where(
            blueprint.in_groups("critic"),
            numbers["critic.learning_rate"],
            numbers["learner.learning_rate"] * self.rate_factors(numbers),
        )
        weights, optimizer = learning.optimizer.step(
            learning.weights, gradient, rate, chosen.optimizer, chosen.momentum
        )
        return learning._replace(weights=weights, optimizer=optimizer)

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
