"""Translating the authors' config.json into our settings. Its names are looked up, never run."""

import json
import math
from pathlib import Path
from typing import Any

from ..analysis.spreadsheet import read_text
from ..config import Choices, flatten
from ..envs.errors import InputError
from ..envs.layout import FLOOR, LARGEST_SIDE, START, TARGET, WALL
from ..envs.maze import CELL_PIXELS
from ..sources import PRESET_FOLDER, read_preset

# Their environment: the preset that we start from, and the number of actions.
_TASKS = {"CartPole-v1": ("_cartpole", 2), "latent_qrl_envs/Maze-v0": ("_maze", 4)}
_BACKENDS = {
    "BasicQNNPolicy": "qubit",
    "BasicQNNPolicy2": "qubit",
    "BatchedPolicyWithReup": "qumode",
    "ConvImgActorV2": "classical",
}
_AUTOENCODERS = {"DenseEncoder": "dense", "Conv2DEncoderGeneric": "conv"}
_RENAMED = {
    "env_workers": "learner.num_envs",
    "replay_batch": "learner.rollout_steps",
    "training_epochs": "learner.epochs",
    "training_minibatch": "learner.minibatch",
    "policy_lr": "learner.learning_rate",
    "discount_factor": "learner.gamma",
    "gae_lambda": "learner.gae_lambda",
    "epsilon_clip": "learner.clip",
    "entropy_coeff": "learner.entropy",
    "normalize_gae": "learner.normalize_advantages",
    "critic_lr": "critic.learning_rate",
    "critic_loss_clipping": "critic.value_clip",
}
# Any other value would make an agent that acts differently from ours with the same weights.
_ONLY: dict[str, list[Any]] = {
    "variational_ae": [False],
    "state_preprocessing": ["normalize_and_cast"],
    "policy_kwargs.core_layer": ["strong"],
    "policy_kwargs.data_transform": ["identity"],
    "policy_kwargs.feature_encoding": ["angle"],
    "policy_kwargs.measurement": ["expval"],
    "policy_kwargs.measurement_wires": [[0, 1], [0, 1, 2, 3]],
    "policy_kwargs.state_processor": [
        "twomode_mean_p_batched_softmax",
        "fourmode_mean_p_batched_softmax",
    ],
    "env_kwargs.block_size": [CELL_PIXELS],
    "env_kwargs.free_field_color": [[59, 179, 0]],
    "env_kwargs.target_color": [[255, 0, 43]],
    "env_kwargs.agent_color": [[0, 38, 230]],
    "env_kwargs.forbidden_color": [[0, 0, 0]],
}


def read_choices(path: Path) -> Choices:
    """The choices that describe the experiment whose config.json is at `path`."""
    text = read_text(path)
    try:
        return _translate(flatten(json.loads(text)))
    except json.JSONDecodeError as error:
        raise InputError(f"{path} is not valid JSON: {error}. Correct that place.") from None
    except InputError as error:
        raise InputError(f"{path}: {error}") from None
    except KeyError as error:
        raise InputError(f"{path} lacks the entry {error}. Restore the file.") from None
    except (TypeError, ValueError, AttributeError, OverflowError, RecursionError) as error:
        raise InputError(f"{path} has an entry of the wrong kind ({error}). Restore it.") from None


def _translate(theirs: Choices) -> Choices:
    for key in _ONLY.keys() & theirs.keys():
        _known(theirs, key, _ONLY[key])
    base, actions = _TASKS[_known(theirs, "env_name", list(_TASKS))]
    choices = read_preset(PRESET_FOLDER / "paper" / f"{base}.toml")
    choices |= {ours: theirs[key] for key, ours in _RENAMED.items()}
    # Their PPO loss is averaged over actions too, which ours is not.
    choices["autoencoder.c_ae"] = actions * float(theirs["ae_coeff_policy"])
    if theirs.get("use_latent_space_critic"):
        choices["critic.input"] = "latent"
    if theirs["critic_name"] == "DenseCritic":
        # Their critics never use the last size.
        choices["critic.hidden"] = theirs["critic_kwargs.hidden_sizes"][:-1]
    if base == "_maze":
        # Their maze ends at 100 steps whatever max_episode_len says.
        choices |= _maze(theirs)
    else:
        choices["env.max_steps"] = theirs["max_episode_len"]
    if not theirs["use_latent_space_policy"]:
        choices.pop("autoencoder.latent", None)
    return choices | _autoencoder(theirs) | _policy(theirs)


def _known(theirs: Choices, key: str, values: list[Any]) -> Any:
    if theirs[key] not in values:
        raise InputError(
            f"{key} is {json.dumps(theirs[key])}, which qrltui cannot rebuild. "
            f"It reads {' or '.join(map(json.dumps, values))}."
        )
    return theirs[key]


def _maze(theirs: Choices) -> Choices:
    side = range(theirs["env_kwargs.size"] // CELL_PIXELS)
    if side.stop > LARGEST_SIDE:
        raise InputError(f"env_kwargs.size may be at most {LARGEST_SIDE * CELL_PIXELS} pixels.")
    cells = {tuple(cell): WALL for cell in theirs["env_kwargs.forbidden_blocks"]}
    cells |= {(0, 0): START, tuple(theirs["env_kwargs.target_block_coords"]): TARGET}
    return {
        "env.layout": "/".join("".join(cells.get((x, y), FLOOR) for x in side) for y in side),
        "env.random_start": theirs["env_kwargs.randomize_starting_point"],
    }


def _autoencoder(theirs: Choices) -> Choices:
    if not theirs["use_latent_space_policy"]:
        return {"autoencoder.type": "none", "autoencoder.mode": "joint"}
    kind = _AUTOENCODERS[_known(theirs, "encoder_classname", list(_AUTOENCODERS))]
    start = "hot" if theirs.get("pretrained_encoder") else "joint"
    activation = theirs["encoder_kwargs.activation"]
    choices = {
        "type": kind,
        "mode": start if theirs["train_enc_policy"] else "frozen",
        "latent": theirs["encoder_kwargs.latent_dim"],
        "activation": activation,
    }
    if kind == "dense":
        # Only the published activation is known to apply to the last layers too.
        _known(theirs, "encoder_kwargs.activation", ["sigmoid"])
        choices["hidden"] = theirs["encoder_kwargs.hidden_layers"]
    else:
        _known(theirs, "encoder_kwargs.hidden_layers", [[]])
        choices["filters"] = theirs["encoder_kwargs.conv_filters"]
        choices["pool"] = theirs.get("encoder_kwargs.pool_size", 2)
    return flatten({"autoencoder": choices})


def _policy(theirs: Choices) -> Choices:
    backend = _BACKENDS[_known(theirs, "policy_name", list(_BACKENDS))]
    names = {
        "qubit": {"layers": "n_layers", "reupload": "use_data_reuploading"},
        "qumode": {"layers": "layer_count", "cutoff": "cutoff"},
        "classical": {
            "filters": "filter_counts",
            "hidden": "hidden_sizes",
            "activation": "activation",
        },
    }[backend]
    choices = {f"circuit.{ours}": theirs[f"policy_kwargs.{key}"] for ours, key in names.items()}
    if backend == "qubit":
        fans = theirs["policy_kwargs.n_layers"] * (theirs["policy_kwargs.nwires"] + 3)
        choices["circuit.initial_spread"] = round(math.sqrt(2 / max(fans, 1)), 2)
    return choices | {"circuit.backend": backend}
