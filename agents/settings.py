"""The settings of an agent and of its training."""

from typing import Annotated, Literal

from pydantic import Field

from qrltui.envs.settings import EnvSettings, Section, setting

# Photonic results count as true while the mean kept norm is at least this.
TRUE_NORM = 0.99
MOST_CUTOFF = 64

Activation = Literal["linear", "tanh", "sigmoid", "relu", "leaky_relu"]
AutoencoderType = Literal["dense", "conv", "variational", "pca", "none"]
Encoding = Literal["RX", "RY", "RZ"]
Sizes = tuple[Annotated[int, Field(ge=1, le=4096)], ...]


class PartSettings(Section):
    type: AutoencoderType = setting("dense", "This part's autoencoder.", derived=True)
    latent: int = setting(1, "This part's share of the latent values.", derived=True, ge=1)
    weight: float = setting(1.0, "The weight of this part's loss within L_AE.", ge=0)
    encoding: Encoding = setting("RY", "The gate that encodes this part on qubits.", derived=True)


class AutoencoderSettings(Section):
    type: AutoencoderType = setting(
        "dense",
        "What compresses the observation. Unset: conv for pictures, otherwise dense.",
        derived=True,
    )
    latent: int = setting(
        2,
        "Latent values, and so qubits or modes. Unset: one per action, and 6 or more for pictures.",
        derived=True,
        ge=1,
    )
    c_ae: float = setting(0.1, "c_AE in the loss L_PPO + c_AE·L_AE.", per_seed=True, ge=0)
    mode: Literal["joint", "hot", "frozen"] = setting(
        "joint",
        "joint starts at random; hot starts pretrained; frozen is pretrained and never changes.",
        derived=True,
    )
    pretrained: str = setting(
        "", "A file from `qrltui pretrain`. Without one, hot and frozen runs pretrain themselves."
    )
    hidden: Sizes = setting((8,), "Dense: the encoder's hidden sizes. The decoder mirrors them.")
    filters: Sizes = setting(
        (2, 2), "Conv: the filters of each 3×3 convolution.", min_length=1, max_length=8
    )
    pool: int = setting(4, "Conv: the side of each max-pool.", ge=1, le=16)
    activation: Activation | Literal["auto"] = setting(
        "auto", "Of hidden layers. auto: tanh if dense, leaky_relu if conv."
    )
    latent_activation: Activation = setting("tanh", "Of the encoder's last layer.")
    output_activation: Literal["auto", "linear", "sigmoid"] = setting(
        "auto", "Of the decoder's last layer. auto: sigmoid for pictures, linear for numbers."
    )
    beta: float = setting(0.02, "Variational: the weight of the KL term within L_AE.", ge=0)
    parts: dict[str, PartSettings] = setting(
        {},
        "For each part of a Dict observation: type, latent, weight and encoding.",
        derived=True,
    )


class PretrainSettings(Section):
    observations: int = setting(4096, "Random-policy observations to collect.", ge=16, le=1_000_000)
    schedule: Literal["fast", "paper"] = setting(
        "fast", "fast is Adam with a falling rate; paper is SGD with the paper's stepped rates."
    )
    epochs: int = setting(
        60, "Passes over the data. Unset: 60, or 20,000 for paper.", derived=True, ge=1, le=10**6
    )
    batch: int = setting(
        64,
        "Observations in each update. Unset: 64, or for paper 16 (32 for pictures).",
        derived=True,
        ge=1,
    )
    train_share: float = setting(
        0.7, "The share of the data that is trained on; the rest measures the loss.", gt=0, lt=1
    )
    divide_by: float = setting(
        1.0,
        "Divide observations by this, during pretraining alone, as the published runs do.",
        gt=0,
    )


