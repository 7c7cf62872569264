"""The loss that a gradient learner descends, in the three stages that `Batches.gradient` takes.

L = the learner's own loss + c_AE·L_AE − weight·log(kept norm)
"""

from collections.abc import Callable
from dataclasses import dataclass

from keras import ops

from ..batches import Samples
from ..engine import Tensor
from ..model import Model
from ..normalizer import Normalizer
from ..randomness import Draws, Stream
from ..search import sampling
from ..search.sampling import Rows
from .learner import Numbers


@dataclass(frozen=True)
class JointLoss:
    model: Model
    own_terms: Callable[[Tensor, Tensor, Samples, Numbers], dict[str, Tensor]]
    """See `GradientLearner.terms`."""
    normalizer: Normalizer
    numbers: Numbers
    draws: Draws

    def evaluate(self, flat: Tensor, inputs: Tensor) -> Rows:
        """The forward pass: all that depends on the observation alone."""
        model, blueprint, settings = self.model, self.model.blueprint, self.model.blueprint.settings
        at = model.prepare_critic(model.prepare(model.unpack(flat, self.normalizer)))

        latent, codes = model.encode(at, inputs)
        noise = self.draws.normal(Stream.LATENT, latent.shape[1:]) if model.is_variational else None
        ae_loss = model.autoencoder_loss(at, inputs, codes, noise)
        if settings.autoencoder.mode == "frozen":
            latent, ae_loss = ops.stop_gradient(latent), ops.stop_gradient(ae_loss)

        decision = model.decide(at, latent, model.context(at, inputs, settings.window))
        rows = {"outputs": decision.logits, "ae_loss": ae_loss}
        if sampling.is_under_way(blueprint):
            rows |= sampling.rows_of_layouts(model, at, latent)
        rows["leak"] = -ops.log(decision.kept_norm + 1e-12)
        if blueprint.has_shots:
            rows["decision"] = decision._replace(latent=(), memory=())

        if settings.has_critic:
            judged = model.judge(at, inputs, decision)
            rows["value"], rows["critic_norm"] = judged.outputs, judged.kept_norm
            rows["leak"] -= ops.log(rows["critic_norm"] + 1e-12)
            rows |= {"judged": judged} if blueprint.has_shots else {}
        return rows

    def measure(self, flat: Tensor, rows: Rows, states: Tensor) -> Rows:
        """A step keeps its key, so unchanged weights measure again what the agent acted on."""
        model = self.model
        if not model.blueprint.has_shots:
            return rows
        at = model.unpack(flat, self.normalizer)
        rows = rows | {"outputs": model.measure(at, rows["decision"], states).logits}
        if model.blueprint.settings.has_critic:
            rows["value"] = model.measure_value(at, rows["judged"], states)
        return rows

    def terms(self, rows: Rows, samples: Samples) -> dict[str, Tensor]:
        """Each sample's "loss" and metrics, (S, B)."""
        blueprint = self.model.blueprint
        if sampling.is_under_way(blueprint):
            terms = sampling.over_layouts(self._own, rows, samples)
        else:
            terms = self._own(rows, samples)
        terms["ae_loss"] = rows["ae_loss"][:, 0]
        terms["loss"] += self.numbers["autoencoder.c_ae"] * terms["ae_loss"]
        if blueprint.is_photonic:
            terms["loss"] += self.numbers["circuit.norm_weight"] * rows["leak"][:, 0]
        if blueprint.critic_core:
            terms["critic_norm"] = rows["critic_norm"][:, 0]
        return terms

    def _own(self, rows: Rows, samples: Samples) -> dict[str, Tensor]:
        value = rows["value"][:, 0] if "value" in rows else None
        return self.own_terms(rows["outputs"], value, samples, self.numbers)
