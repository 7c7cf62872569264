"""The settings of an agent and of its training."""

import math
from typing import TYPE_CHECKING, Annotated, Any, Literal

from pydantic import Field, create_model

from qrltui.envs.settings import EnvSettings, Section, setting

from .circuits.ansatz import ANSATZES
from .devices.settings import SimulatorSettings
from .learners.catalog import METHODS, OPTIONAL_SETTINGS, DQNSettings, EvolutionSettings
from .learners.method import MODEL_METRICS, Method
from .learners.settings import LearnerSettings
from .noise.settings import NoiseSettings
from .search.settings import SEARCH_SETTINGS, SearchSettings

# Photonic results count as true while the mean kept norm is at least this.
TRUE_NORM = 0.99
MOST_CUTOFF = 64
MOST_LAYERS, MOST_UNITS = 200, 4096
# These decide which other settings are of any use.
DECIDING_SETTINGS = (
    "learner.type",
    "learner.baseline",
    "memory.type",
    "search.type",
    "circuit.generates",
)

Activation = Literal["linear", "tanh", "sigmoid", "relu", "leaky_relu"]
AutoencoderType = Literal["dense", "conv", "variational", "pca", "linear", "mps", "bits", "none"]
Encoding = Literal["RX", "RY", "RZ", "hadamard", "atan", "basis", "amplitude"]
AnsatzName: Any = Literal[tuple(ANSATZES)]
Size = Annotated[int, Field(ge=1, le=MOST_UNITS)]
Sizes = Annotated[tuple[Size, ...], Field(max_length=MOST_LAYERS)]


class PartSettings(Section):
    type: AutoencoderType = setting("dense", "This part's autoencoder.", derived=True)
    latent: int = setting(1, "This part's share of the latent values.", derived=True, ge=1)
    weight: float = setting(1.0, "The weight of this part's loss within L_AE.", ge=0)
    encoding: Encoding = setting("RY", "How this part is encoded on qubits.", derived=True)


