"""Advantage actor-critic: one gradient step on each rollout.

    L = −log π(a|s)·A − c₁·entropy + (V(s) − R)²

With λ = 1, R is the k-step return up to the rollout's end, and A = R − V(s).
"""

from keras import ops

from ..actions import Continuous, Discrete
from ..batches import Samples
from ..engine import Tensor
from .actor_critic import ActorCritic
from .learner import Numbers


class A2C(ActorCritic):
    def terms(
        self, outputs: Tensor, value: Tensor, samples: Samples, numbers: Numbers
    ) -> dict[str, Tensor]:
        return policy_gradient_terms(self.actions, outputs, value, samples, numbers)


def policy_gradient_terms(
    actions: Discrete | Continuous,
    outputs: Tensor,
    value: Tensor,
    samples: Samples,
    numbers: Numbers,
) -> dict[str, Tensor]:
    entropy = actions.entropy(outputs)
    gain = actions.log_probability(outputs, samples["action"]) * samples["advantage"]
    policy_loss = -gain - numbers["learner.entropy"] * entropy
    terms = {"loss": policy_loss, "policy_loss": policy_loss, "entropy": entropy}
    if value is not None:
        terms["critic_loss"] = ops.square(value - samples["target"])
        terms["loss"] = policy_loss + terms["critic_loss"]
    return terms
