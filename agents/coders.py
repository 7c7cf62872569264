"""The networks that compress each part of an observation, and rebuild it."""

from dataclasses import dataclass

from qrltui.envs.observations import Part
from qrltui.envs.task import Task

from . import layers
from .layers import Network
from .settings import AgentSettings, PartSettings


@dataclass(frozen=True)
class Coder:
    """The autoencoder of one part of the observation. Both networks end before any activation.

    A variational encoder gives means and then log variances. Some types have no decoder, and
    "none" has neither network.
    """

    part: Part
    settings: PartSettings
    encoder: Network
    decoder: Network
    latent_activation: str = "linear"
    output_activation: str = "linear"


def actor_parts(task: Task) -> tuple[Part, ...]:
    """What one actor observes. A team's observation is one part, with an equal stretch for each."""
    if not task.agents:
        return task.parts
    own = {"shape": (task.observation_size // task.actors,), "limits": ()}
    return (task.parts[0].model_copy(update=own),)


def make_coder(settings: AgentSettings, part: Part) -> Coder:
    chosen = settings.autoencoder
    own = chosen.parts.get(part.name) or PartSettings(
        type=chosen.type, latent=chosen.latent, encoding=settings.circuit.encoding
    )
    encoder, decoder = f"encoder/{part.name}", f"decoder/{part.name}"
    one_way: dict[str, tuple[layers.Layer, ...]] = {
        "none": (),
        "bits": (layers.Bits(part.size),),
        "linear": (layers.Dense(part.size, own.latent),),
        "mps": (layers.MatrixProduct(part.size, own.latent, chosen.bond),),
    }
    if own.type in one_way:
        squash = chosen.latent_activation if own.type in ("linear", "mps") else "linear"
        return Coder(part, own, Network(encoder, one_way[own.type]), Network(decoder, ()), squash)
    if own.type == "pca":
        down, up = layers.Dense(part.size, own.latent), layers.Dense(own.latent, part.size)
        return Coder(part, own, Network(encoder, (down,)), Network(decoder, (up,)))
    is_conv = part.kind == "image" and own.type != "dense"
    activation: str = chosen.activation
    if activation == "auto":
        activation = "leaky_relu" if is_conv else "tanh"
    outputs = own.latent * (2 if own.type == "variational" else 1)
    if is_conv:
        shape = (part.shape, chosen.filters, chosen.pool, activation)
        stacks = layers.conv_encoder(*shape, outputs), layers.conv_decoder(*shape, own.latent)
    else:
        stacks = (
            layers.perceptron([part.size, *chosen.hidden, outputs], activation),
            layers.perceptron([own.latent, *reversed(chosen.hidden), part.size], activation),
        )
    last: str = chosen.output_activation
    if last == "auto":
        last = "sigmoid" if part.kind == "image" else "linear"
    # Without a gradient nothing would train a decoder that does not come pretrained.
    has_decoder = settings.method.has_gradient or chosen.mode != "joint"
    networks = Network(encoder, stacks[0]), Network(decoder, stacks[1] if has_decoder else ())
    return Coder(part, own, *networks, chosen.latent_activation, last)
