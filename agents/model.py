"""The agent's forward pass: observation → encoder → latent → circuit → head → outputs.

Observations are (seeds, observation size, batch); every result keeps seeds first and batch last.
"""

import math
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from keras import ops

from .blueprint import ACTION_NOISE, Blueprint, Coder
from .circuits.fock import FockSimulator
from .circuits.statevector import StateVectorSimulator
from .core import Core
from .core_pass import circuit_inputs, head_outputs
from .engine import Tensor, Tree
from .layers import Flatten, Network, Shrink, Unflatten
from .networks import activate, run_network
from .normalizer import Normalizer

# Scaled observations are cut here, so that one outlier cannot swamp a loss.
_MOST_DEVIATIONS = 10.0


class Weights(NamedTuple):
    """All that a forward pass needs besides the observation."""

    named: dict[str, Tensor]
    normalizer: Normalizer
    circuit: Tree = ()
    """What the simulator has prepared from the weights of the policy's circuit."""
    critic_circuit: Tree = ()


class Decision(NamedTuple):
    logits: Tensor  # (S, outputs, B): see `actions`
    readouts: Tensor  # (S, readouts, B): those that the head uses
    latent: Tensor  # (S, latent, B); no rows for the CNN
    kept_norm: Tensor  # (S, 1, B)


