"""The agent's forward pass: observation → encoder → latent → policy → outputs.

Inputs are (seeds, rows, batch): an observation, and below it the agent's memory if it has one
(see `Blueprint.memory_size`). Every result keeps seeds first and batch last. A team's rows hold
one actor after another; within, its N actors pass for S·N seeds.

With shots, a step's state ends in a key. `act` and `judge` give the exact means, which depend on
the observation alone, and `measure` and `measure_value` then sample them. Only a memory cell
samples as it goes, if the inputs hold the key.
"""

from functools import cached_property
from typing import NamedTuple

from keras import ops

from qrltui.envs.observations import Part

from .blueprint import ACTION_NOISE, Blueprint, cuts
from .coders import Coder
from .core import Core
from .core_pass import Context, CorePass, NetworkPass, Outcome, Pass
from .engine import Tensor, Tree, map_tree
from .generator import GeneratedPass
from .layers import Flatten, Network, Shrink, Unflatten
from .members import repeated
from .networks import activate, run_network
from .noise.settings import Levels
from .normalizer import Normalizer
from .randomness import Stream, branched
from .recurrence import recurrent_pass
from .search.mixture import MixturePass
from .simulators import Simulators

# Scaled observations are cut here, so that one outlier cannot swamp a loss.
_MOST_DEVIATIONS = 10.0


class Weights(NamedTuple):
    """All that a forward pass needs besides its inputs."""

    named: dict[str, Tensor]
    normalizer: Normalizer
    circuit: Tree = ()
    """What the policy has prepared from its weights."""
    critic_circuit: Tree = ()


class Decision(NamedTuple):
    logits: Tensor  # (S, outputs, B): see `actions`
    readouts: Tensor  # (S, readouts, B): those that the head uses
    latent: Tensor  # (S, latent, B); no rows for the CNN
    kept_norm: Tensor  # (S, 1, B)
    memory: Tree = ()  # (S, memory size, B): what goes with the episode's next observation
    law: Tree = ()  # (S, ·, B): of one shot, until `Model.measure` has used it


