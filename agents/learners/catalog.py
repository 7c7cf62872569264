"""The learners that the menus offer, described without loading a numerical framework.

Settings, forms, logs and the monitor's panes all follow from these entries.
"""

from typing import Literal

from qrltui.envs.settings import Section, setting

from .method import (
    ACTOR_CRITIC_SETTINGS,
    AE_LOSS,
    CRITIC_LOSS,
    ENTROPY,
    GRADIENT_SETTINGS,
    MODEL_METRICS,
    POLICY_METRICS,
    POLICY_SETTINGS,
    Method,
    Metric,
)

_PPO = Method(
    "ppo",
    "PPO",
    "Several clipped steps on each rollout",
    "ppo.PPO",
    outputs="probabilities",
    shared_settings=(
        *ACTOR_CRITIC_SETTINGS,
        "learner.epochs",
        "learner.minibatch",
        "learner.clip",
        "critic.value_clip",
    ),
    metrics=(
        Metric(
            "ppo_loss",
            "PPO loss",
            "The clipped surrogate with the entropy bonus, negated. It hovers near 0 even "
            "while the agent improves, because each update is measured against the policy "
            "before it.",
        ),
        AE_LOSS,
        CRITIC_LOSS,
        ENTROPY,
        Metric(
            "kl",
            "KL",
            "How far one update moves the policy. Spikes above about 0.05 suggest too high a rate.",
        ),
        Metric("clip_fraction"),
    ),
    has_critic=True,
)


class DQNSettings(Section):
    replay: int = setting(
        250_000,
        "Steps that the replay buffer holds, rounded up to whole rollouts. Unset: 250,000, or "
        "fewer if observations are large.",
        derived=True,
        ge=1,
        le=2**22,
    )
    learning_starts: int = setting(500, "Steps before the first update.", ge=0, le=10**9)
    learn_after: Literal["rollout", "episode"] = setting(
        "rollout", "Learn after every rollout, or only after those in which an episode ended."
    )
    gradient_steps: int = setting(8, "Minibatches that are learned from each time.", ge=1, le=4096)
    target_steps: int = setting(
        512,
        "Steps between copies to the target network; 0 is no target network.",
        ge=0,
        le=10**9,
    )
    double: bool = setting(True, "The online network picks the action that the target one values.")
    loss: Literal["squared", "huber", "absolute"] = setting("squared", "Of the value's error.")
    schedule: Literal["linear", "step", "episode", "harmonic"] = setting(
        "linear",
        "How ε falls: in a line, by a factor at each step or episode, or divided by 1 + e/100 "
        "after episode e.",
    )
    epsilon_start: float = setting(
        1.0, "ε, the chance of a random action, at the start.", per_seed=True, ge=0, le=1
    )
    epsilon_end: float = setting(0.02, "The least ε.", per_seed=True, ge=0, le=1)
    epsilon_steps: float = setting(
        10_000.0, "linear: the steps in which ε would fall to 0.", per_seed=True, gt=0
    )
    epsilon_factor: float = setting(
        0.99, "step, episode: the factor on ε.", per_seed=True, gt=0, le=1
    )


_DQN = Method(
    "dqn",
    "DQN",
    "Action values, learned from replayed steps",
    "dqn.DQN",
    outputs="values",
    shared_settings=(*GRADIENT_SETTINGS, "learner.minibatch"),
    section=DQNSettings,
    metrics=(
        Metric(
            "q_loss",
            "Q loss",
            "The error of the action values on replayed steps. It jumps whenever the target "
            "network is renewed, and need not fall while the agent improves.",
        ),
        AE_LOSS,
        Metric(
            "q_value",
            "Q value",
            "The mean value of the replayed actions, in units of reward. A rise past any "
            "discounted return that is possible means that the values diverge.",
        ),
        Metric(
            "epsilon",
            "Epsilon",
            "The chance of a random action in training, which holds the training return down.",
            explores=True,
        ),
    ),
    defaults={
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
)

_REINFORCE = Method(
    "reinforce",
    "REINFORCE",
    "The policy gradient of whole episodes",
    "reinforce.Reinforce",
    outputs="probabilities",
    shared_settings=(
        *(key for key in POLICY_SETTINGS if key != "learner.bootstrap_time_limit"),
        "learner.baseline",
    ),
    metrics=POLICY_METRICS,
    defaults={
        "learner.num_envs": 2,
        "learner.learning_rate": 0.01,
        "learner.decay_steps": 100_000.0,
        "learner.reward_scale": 0.1,
        "run.steps": 600_000,
    },
    time_limits=2,
)

_A2C = Method(
    "a2c",
    "A2C",
    "Actor and critic, one step on each short rollout",
    "a2c.A2C",
    outputs="probabilities",
    shared_settings=ACTOR_CRITIC_SETTINGS,
    metrics=POLICY_METRICS,
    defaults={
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
)

_A3C = Method(
    "a3c",
    "A3C",
    "A2C by workers with stale copies of one model",
    "a3c.A3C",
    outputs="probabilities",
    shared_settings=(*ACTOR_CRITIC_SETTINGS, "learner.workers", "learner.parallel"),
    metrics=(
        *POLICY_METRICS,
        Metric(
            "staleness",
            "Staleness",
            "The RMS distance between a worker's copy and the shared model when its gradient "
            "is applied. It grows with the workers and the rate.",
        ),
    ),
    defaults={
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
)


class EvolutionSettings(Section):
    population: int = setting(64, "Members of each generation.", ge=2, le=16384)
    parents: int = setting(
        5, "The best members, which live on unchanged and have all the children.", ge=1
    )
    mutation: float = setting(
        0.1, "The standard deviation of the noise on a child's weights.", per_seed=True, gt=0
    )
    sample: bool = setting(False, "Members draw their actions, instead of taking the best.")


_EVOLUTION = Method(
    "evolution",
    "Evolution",
    "Keep the best of a population, and vary them",
    "evolution.Evolution",
    outputs="scores",
    shared_settings=(),
    section=EvolutionSettings,
    metrics=(
        Metric(
            "best_fitness",
            "Best fitness",
            "The mean return of a generation's best member. Luck flatters it.",
        ),
        Metric(
            "parent_fitness",
            "Parents' fitness",
            "The mean fitness of the best members, which have all the children.",
        ),
        Metric(
            "mean_fitness",
            "Mean fitness",
            "The mean return of the whole population, which mutation holds below the best.",
        ),
        Metric(
            "diversity",
            "Diversity",
            "The RMS spread of the population's weights. It falls towards the mutation's size "
            "when all parents are of one family.",
            explores=True,
        ),
    ),
    defaults={"learner.num_envs": 2, "run.steps": 2_000_000},
    time_limits=1,
    members="evolution.population",
)

METHODS = {method.name: method for method in (_PPO, _DQN, _REINFORCE, _A2C, _A3C, _EVOLUTION)}
OPTIONAL_SETTINGS = tuple({key for method in METHODS.values() for key in method.settings})
_METRICS = [*(metric for method in METHODS.values() for metric in method.metrics), *MODEL_METRICS]
DRAWN_METRICS = {metric.name: metric for metric in _METRICS if metric.title}