class Model:
    def __init__(self, blueprint: Blueprint, dtype: str, cutoff: int, on_gpu: bool = False) -> None:
        self.blueprint, self.dtype, self.cutoff = blueprint, dtype, cutoff
        self._settings, self._on_gpu = blueprint.settings, on_gpu
        self.is_variational = any(c.settings.type == "variational" for c in blueprint.coders)

    @cached_property
    def _simulator(self) -> Any:
        circuit = self.blueprint.circuit
        if circuit is None:
            return None
        if circuit.is_photonic:
            return FockSimulator(circuit, self.cutoff, self.dtype, self._on_gpu)
        return StateVectorSimulator(circuit, self.dtype)

    def unpack(self, flat: Tensor, normalizer: Normalizer, circuit: Tree = ()) -> Weights:
        """From (seeds, weights). Enough for the autoencoder."""
        shapes = self.blueprint.weight_shapes
        ends = np.cumsum([math.prod(shape) for shape in shapes.values()])[:-1].tolist()
        pieces = zip(shapes.items(), ops.split(flat, ends, axis=1) if ends else [flat], strict=True)
        named = {name: ops.reshape(piece, (-1, *shape)) for (name, shape), piece in pieces}
        return Weights(named, normalizer, circuit)

    def prepare(self, weights: Weights) -> Weights:
        """Do the circuit's work that no observation bears on, as `decide` requires."""
        return weights._replace(circuit=self._prepared(weights, self.blueprint.policy_core))

    def prepare_critic(self, weights: Weights) -> Weights:
        """The same for `value`."""
        return weights._replace(critic_circuit=self._prepared(weights, self.blueprint.critic_core))

    def encode(self, weights: Weights, observations: Tensor) -> tuple[Tensor, list[Tensor]]:
        """The latent values, and each part's raw encoder output for `autoencoder_loss`."""
        scaled = self._scaled(weights, observations)
        coders = self.blueprint.coders
        codes = [run_network(c.encoder, weights.named, scaled[:, c.part.span]) for c in coders]
        means = [_mean(coder, code) for coder, code in zip(coders, codes, strict=True)]
        return ops.concatenate(means, axis=1), codes

    def decide(self, weights: Weights, latent: Tensor) -> Decision:
        if core := self.blueprint.policy_core:
            logits, readouts, kept_norm = self._run(core, weights.named, weights.circuit, latent)
        else:
            logits = readouts = run_network(self.blueprint.policy, weights.named, latent)
            kept_norm = ops.ones_like(logits[:, :1])
        if self.blueprint.task.is_continuous:
            log_spread = weights.named[ACTION_NOISE][:, :, None] + ops.zeros_like(logits)
            logits = ops.concatenate([logits, log_spread], axis=1)
        return Decision(
            logits, readouts, latent[:, :0] if self.blueprint.is_cnn else latent, kept_norm
        )

    def act(self, weights: Weights, observations: Tensor) -> Decision:
        return self.decide(weights, self.encode(weights, observations)[0])

    def value(
        self, weights: Weights, observations: Tensor, latent: Tensor = None
    ) -> tuple[Tensor, Tensor]:
        """The critic's value and kept norm, each (S, 1, B). Its loss never reaches the encoder."""
        if self.blueprint.critic_reads_latent:
            latent = self.encode(weights, observations)[0] if latent is None else latent
            seen = ops.stop_gradient(latent)
        else:
            seen = self._critic_view(weights, observations)
        output = run_network(self.blueprint.critic, weights.named, seen)
        if core := self.blueprint.critic_core:
            value, _, kept_norm = self._run(core, weights.named, weights.critic_circuit, output)
            return value, kept_norm
        return output, ops.ones_like(output)

    def _critic_view(self, weights: Weights, observations: Tensor) -> Tensor:
        scaled = self._scaled(weights, observations)
        views = []
        for part in self.blueprint.task.parts:
            view, seen = scaled[:, part.span], self.blueprint.critic_shape(part)
            if seen != part.shape:
                shrink = Network("", (Unflatten(*part.shape), Shrink(*seen[:2]), Flatten()))
                view = run_network(shrink, {}, view)
            views.append(view)
        return ops.concatenate(views, axis=1)

    def autoencoder_loss(
        self, weights: Weights, observations: Tensor, codes: list[Tensor], noise: Tensor
    ) -> Tensor:
        """L_AE as (S, 1, B): the parts' weighted mean squared errors, or cross-entropies.

        A variational part decodes mean + σ·`noise` and adds β·KL/size. The policy reads the mean,
        so it still depends on the observation alone.
        """
        scaled = self._scaled(weights, observations)
        total = ops.zeros_like(observations[:, :1])
        for coder, code, span in zip(self.blueprint.coders, codes, self._spans, strict=True):
            if not coder.decoder.layers:
                continue
            latent, loss = _mean(coder, code), 0.0
            if coder.settings.type == "variational":
                log_variance = ops.clip(code[:, coder.settings.latent :], -20.0, 5.0)
                terms = latent * latent + ops.exp(log_variance) - log_variance - 1
                loss = 0.5 * self._settings.autoencoder.beta / coder.part.size * _total(terms)
                latent = latent + ops.exp(0.5 * log_variance) * noise[:, span]
            output = run_network(coder.decoder, weights.named, latent)
            target = (scaled if coder.part.kind == "numbers" else observations)[:, coder.part.span]
            if _is_classifier(coder):
                loss -= _total(target * ops.log_softmax(output, axis=1))
            else:
                error = activate(coder.output_activation, output) - target
                loss += _total(error * error) / coder.part.size
            total += coder.settings.weight * loss
        return total

    def reconstruct(self, weights: Weights, latent: Tensor) -> Tensor:
        """The decoders' output, in the units of the observation; 0 where there is no way back."""
        pieces = []
        offset, scale = (column[:, :, None] for column in weights.normalizer)
        for coder, span in zip(self.blueprint.coders, self._spans, strict=True):
            if coder.encoder.layers and not coder.decoder.layers:
                pieces.append(
                    ops.zeros((latent.shape[0], coder.part.size, latent.shape[2]), self.dtype)
                )
                continue
            output = run_network(coder.decoder, weights.named, latent[:, span])
            if _is_classifier(coder):
                output = ops.softmax(output, axis=1)
            else:
                output = activate(coder.output_activation, output)
            if coder.part.kind == "numbers" or not coder.decoder.layers:
                output = output / scale[:, coder.part.span] + offset[:, coder.part.span]
            pieces.append(output)
        return ops.concatenate(pieces, axis=1)

    def _prepared(self, weights: Weights, core: Core | None) -> Tree:
        return self._simulator.prepare(weights.named[f"{core.prefix}circuit"]) if core else ()

    def _run(
        self, core: Core, named: dict[str, Tensor], prepared: Tree, latent: Tensor
    ) -> tuple[Tensor, Tensor, Tensor]:
        """The outputs, the readouts behind them, and the kept norm."""
        inputs = circuit_inputs(core, named, latent, self.blueprint.task)
        readouts, kept_norm = self._simulator.run(prepared, inputs)
        readouts = readouts[:, : core.readouts]
        return head_outputs(core, named, readouts), readouts, kept_norm[:, None]

    @cached_property
    def _spans(self) -> list[slice]:
        """Where each part lies among the latent values."""
        sizes = [coder.settings.latent for coder in self.blueprint.coders]
        return [slice(sum(sizes[:index]), sum(sizes[: index + 1])) for index in range(len(sizes))]

    def _scaled(self, weights: Weights, observations: Tensor) -> Tensor:
        if not (self._settings.env.normalize or self._settings.env.divide_by):
            return observations
        offset, scale = weights.normalizer
        scaled = (observations - offset[:, :, None]) * scale[:, :, None]
        return ops.clip(scaled, -_MOST_DEVIATIONS, _MOST_DEVIATIONS)


def _mean(coder: Coder, code: Tensor) -> Tensor:
    return activate(coder.latent_activation, code[:, : coder.settings.latent])


def _total(terms: Tensor) -> Tensor:
    return ops.sum(terms, axis=1, keepdims=True)


def _is_classifier(coder: Coder) -> bool:
    return coder.part.kind == "category" and coder.settings.type in ("dense", "variational")
