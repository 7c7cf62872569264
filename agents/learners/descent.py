"""What the gradient learners share: the joint loss, and a step down it.

    L = the learner's own loss + c_AE·L_AE + c₂·Σw² − weight·log(kept norm)

One optimiser moves encoder, circuit and decoder from it. A critic has its own rate and clipping.
"""

from keras import ops

from ..batches import Samples
from ..engine import Tensor
from ..normalizer import Normalizer
from ..optimizers import clip_norm
from ..randomness import Draws, Stream
from ..search import sampling
from .learner import Learner, Learning, Metrics, Numbers


class GradientLearner(Learner):
    def terms(
        self, outputs: Tensor, value: Tensor, samples: Samples, numbers: Numbers
    ) -> dict[str, Tensor]:
        """The learner's own "loss" and its metrics, each (S, B). Without a critic, no `value`."""
        raise NotImplementedError

    def gradient(
        self,
        weights: Tensor,
        normalizer: Normalizer,
        samples: Samples,
        numbers: Numbers,
        draws: Draws,
    ) -> tuple[Tensor, Metrics]:
        """Of the joint loss on one batch, with the means of its parts."""
        model, has_critic = self.model, self.settings.has_critic
        is_sampling, has_shots = sampling.is_under_way(self.blueprint), self.blueprint.has_shots

        def evaluate(flat: Tensor, inputs: Tensor) -> dict[str, Tensor]:
            at = model.prepare_critic(model.prepare(model.unpack(flat, normalizer)))
            latent, codes = model.encode(at, inputs)
            noise = draws.normal(Stream.LATENT, latent.shape[1:]) if model.is_variational else None
            ae_loss = model.autoencoder_loss(at, inputs, codes, noise)
            if self.settings.autoencoder.mode == "frozen":
                latent, ae_loss = ops.stop_gradient(latent), ops.stop_gradient(ae_loss)
            decision = model.decide(at, latent, model.context(at, inputs, self.settings.window))
            rows = {"outputs": decision.logits, "ae_loss": ae_loss}
            if is_sampling:
                rows |= sampling.rows_of_layouts(model, at, latent)
            rows["leak"] = -ops.log(decision.kept_norm + 1e-12)
            if has_shots:
                rows["decision"] = decision._replace(latent=(), memory=())
            if has_critic:
                judged = model.judge(at, inputs, decision)
                rows["value"], rows["critic_norm"] = judged.outputs, judged.kept_norm
                rows["leak"] -= ops.log(rows["critic_norm"] + 1e-12)
                rows |= {"judged": judged} if has_shots else {}
            return rows

        def measure(flat: Tensor, rows: dict[str, Tensor], states: Tensor) -> dict[str, Tensor]:
            """A step keeps its key, so unchanged weights measure again what the agent acted on."""
            if not has_shots:
                return rows
            at = model.unpack(flat, normalizer)
            rows = rows | {"outputs": model.measure(at, rows["decision"], states).logits}
            if has_critic:
                rows["value"] = model.measure_value(at, rows["judged"], states)
            return rows

        def terms(rows: dict[str, Tensor], samples: Samples) -> dict[str, Tensor]:
            def of(rows: dict[str, Tensor], samples: Samples) -> dict[str, Tensor]:
                value = rows["value"][:, 0] if has_critic else None
                return self.terms(rows["outputs"], value, samples, numbers)

            own = sampling.over_layouts(of, rows, samples) if is_sampling else of(rows, samples)
            own["ae_loss"] = rows["ae_loss"][:, 0]
            own["loss"] += numbers["autoencoder.c_ae"] * own["ae_loss"]
            if self.blueprint.is_photonic:
                own["loss"] += numbers["circuit.norm_weight"] * rows["leak"][:, 0]
            if self.blueprint.critic_core:
                own["critic_norm"] = rows["critic_norm"][:, 0]
            return own

        return self.batches.gradient(evaluate, terms, weights, samples, measure)

    def descend(self, learning: Learning, gradient: Tensor, numbers: Numbers) -> Learning:
        blueprint, chosen = self.blueprint, self.settings.learner
        # The critic's weights come last.
        last, most = (
            gradient.shape[1] - blueprint.parameters["critic"],
            numbers["learner.max_grad_norm"],
        )
        # The logit of an operation that a search has dropped is huge, and no weight to shrink.
        shrinks = (~blueprint.in_groups("structure"))[:last].astype(self.model.dtype)
        policy = (
            gradient[:, :last] + 2 * numbers["learner.l2"] * shrinks * learning.weights[:, :last]
        )
        pieces = (policy * self.is_free()[:last], gradient[:, last:])
        gradient = ops.concatenate([clip_norm(piece, most) for piece in pieces], axis=1)
        rate = ops.where(
            blueprint.in_groups("critic"),
            numbers["critic.learning_rate"],
            numbers["learner.learning_rate"] * self.rate_factors(numbers),
        )
        weights, optimizer = learning.optimizer.step(
            learning.weights, gradient, rate, chosen.optimizer, chosen.momentum
        )
        return learning._replace(weights=weights, optimizer=optimizer)

    def learn(
        self,
        learning: Learning,
        normalizer: Normalizer,
        samples: Samples,
        numbers: Numbers,
        draws: Draws,
    ) -> tuple[Learning, Metrics]:
        """One gradient step. It draws anew, however many there are in an update."""
        fresh = Draws(draws.seeds, learning.optimizer.steps[:, 0], draws.dtype)
        gradient, metrics = self.gradient(learning.weights, normalizer, samples, numbers, fresh)
        return self.descend(learning, gradient, numbers), metrics
