"""Deep Q-learning: the outputs are action values, fitted to targets on replayed steps.

    y = r + γ·(1 − terminated)·Q(s′, a′; θ⁻),  L = loss(Q(s, a; θ) − y)

θ⁻ is a lagging copy of θ, and a′ is the best action by θ⁻, or with `double` by θ. All targets of
an update are made before its first gradient step.
"""

import numpy as np
from keras import ops

from .. import engine
from ..actions import Discrete
from ..batches import Samples, as_rows, steps_of, take_samples
from ..blueprint import Blueprint
from ..engine import Tensor, map_tree
from ..footprint import replay_shape
from ..normalizer import Normalizer
from ..randomness import Draws, Stream
from ..rollout import Trajectory, by_seed
from .descent import GradientLearner
from .learner import Learning, Metrics, Numbers

_LOSSES = {
    "squared": ops.square,
    "absolute": ops.abs,
    "huber": lambda error: ops.where(ops.abs(error) < 1, error * error / 2, ops.abs(error) - 0.5),
}


class DQN(GradientLearner):
    actions: Discrete

    @staticmethod
    def first_memory(
        blueprint: Blueprint, weights: np.ndarray, seeds: list[int]
    ) -> dict[str, np.ndarray]:
        """ε is its starting value times "exploring"."""
        return {
            "replay": np.zeros((len(seeds), *replay_shape(blueprint)), weights.dtype),
            "target": weights,
            "exploring": np.ones((len(seeds), 1), weights.dtype),
            "episodes": np.zeros((len(seeds), 1), weights.dtype),
        }

    def epsilon(self, learning: Learning, numbers: Numbers) -> Tensor:
        falling = numbers["dqn.epsilon_start"] * learning.memory["exploring"]
        return ops.maximum(falling, numbers["dqn.epsilon_end"])

    def update(
        self,
        learning: Learning,
        normalizer: Normalizer,
        trajectory: Trajectory,
        numbers: Numbers,
        draws: Draws,
    ) -> tuple[Learning, Metrics]:
        chosen, memory = self.settings.dqn, learning.memory
        replay, samples = self._replayed(memory["replay"], trajectory, draws)
        samples["target"] = self._targets(learning, normalizer, samples, numbers)
        before = learning._replace(memory={})
        after, metrics = self._gradient_steps(before, normalizer, samples, numbers, draws)

        # A compiled step always learns. What was not yet due is then undone.
        updates, per_update = draws.counter[:, None] + 1, self.settings.steps_per_update
        endings = ops.sum(ops.cast(by_seed(trajectory.ended), draws.dtype), axis=1, keepdims=True)
        has_started = updates >= -(-chosen.learning_starts // per_update)
        is_due = has_started & (endings > 0) if chosen.learn_after == "episode" else has_started
        after = map_tree(lambda new, old: ops.where(is_due, new, old), after, before)

        is_copied = ops.equal(updates % max(round(chosen.target_steps / per_update), 1), 0)
        exploring = self._exploring(memory, endings, numbers)
        metrics = {name: ops.mean(steps, axis=0) for name, steps in metrics.items()}
        metrics["epsilon"] = self.epsilon(learning, numbers)[:, 0]
        memory = {
            "replay": replay,
            "target": ops.where(is_copied, after.weights, memory["target"]),
            "exploring": ops.where(has_started, exploring, memory["exploring"]),
            "episodes": memory["episodes"] + endings,
        }
        return after._replace(memory=memory), metrics

    def terms(
        self, outputs: Tensor, value: Tensor, samples: Samples, numbers: Numbers
    ) -> dict[str, Tensor]:
        taken = self.actions.of_action(outputs, samples["action"])
        loss = _LOSSES[self.settings.dqn.loss](taken - samples["target"])
        return {"loss": loss, "q_loss": loss, "q_value": taken / numbers["learner.reward_scale"]}

    def _replayed(
        self, replay: Tensor, trajectory: Trajectory, draws: Draws
    ) -> tuple[Tensor, Samples]:
        """The buffer with the rollout in place of its oldest, and all minibatches of the update."""
        is_last = trajectory.terminated
        if not self.settings.learner.bootstrap_time_limit:
            is_last = trajectory.ended
        steps = {
            "state": trajectory.state,
            "action": trajectory.action,
            "reward": trajectory.reward,
            "next_state": trajectory.next_state,
            "goes_on": ~is_last,
        }
        fresh = {name: ops.cast(self.batched(leaf), draws.dtype) for name, leaf in steps.items()}
        if self.blueprint.cell:
            # A next state follows the one before it only where the state does.
            row, after = (
                self.blueprint.stored_size - self.blueprint.key_size - 1,
                fresh["next_state"],
            )
            pieces = [after[:, :row], fresh["state"][:, row : row + 1], after[:, row + 1 :]]
            fresh["next_state"] = ops.concatenate(pieces, axis=1)
        # The seeds of a call are equally far.
        update, per_update = draws.counter[0], self.settings.steps_per_update
        rollouts, zero = replay.shape[1] // per_update, ops.zeros_like(update)
        place = [zero, update % rollouts * per_update, zero]
        replay = ops.slice_update(replay, place, as_rows(fresh))
        filled = ops.minimum(update + 1, rollouts) * per_update
        count, window = self.settings.dqn.gradient_steps * self.settings.batch, self.settings.window
        windows = draws.integers(Stream.SHUFFLE, (count // window,), filled // window)
        return replay, take_samples(replay, steps_of(windows, window), fresh)

    def _targets(
        self, learning: Learning, normalizer: Normalizer, samples: Samples, numbers: Numbers
    ) -> Tensor:
        def next_values(weights: Tensor) -> Tensor:
            at = self.model.prepare(self.model.unpack(weights, normalizer))
            states, window = samples["next_state"], self.settings.window
            expected = self.batches.read(lambda seen: self.model.act(at, seen, window), states)
            return self.model.measure(at, expected, states).logits

        values = next_values(learning.memory["target"])
        judge = next_values(learning.weights) if self.settings.dqn.double else values
        choice = ops.cast(self.actions.choose(ops, judge, 0.0), self.model.dtype)
        best = self.actions.of_action(values, choice)
        later = numbers["learner.gamma"] * samples["goes_on"] * best
        return numbers["learner.reward_scale"] * samples["reward"] + later

    def _gradient_steps(
        self,
        learning: Learning,
        normalizer: Normalizer,
        samples: Samples,
        numbers: Numbers,
        draws: Draws,
    ) -> tuple[Learning, Metrics]:
        """One on each minibatch of `samples`, with the metrics of each."""
        count, size = self.settings.dqn.gradient_steps, self.settings.batch

        def by_step(leaf: Tensor) -> Tensor:
            return ops.moveaxis(ops.reshape(leaf, (*leaf.shape[:-1], count, size)), -2, 0)

        def step(learning: Learning, batch: Samples) -> tuple[Learning, Metrics]:
            batch = batch | {"share": ops.ones_like(batch["target"]) / size}
            return self.learn(learning, normalizer, batch, numbers, draws)

        needed = {name: by_step(samples[name]) for name in ("state", "action", "target")}
        return engine.scan(step, learning, needed)

    def _exploring(self, memory: dict[str, Tensor], endings: Tensor, numbers: Numbers) -> Tensor:
        now, steps = memory["exploring"], self.settings.steps_per_update
        match self.settings.dqn.schedule:
            case "linear":
                return ops.maximum(now - steps / numbers["dqn.epsilon_steps"], 0.0)
            case "step":
                return now * numbers["dqn.epsilon_factor"] ** steps
            case "episode":
                return now * numbers["dqn.epsilon_factor"] ** endings
        return now / (1 + memory["episodes"] / 100) ** endings