class AutoencoderSettings(Section):
    type: AutoencoderType = setting(
        "dense",
        "What compresses the observation. linear, mps and bits have no decoder. "
        "Unset: conv for pictures, otherwise dense.",
        derived=True,
    )
    latent: int = setting(
        2,
        "Latent values, and so qubits or modes. Unset: one per action, and 6 or more for pictures.",
        derived=True,
        ge=1,
    )
    c_ae: float = setting(0.1, "c_AE: the learner's loss gains c_AE·L_AE.", per_seed=True, ge=0)
    mode: Literal["joint", "hot", "frozen"] = setting(
        "joint",
        "joint starts at random; hot starts pretrained; frozen is pretrained and never changes.",
        derived=True,
    )
    pretrained: str = setting(
        "", "A file from `qrltui pretrain`. Without one, hot and frozen runs pretrain themselves."
    )
    hidden: Sizes = setting((8,), "Dense: the encoder's hidden sizes. The decoder mirrors them.")
    filters: tuple[Size, ...] = setting(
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
    bond: int = setting(2, "MPS: the bond dimension χ.", ge=1, le=16)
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
    layers: int = setting(3, "Trainable layers.", ge=1, le=MOST_LAYERS)
    ansatz: AnsatzName = setting("layered", "Qubit: the named circuit.")
    custom: str = setting(
        "", "module:function, which gives the gates of your own circuit. Only the gates are kept."
    )
    genome: str = setting(
        "",
        "A circuit as blocks, such as 1-3-2-0: 1 is RX RY RZ, 2 the encoding, 3 a CZ ring and 0 "
        "the end. Only the gates are kept.",
    )
    gates: str = setting("", "Your own circuit as text, such as RY(x0) 0; RX(w0) 0.", derived=True)
    generates: bool = setting(
        False,
        "Quantum-Train: the circuit sees no observation, and generates the weights of the "
        "classical policy.",
    )
    mapping: Sizes = setting(
        (10, 10, 10), "Quantum-Train: hidden sizes of the network from probabilities to weights."
    )
    mapping_activation: Activation = setting(
        "tanh", "Quantum-Train: of that network's hidden layers. The published one is linear."
    )
    encoding: Encoding = setting(
        "RY", "Qubit: how the latent values enter. Unset: the named circuit's way.", derived=True
    )
    reupload: bool = setting(
        True,
        "Encode the latent values in every layer, not only once. Unset: the named circuit's way.",
        derived=True,
    )
    input_weights: bool = setting(
        False, "A trainable factor λ on each latent value, at each place where it is encoded."
    )
    input_map: Literal["identity", "tanh", "arctan", "range"] = setting(
        "identity",
        "f(λ·z) before encoding. arctan is sign(z)·(4/π)·|arctan z|^(1/3). range is π·z/limit, "
        "or 2·arctan z for a value with no limit.",
    )
    input_scale: float = setting(
        1.0, "A fixed factor on f. Unset: 1, or 0.3 for qumodes.", derived=True, gt=0, le=100
    )
    pooling: bool = setting(False, "Qubit: pool the first half of the qubits into the second.")
    readouts: str = setting("", "Qubit: Pauli products, such as Z0Z1 Z2Z3. Unset: Z of each qubit.")
    readout_map: Literal["identity", "unit", "tanh"] = setting(
        "identity", "Applied to each readout. unit is (1 + r)/2."
    )
    head: Literal["direct", "weights", "bias", "linear", "contiguous", "parity"] = setting(
        "direct",
        "An action's output is its own readout: as it is, times a weight, or plus a bias. linear "
        "is a layer on all readouts. contiguous and parity are Born policies. Unset: linear with "
        "memory.",
        derived=True,
    )
    output_scale: bool = setting(
        True,
        "Multiply the readouts by one trainable scale. Unset: unless the head has weights.",
        derived=True,
    )
    initial_scale: float = setting(
        4.0,
        "Where the output scale starts, or a factor on a last layer's first weights. "
        "Unset: 4, or 1 for continuous actions.",
        derived=True,
        gt=0,
        le=1000,
    )
    initial_angles: Literal["normal", "uniform"] = setting(
        "normal",
        "The first angles are normal around 0, or uniform from 0 up. Unset: uniform for "
        "Quantum-Train.",
        derived=True,
    )
    initial_spread: float = setting(
        0.1,
        "The first angles' standard deviation, or upper end; a tenth of it for squeezing, "
        "displacement and Kerr. Unset: 0.1, or 2π for Quantum-Train.",
        derived=True,
        ge=0,
        le=100,
    )
    action_noise: float = setting(
        0.6, "Continuous actions: the first standard deviation, in half ranges.", gt=0, le=10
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
        (), "Classical, Quantum-Train: hidden sizes. Unset: just enough to match.", derived=True
    )
    filters: Sizes = setting(
        (),
        "Classical with no autoencoder, on pictures: the CNN's three filter counts. "
        "Unset: sized to match.",
        derived=True,
    )
    activation: Activation = setting("tanh", "Classical: of the hidden layers.")


class MemorySettings(Section):
    type: Literal["none", "lstm", "reservoir", "fastweights"] = setting(
        "none",
        "What is carried from step to step. The backend says whether it is made of circuits.",
    )
    size: int = setting(
        2,
        "LSTM: hidden values, each with a wire of its own. Fast weights: the slow network's width.",
        ge=1,
        le=1024,
    )
    gain: float = setting(
        3.0,
        "Quantum LSTM: where a trainable factor on each gate's readouts starts; 0 is no factor, "
        "as published.",
        ge=0,
        le=100,
    )
    rate: float = setting(
        1.0, "A factor on the learning rate, for the cell's classical weights.", per_seed=True, ge=0
    )
    window: int = setting(
        8,
        "Steps that a gradient goes back through. Unset: up to 8, so that it divides the rollout "
        "and the minibatch.",
        derived=True,
        ge=1,
        le=1024,
    )

    @property
    def is_lstm(self) -> bool:
        return self.type in ("lstm", "reservoir")


class CriticSettings(Section):
    type: Literal["classical", "quantum", "hybrid"] = setting(
        "classical",
        "A network; a circuit like the policy's; or such a circuit and then a linear layer.",
    )
    input: Literal["observation", "latent"] = setting("observation", "What the critic reads.")
    hidden: Sizes = setting((32, 32), "Classical: hidden sizes.")
    activation: Activation = setting("tanh", "Classical: of the hidden layers.")
    image_side: int = setting(16, "Pictures are averaged down to at most this side.", ge=1)
    learning_rate: float = setting(0.01, "The critic's rate.", per_seed=True, gt=0, le=10)
    value_clip: float = setting(
        0.0, "PPO: how far a value may move in one update; 0 is no limit.", per_seed=True, ge=0
    )


class _CommonSections(Section):
    env: EnvSettings = EnvSettings()
    autoencoder: AutoencoderSettings = AutoencoderSettings()
    pretrain: PretrainSettings = PretrainSettings()
    circuit: CircuitSettings = CircuitSettings()
    memory: MemorySettings = MemorySettings()
    search: SearchSettings = SearchSettings()
    noise: NoiseSettings = NoiseSettings()
    simulator: SimulatorSettings = SimulatorSettings()
    critic: CriticSettings = CriticSettings()
    learner: LearnerSettings = LearnerSettings()


if TYPE_CHECKING:

    class _Sections(_CommonSections):
        dqn: DQNSettings = DQNSettings()
        evolution: EvolutionSettings = EvolutionSettings()

else:
    _Sections = create_model(
        "_Sections",
        __base__=_CommonSections,
        **{name: (one.section, one.section()) for name, one in METHODS.items() if one.section},
    )


class AgentSettings(_Sections):
    """The common sections, and then those that learners bring."""

    @property
    def method(self) -> Method:
        return METHODS[self.learner.type]

    @property
    def has_critic(self) -> bool:
        has_baseline = "learner.baseline" in self.method.settings
        return self.method.has_critic or (has_baseline and self.learner.baseline == "critic")

    @property
    def draws_actions(self) -> bool:
        """Whether the outputs define a distribution of actions, which training draws from."""
        is_evolving = self.uses("evolution.sample") and self.evolution.sample
        return self.method.outputs == "probabilities" or is_evolving

    @property
    def circuit_backend(self) -> str:
        """Of the circuit that policy or critic runs; "classical" if neither has one."""
        has_own = self.circuit.backend == "classical" and self.critic.type != "classical"
        return self.circuit.match if has_own else self.circuit.backend

    @property
    def has_memory(self) -> bool:
        return self.memory.type != "none"

    @property
    def window(self) -> int:
        """Consecutive steps that stay together in a batch, for a gradient to go back through."""
        return self.memory.window if self.uses("memory.window") else 1

    @property
    def candidates(self) -> int:
        """Agents that an evolutionary search trains side by side in each seed."""
        return self.search.population if self.search.type == "evolution" else 1

    @property
    def members(self) -> int:
        """Sets of weights that act side by side in each seed."""
        return int(self.value(self.method.members)) if self.method.members else 1

    @property
    def envs_per_seed(self) -> int:
        return self.members * self.learner.num_envs

    @property
    def steps_per_update(self) -> int:
        return self.candidates * self.envs_per_seed * self.learner.rollout_steps

    @property
    def search_rounds(self) -> int:
        return self.search.generations if self.search.type == "evolution" else 1

    @property
    def search_updates(self) -> int:
        """In each round of a search."""
        return max(-(-self.search.steps // (self.search_rounds * self.steps_per_update)), 1)

    @property
    def search_total(self) -> int:
        """The steps that a search really takes, in whole updates; 0 without one."""
        updates = self.search_rounds * self.search_updates
        return updates * self.steps_per_update if self.search.type != "none" else 0

    @property
    def batch(self) -> int:
        """Samples in one gradient step."""
        if self.uses("dqn.replay"):
            return self.learner.minibatch
        rollout = self.learner.num_envs * self.learner.rollout_steps
        return min(self.learner.minibatch, rollout) if self.uses("learner.minibatch") else rollout

    @property
    def gradient_steps(self) -> int:
        """In one update of one candidate."""
        if self.uses("learner.epochs"):
            rollout = self.learner.num_envs * self.learner.rollout_steps
            return self.learner.epochs * math.ceil(rollout / self.batch)
        return self.dqn.gradient_steps if self.uses("dqn.gradient_steps") else self.members

    @property
    def metrics(self) -> tuple[str, ...]:
        """What each update reports."""
        names = (metric.name for metric in (*self.method.metrics, *MODEL_METRICS))
        return tuple(name for name in names if self.has_critic or name != "critic_loss")

    def uses(self, key: str) -> bool:
        """Whether a setting has any bearing on this agent."""
        return not self.unused_by(key)

    def unused_by(self, key: str) -> str:
        """The one of DECIDING_SETTINGS that leaves no use for a setting, if there is one."""
        if key in DECIDING_SETTINGS and key != "learner.baseline":
            return ""
        if key.startswith("memory."):
            if not self.has_memory or (key == "memory.gain" and not self.memory.is_lstm):
                return "memory.type"
            return "learner.type" * (key == "memory.window" and not self.method.has_gradient)
        if key.startswith("search."):
            return "search.type" * (key not in SEARCH_SETTINGS[self.search.type])
        if key.startswith("circuit.mapping"):
            return "circuit.generates" * (not self.circuit.generates)
        if key.startswith(OPTIONAL_SETTINGS):
            return "learner.type" * (not key.startswith(self.method.settings))
        return "learner.type" * (key.startswith("critic.") and not self.has_critic)

    def value(self, key: str) -> Any:
        section, name = key.split(".")
        return getattr(getattr(self, section), name)

    def per_seed_numbers(self) -> dict[str, float]:
        """The `per_seed` settings, by dotted key."""
        return {
            f"{name}.{key}": getattr(section, key)
            for name, section in self
            for key, field in type(section).model_fields.items()
            if field.json_schema_extra["per_seed"]
        }
