"""The learners that the menus offer, described without loading a numerical framework."""

from dataclasses import dataclass, field
from typing import Any

_GRADIENT = (
    "autoencoder.c_ae",
    "learner.learning_rate",
    "learner.optimizer",
    "learner.momentum",
    "learner.gamma",
    "learner.l2",
    "learner.max_grad_norm",
    "learner.reward_scale",
    "learner.bootstrap_time_limit",
)
_POLICY = (
    *_GRADIENT,
    "learner.entropy",
    "learner.normalize_advantages",
    "learner.advantage_floor",
)
_ACTOR_CRITIC = (*_POLICY, "learner.gae_lambda", "learner.discount_steps")
_POLICY_METRICS = ("policy_loss", "ae_loss", "critic_loss", "entropy")


@dataclass(frozen=True)
class Method:
    title: str
    description: str
    implementation: str
    """Module and class, within this package."""
    settings: tuple[str, ...]
    """The keys, or starts of keys, that it reads among those that not every learner does."""
    metrics: tuple[str, ...]
    defaults: dict[str, Any] = field(default_factory=dict)
    """Its own values for settings that are not given."""
    has_critic: bool = False
    time_limits: int = 0
    """If it learns from whole episodes: a rollout's usual length, in time limits."""
    members: str = ""
    """The setting that says how many sets of weights act side by side in each seed."""

    @property
    def is_episodic(self) -> bool:
        """Whether each rollout starts new episodes, and only whole ones count."""
        return self.time_limits > 0

    @property
    def has_gradient(self) -> bool:
        return "learner.learning_rate" in self.settings


METHODS = {
    "ppo": Method(
        "PPO",
        "Several clipped steps on each rollout",
        "ppo.PPO",
        (
            *_ACTOR_CRITIC,
            "learner.epochs",
            "learner.minibatch",
            "learner.clip",
            "critic.value_clip",
        ),
        ("ppo_loss", "ae_loss", "critic_loss", "entropy", "kl", "clip_fraction"),
        has_critic=True,
    ),
    "dqn": Method(
        "DQN",
        "Action values, learned from replayed steps",
        "dqn.DQN",
        (*_GRADIENT, "learner.minibatch", "dqn."),
        ("q_loss", "ae_loss", "q_value", "epsilon"),
        {
            "autoencoder.c_ae": 0.3,
            "learner.rollout_steps": 8,
            "learner.minibatch": 64,
            "learner.learning_rate": 0.01,
            "learner.output_rate": 5.0,
            "learner.decay_steps": 2000.0,
            "learner.reward_scale": 0.1,
            "learner.max_grad_norm": 0.0,
            "run.steps": 250_000,
        },
    ),
    "reinforce": Method(
        "REINFORCE",
        "The policy gradient of whole episodes",
        "reinforce.Reinforce",
        (*(key for key in _POLICY if key != "learner.bootstrap_time_limit"), "learner.baseline"),
        _POLICY_METRICS,
        {
            "learner.num_envs": 2,
            "learner.learning_rate": 0.01,
            "learner.decay_steps": 100_000.0,
            "learner.reward_scale": 0.1,
            "run.steps": 600_000,
        },
        time_limits=2,
    ),
    "a2c": Method(
        "A2C",
        "Actor and critic, one step on each short rollout",
        "a2c.A2C",
        _ACTOR_CRITIC,
        _POLICY_METRICS,
        {
            "critic.learning_rate": 0.003,
            "learner.rollout_steps": 16,
            "learner.learning_rate": 0.003,
            "learner.decay_steps": 20_000.0,
            "learner.gae_lambda": 1.0,
            "learner.normalize_advantages": False,
            "learner.reward_scale": 0.1,
            "run.steps": 300_000,
        },
        has_critic=True,
    ),
    "a3c": Method(
        "A3C",
        "A2C by workers with stale copies of one model",
        "a3c.A3C",
        (*_ACTOR_CRITIC, "learner.workers", "learner.parallel"),
        (*_POLICY_METRICS, "staleness"),
        {
            "learner.num_envs": 1,
            "learner.rollout_steps": 16,
            "learner.learning_rate": 0.0015,
            "learner.decay_steps": 50_000.0,
            "critic.learning_rate": 0.002,
            "learner.gae_lambda": 1.0,
            "learner.normalize_advantages": False,
            "learner.reward_scale": 0.1,
            "run.steps": 300_000,
        },
        has_critic=True,
        members="learner.workers",
    ),
    "evolution": Method(
        "Evolution",
        "Keep the best of a population, and vary them",
        "evolution.Evolution",
        ("evolution.",),
        ("best_fitness", "parent_fitness", "mean_fitness", "diversity"),
        {"learner.num_envs": 2, "run.steps": 2_000_000},
        time_limits=1,
        members="evolution.population",
    ),
}
OPTIONAL_SETTINGS = tuple({key for method in METHODS.values() for key in method.settings})