class CircuitSettings(Section):
    backend: Literal["qubit", "qumode", "classical"] = setting(
        "qubit", "The policy: a qubit circuit, a photonic circuit, or a classical control."
    )
    layers: int = setting(3, "Trainable layers.", ge=1, le=200)
    reupload: bool = setting(True, "Encode the latent values before every layer, not only once.")
    input_map: Literal["identity", "arctan"] = setting(
        "identity", "f(z) before encoding. arctan is sign(z)·(4/π)·|arctan z|^(1/3)."
    )
    input_scale: float = setting(
        1.0, "A fixed factor on f(z). Unset: 1, or 0.3 for qumodes.", derived=True, gt=0, le=100
    )
    output_scale: bool = setting(True, "Multiply the readouts by one trainable scale.")
    initial_scale: float = setting(4.0, "Where the output scale starts.", gt=0, le=1000)
    initial_spread: float = setting(
        0.1,
        "The standard deviation of the first angles; a tenth of it for squeezing, "
        "displacement and Kerr.",
        ge=0,
        le=100,
    )
    encoding: Encoding = setting("RY", "Qubit: the encoding gate. The published runs use RX.")
    cnot_range: Literal["varying", "one"] = setting(
        "varying", "Qubit: how far each layer's CNOTs reach. The published runs use one."
    )
    quadrature: Literal["p", "x"] = setting(
        "p", "Qumode: the quadrature that is displaced and read. The published runs use x."
    )
    squeezing: float = setting(
        0.0, "Qumode: the squeezing of each mode at the start. The paper uses 0.5.", ge=0, le=1.5
    )
    cutoff: int = setting(
        8,
        "Qumode: all modes together hold fewer photons than this. Training raises it as needed.",
        derived=True,
        ge=2,
        le=MOST_CUTOFF,
    )
    fixed_cutoff: bool = setting(
        False, "Qumode: never raise the cutoff, whatever norm is lost. The results are marked."
    )
    norm_weight: float = setting(
        1.0,
        "Qumode: the least weight of −log(kept norm) in the loss, which holds the energy down.",
        per_seed=True,
        ge=0,
    )
    match: Literal["qubit", "qumode"] = setting(
        "qubit", "Classical: the hybrid agent whose number of parameters the control matches."
    )
    hidden: Sizes = setting(
        (), "Classical: hidden sizes. Unset: just enough to match.", derived=True
    )
    filters: Sizes = setting(
        (),
        "Classical with no autoencoder, on pictures: the CNN's three filter counts. "
        "Unset: sized to match.",
        derived=True,
    )
    activation: Activation = setting("tanh", "Classical: of the hidden layers.")


class CriticSettings(Section):
    input: Literal["observation", "latent"] = setting("observation", "What the critic reads.")
    hidden: Sizes = setting((32, 32), "Hidden sizes.")
    activation: Activation = setting("tanh", "Of the hidden layers.")
    image_side: int = setting(16, "Pictures are averaged down to at most this side.", ge=1)
    learning_rate: float = setting(0.01, "Adam's rate for the critic.", per_seed=True, gt=0, le=10)
    value_clip: float = setting(
        0.0, "How far a value may move in one update; 0 is no limit.", per_seed=True, ge=0
    )


class LearnerSettings(Section):
    learning_rate: float = setting(
        0.005, "Adam's rate for circuit, encoder and decoder.", per_seed=True, gt=0, le=10
    )
    decay_steps: float = setting(
        0.0,
        "The policy's rate is divided by 1 + steps/decay_steps; 0 keeps it constant.",
        per_seed=True,
        ge=0,
    )
    num_envs: int = setting(8, "Environments that each seed steps side by side.", ge=1, le=65536)
    rollout_steps: int = setting(64, "Steps of each environment between updates.", ge=1, le=65536)
    epochs: int = setting(4, "Passes over each rollout.", ge=1, le=1000)
    minibatch: int = setting(128, "Samples in each gradient step, at most the rollout.", ge=1)
    gamma: float = setting(0.99, "The discount γ.", per_seed=True, ge=0, le=1)
    gae_lambda: float = setting(0.95, "λ of the advantage estimate.", per_seed=True, ge=0, le=1)
    clip: float = setting(0.2, "PPO's clipping range ε.", per_seed=True, gt=0, le=10)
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


class AgentSettings(Section):
    env: EnvSettings = EnvSettings()
    autoencoder: AutoencoderSettings = AutoencoderSettings()
    pretrain: PretrainSettings = PretrainSettings()
    circuit: CircuitSettings = CircuitSettings()
    critic: CriticSettings = CriticSettings()
    learner: LearnerSettings = LearnerSettings()

    @property
    def steps_per_update(self) -> int:
        return self.learner.num_envs * self.learner.rollout_steps

    def per_seed_numbers(self) -> dict[str, float]:
        """The `per_seed` settings, by dotted key."""
        return {
            f"{name}.{key}": getattr(section, key)
            for name, section in self
            for key, field in type(section).model_fields.items()
            if field.json_schema_extra["per_seed"]
        }