class Model:
    def __init__(
        self, blueprint: Blueprint, dtype: str, cutoff: int, on_gpu: bool = False, levels: Tree = ()
    ) -> None:
        self.blueprint, self.dtype, self.cutoff = blueprint, dtype, cutoff
        self._settings, self._on_gpu = blueprint.settings, on_gpu
        self.is_variational = any(c.settings.type == "variational" for c in blueprint.coders)
        levels = Levels(*levels) if levels else self._settings.noise.levels(dtype)
        self._simulators = Simulators(self._settings, levels, dtype, cutoff, on_gpu)

    def under(self, levels: Tree) -> "Model":
        """This model with other `Levels`, which may be traced, of the noise that it has."""
        if not levels:
            return self
        return Model(self.blueprint, self.dtype, self.cutoff, self._on_gpu, levels)

    @cached_property
    def policy(self) -> Pass:
        blueprint, core = self.blueprint, self.blueprint.policy_core
        if blueprint.cell:
            return recurrent_pass(blueprint, self._simulators)
        if blueprint.structure:
            return MixturePass(blueprint, self._simulators)
        if self._settings.circuit.generates:
            return GeneratedPass(blueprint, self._simulators)
        if core:
            return self._core_pass(core)
        return NetworkPass(blueprint.policy)

    def unpack(self, flat: Tensor, normalizer: Normalizer, circuit: Tree = ()) -> Weights:
        """From (seeds, weights). Enough for the autoencoder."""
        stored = self.blueprint.weight_shapes
        ends, shapes = cuts(stored), stored | self.blueprint.actor_shapes
        pieces = zip(shapes.items(), ops.split(flat, ends, axis=1) if ends else [flat], strict=True)
        named = {name: ops.reshape(piece, (-1, *shape)) for (name, shape), piece in pieces}
        return Weights(named, normalizer, circuit)

    def prepare(self, weights: Weights) -> Weights:
        """Do the policy's work that no observation bears on, as `decide` requires."""
        return weights._replace(circuit=self.policy.prepare(weights.named))

    def prepare_critic(self, weights: Weights) -> Weights:
        """The same for `value`."""
        critic = self._critic_pass
        return weights._replace(critic_circuit=critic.prepare(weights.named) if critic else ())

    def encode(self, weights: Weights, inputs: Tensor) -> tuple[Tensor, list[Tensor]]:
        """The latent values, and each part's raw encoder output for `autoencoder_loss`."""
        scaled = self._by_actor(self._scaled(weights, inputs))
        coders = self.blueprint.coders
        codes = [run_network(c.encoder, weights.named, scaled[:, c.part.span]) for c in coders]
        means = [_mean(coder, code) for coder, code in zip(coders, codes, strict=True)]
        return self._by_seed(ops.concatenate(means, axis=1)), codes

    def decide(self, weights: Weights, latent: Tensor, context: Context) -> Decision:
        outcome = self.policy.run(weights.named, weights.circuit, self._by_actor(latent), context)
        logits = self.with_spread(weights, self._by_seed(outcome.outputs))
        kept_norm, memory = self._by_seed(outcome.kept_norm), ()
        if self.blueprint.actors > 1:
            kept_norm = ops.min(kept_norm, axis=1, keepdims=True)
        if self.blueprint.cell:
            memory = ops.concatenate([self._by_seed(outcome.carried), ops.ones_like(kept_norm)], 1)
        shown = latent[:, :0] if self.blueprint.is_cnn else latent
        law = map_tree(self._by_seed, outcome.law)
        return Decision(logits, self._by_seed(outcome.readouts), shown, kept_norm, memory, law)

    def measure(self, weights: Weights, decision: Decision, states: Tensor) -> Decision:
        """`decision` as the shots have it that the keys at the end of `states` pick."""
        if isinstance(decision.law, tuple):
            return decision
        assert isinstance(self.policy, CorePass)
        keys = branched(states[:, -1:], Stream.POLICY, self.blueprint.actors)
        expected = self._by_actor(decision.readouts), self._by_actor(decision.law)
        outputs, readouts = map(self._by_seed, self.policy.measure(weights.named, *expected, keys))
        logits = self.with_spread(weights, outputs)
        return decision._replace(logits=logits, readouts=readouts, law=())

    def respond(self, weights: Weights, inputs: Tensor) -> Decision:
        """`act` and `measure` in one, for inputs that end in their key if there are shots."""
        return self.measure(weights, self.act(weights, inputs), inputs)

    def with_spread(self, weights: Weights, outputs: Tensor) -> Tensor:
        """The means of continuous actions are followed by their log spreads."""
        if not self.blueprint.task.is_continuous:
            return outputs
        log_spread = self._by_seed(weights.named[ACTION_NOISE][:, :, None])
        return ops.concatenate([outputs, log_spread + ops.zeros_like(outputs)], axis=1)

    def context(self, weights: Weights, inputs: Tensor, window: int = 1) -> Context:
        """Inputs that hold only an observation stand for the start of an episode."""
        blueprint = self.blueprint
        if not blueprint.cell:
            return Context()
        memory, keys = inputs[:, blueprint.task.observation_size :], None
        if memory.shape[1] > blueprint.memory_size:
            memory, keys = memory[:, :-1], branched(memory[:, -1:], Stream.POLICY, blueprint.actors)
        if not memory.shape[1]:
            shape = (inputs.shape[0], blueprint.memory_size, inputs.shape[2])
            memory = ops.zeros(shape, self.dtype)
        parts = tuple(coder.part for coder in blueprint.coders)
        view = self._coarse(self._by_actor(self._scaled(weights, inputs)), parts)
        follows = repeated(memory[:, -1:], blueprint.actors)
        return Context(self._by_actor(memory[:, :-1]), follows, view, window, keys)

    def act(self, weights: Weights, inputs: Tensor, window: int = 1) -> Decision:
        latent = self.encode(weights, inputs)[0]
        return self.decide(weights, latent, self.context(weights, inputs, window))

    def value(
        self, weights: Weights, inputs: Tensor, decision: Decision | None = None
    ) -> tuple[Tensor, Tensor]:
        """The critic's value and kept norm, each (S, 1, B). Its loss never reaches the policy.

        With memory and no `decision`, the weights must be prepared for the policy too.
        """
        outcome = self.judge(weights, inputs, decision)
        return outcome.outputs, outcome.kept_norm

    def judge(self, weights: Weights, inputs: Tensor, decision: Decision | None = None) -> Outcome:
        """All that the critic gives: see `value`."""
        blueprint, seen = self.blueprint, []
        if not blueprint.critic_reads_latent:
            seen.append(self._coarse(self._scaled(weights, inputs), blueprint.task.parts))
        if blueprint.cell:
            seen.append((decision or self.act(weights, inputs)).readouts)
        elif blueprint.critic_reads_latent:
            seen.append(self.encode(weights, inputs)[0])
        together = ops.stop_gradient(ops.concatenate(seen, axis=1))
        output = run_network(blueprint.critic, weights.named, together)
        if critic := self._critic_pass:
            return critic.run(weights.named, weights.critic_circuit, output, Context())
        return Outcome(output, (), ops.ones_like(output))

    def measure_value(self, weights: Weights, outcome: Outcome, states: Tensor) -> Tensor:
        """The value (S, 1, B) in what `judge` gave, as `measure` is for the policy."""
        if isinstance(outcome.law, tuple):
            return outcome.outputs
        assert self._critic_pass
        keys = branched(states[:, -1:], Stream.CRITIC, 1)
        return self._critic_pass.measure(weights.named, outcome.readouts, outcome.law, keys)[0]

    def autoencoder_loss(
        self, weights: Weights, inputs: Tensor, codes: list[Tensor], noise: Tensor
    ) -> Tensor:
        """L_AE as (S, 1, B): the parts' weighted mean squared errors, or cross-entropies.

        A variational part decodes mean + σ·`noise` and adds β·KL/size. The policy reads the mean,
        so it still depends on the observation alone.
        """
        scaled = self._by_actor(self._scaled(weights, inputs))
        observations = self._by_actor(inputs[:, : self.blueprint.task.observation_size])
        total = ops.zeros_like(observations[:, :1])
        for coder, code, span in zip(self.blueprint.coders, codes, self._spans, strict=True):
            if not coder.decoder.layers:
                continue
            latent, loss = _mean(coder, code), 0.0
            if coder.settings.type == "variational":
                log_variance = ops.clip(code[:, coder.settings.latent :], -20.0, 5.0)
                terms = latent * latent + ops.exp(log_variance) - log_variance - 1
                loss = 0.5 * self._settings.autoencoder.beta / coder.part.size * _total(terms)
                latent = latent + ops.exp(0.5 * log_variance) * self._by_actor(noise)[:, span]
            output = run_network(coder.decoder, weights.named, latent)
            target = (scaled if coder.part.kind == "numbers" else observations)[:, coder.part.span]
            if _is_classifier(coder):
                loss -= _total(target * ops.log_softmax(output, axis=1))
            else:
                error = activate(coder.output_activation, output) - target
                loss += _total(error * error) / coder.part.size
            total += coder.settings.weight * loss
        return ops.mean(self._by_seed(total), axis=1, keepdims=True)

    def reconstruct(self, weights: Weights, latent: Tensor) -> Tensor:
        """The decoders' output, in the units of the observation; 0 where there is no way back."""
        pieces, latent = [], self._by_actor(latent)
        offset, scale = (self._by_actor(column[:, :, None]) for column in weights.normalizer)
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
        return self._by_seed(ops.concatenate(pieces, axis=1))

    def _core_pass(self, core: Core) -> CorePass:
        simulator = self._simulators.of_circuit(core.circuit, core.readouts)
        return CorePass(core, self.blueprint.task, simulator, self.blueprint.has_shots)

    @cached_property
    def _critic_pass(self) -> CorePass | None:
        core = self.blueprint.critic_core
        return self._core_pass(core) if core else None

    def _by_actor(self, rows: Tensor) -> Tensor:
        """From (S, N·n, B) to (S·N, n, B)."""
        (seeds, size, batch), actors = rows.shape, self.blueprint.actors
        return ops.reshape(rows, (seeds * actors, size // actors, batch)) if actors > 1 else rows

    def _by_seed(self, rows: Tensor) -> Tensor:
        (seeds, size, batch), actors = rows.shape, self.blueprint.actors
        return ops.reshape(rows, (seeds // actors, size * actors, batch)) if actors > 1 else rows

    def _coarse(self, scaled: Tensor, parts: tuple[Part, ...]) -> Tensor:
        views = []
        for part in parts:
            view, seen = scaled[:, part.span], self.blueprint.coarse_shape(part)
            if seen != part.shape:
                shrink = Network("", (Unflatten(*part.shape), Shrink(*seen[:2]), Flatten()))
                view = run_network(shrink, {}, view)
            views.append(view)
        return ops.concatenate(views, axis=1)

    @cached_property
    def _spans(self) -> list[slice]:
        """Where each part lies among the latent values."""
        sizes = [coder.settings.latent for coder in self.blueprint.coders]
        return [slice(sum(sizes[:index]), sum(sizes[: index + 1])) for index in range(len(sizes))]

    def _scaled(self, weights: Weights, inputs: Tensor) -> Tensor:
        observations = inputs[:, : self.blueprint.task.observation_size]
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
