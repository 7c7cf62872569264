"""The settings that learners share. `catalog` says which learner reads which."""

from typing import Any, Literal

from qrltui.envs.settings import Section, setting

from .catalog import METHODS

LearnerType: Any = Literal[tuple(METHODS)]


class LearnerSettings(Section):
    type: LearnerType = setting("ppo", "How the agent learns. Each has defaults of its own.")
    learning_rate: float = setting(
        0.005, "The rate of the circuit, or of the control.", per_seed=True, gt=0, le=10
    )
    encoder_rate: float = setting(
        1.0, "A factor on the rate, for encoder and decoder; 0 holds them.", per_seed=True, ge=0
    )
    input_rate: float = setting(
        1.0, "A factor on the rate, for the circuit's input weights.", per_seed=True, ge=0
    )
    output_rate: float = setting(
        1.0, "A factor on the rate, for the output scale and the head.", per_seed=True, ge=0
    )
    decay_steps: float = setting(
        0.0,
        "The policy's rate, or its mutation, is divided by 1 + steps/decay_steps; 0 never is.",
        per_seed=True,
        ge=0,
    )
    optimizer: Literal["adam", "amsgrad", "rmsprop"] = setting("adam", "Of policy and critic.")
    momentum: float = setting(0.9, "β₁ of Adam and AMSGrad.", ge=0, lt=1)
    num_envs: int = setting(
        8, "Environments stepped side by side for each seed, worker or member.", ge=1, le=65536
    )
    rollout_steps: int = setting(
        64,
        "Steps of each environment between updates. Unset: for evolution the time limit, and "
        "for REINFORCE twice that.",
        derived=True,
        ge=1,
        le=65536,
    )
    epochs: int = setting(4, "PPO: passes over each rollout.", ge=1, le=1000)
    minibatch: int = setting(128, "PPO, DQN: samples in each gradient step.", ge=1, le=2**20)
    gamma: float = setting(0.99, "The discount γ.", per_seed=True, ge=0, le=1)
    gae_lambda: float = setting(
        0.95, "λ of the advantage estimate; 1 gives k-step returns.", per_seed=True, ge=0, le=1
    )
    clip: float = setting(0.2, "PPO: the clipping range ε.", per_seed=True, gt=0, le=10)
    entropy: float = setting(0.01, "c₁, the weight of the entropy bonus.", per_seed=True, ge=0)
    l2: float = setting(0.0, "c₂, the weight of the squared weights.", per_seed=True, ge=0)
    max_grad_norm: float = setting(
        0.5, "Policy and critic gradients are each cut to this; 0 is no limit.", per_seed=True, ge=0
    )
    reward_scale: float = setting(
        1.0, "A factor on rewards for learning; reported returns are unscaled.", per_seed=True, gt=0
    )
    normalize_advantages: bool = setting(True, "Standardise each rollout's advantages.")
    advantage_floor: float = setting(
        1e-8,
        "The least spread that advantages are divided by, so that noise is not magnified.",
        per_seed=True,
        gt=0,
    )
    bootstrap_time_limit: bool = setting(
        True, "Value the state at a time limit, instead of treating it as a true ending."
    )
    discount_steps: bool = setting(False, "Weigh the policy loss of an episode's step t by γ^t.")
    baseline: Literal["critic", "episode", "none"] = setting(
        "critic",
        "REINFORCE: subtract a critic's value from each return, standardise the returns within "
        "each episode, or do neither.",
    )
    workers: int = setting(8, "A3C: workers, each with its own copy of the model.", ge=1, le=256)
    parallel: bool = setting(
        False,
        "A3C on a host environment: workers are threads that never wait for each other, instead "
        "of taking turns. Such a run cannot be repeated exactly.",
    )
