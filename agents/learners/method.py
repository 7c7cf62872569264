"""How a learner describes itself, and the settings and metrics that several have in common."""

from dataclasses import dataclass, field
from typing import Any, Literal

from qrltui.envs.settings import Section


@dataclass(frozen=True)
class Metric:
    name: str
    """Its key in what `Learner.update` returns, and its column in metrics.csv."""
    title: str = ""
    """Without one it is logged, but not drawn."""
    meaning: str = ""
    """The help of its pane."""
    explores: bool = False
    """It says how much the learner explores, which earns it a place on a small screen."""


@dataclass(frozen=True)
class Method:
    name: str
    """The value of learner.type, and the name of its `section`."""
    title: str
    description: str
    implementation: str
    """Module and class, within this package."""
    outputs: Literal["probabilities", "values", "scores"]
    """Training draws from probabilities, takes the highest score, and is ε-greedy on values."""
    shared_settings: tuple[str, ...]
    """The keys that it reads, among those that not every learner does."""
    metrics: tuple[Metric, ...]
    section: type[Section] | None = None
    """The settings that are its alone."""
    defaults: dict[str, Any] = field(default_factory=dict)
    """Its own values for settings that are not given."""
    has_critic: bool = False
    time_limits: int = 0
    """If it learns from whole episodes: a rollout's usual length, in time limits."""
    members: str = ""
    """The setting that says how many sets of weights act side by side in each seed."""

    @property
    def settings(self) -> tuple[str, ...]:
        """`shared_settings`, and the start of the keys of its section."""
        return (*self.shared_settings, f"{self.name}.") if self.section else self.shared_settings

    @property
    def is_episodic(self) -> bool:
        """Whether each rollout starts new episodes, and only whole ones count."""
        return self.time_limits > 0

    @property
    def has_gradient(self) -> bool:
        return "learner.learning_rate" in self.shared_settings


GRADIENT_SETTINGS = (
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
POLICY_SETTINGS = (
    *GRADIENT_SETTINGS,
    "learner.entropy",
    "learner.normalize_advantages",
    "learner.advantage_floor",
)
ACTOR_CRITIC_SETTINGS = (*POLICY_SETTINGS, "learner.gae_lambda", "learner.discount_steps")

POLICY_LOSS = Metric(
    "policy_loss",
    "Policy loss",
    "Each action's log probability times its advantage, with the entropy bonus, negated. "
    "Its level says little; wild swings suggest too high a rate.",
)
AE_LOSS = Metric(
    "ae_loss",
    "Autoencoder loss",
    "How far reconstructions are from observations. It may rise while the policy pulls the "
    "latent space towards what matters for acting; c_AE sets the balance.",
)
CRITIC_LOSS = Metric(
    "critic_loss",
    "Critic loss",
    "The squared error of the value estimates. It often rises as returns grow.",
)
ENTROPY = Metric(
    "entropy",
    "Entropy",
    "How undecided the policy is, from ln(actions) down to 0; for continuous actions it has "
    "no floor. An early fall ends exploration.",
    explores=True,
)
POLICY_METRICS = (POLICY_LOSS, AE_LOSS, CRITIC_LOSS, ENTROPY)
# The trainer reports these, whatever the learner.
MODEL_METRICS = (
    Metric(
        "kept_norm",
        "Kept norm",
        "The share of the photonic state that lies under the cutoff. Below 0.99, results "
        "describe the truncation and not the circuit.",
    ),
    Metric("output_scale"),
)
