"""A checkpoint's weights on the engine: decisions, episodes and evaluation. See `agent`."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np
from keras import ops

from .agents import engine
from .agents.actions import make_actions
from .agents.batches import DirectBatches
from .agents.blueprint import Blueprint
from .agents.devices.link import link_of
from .agents.devices.player import DevicePlayer
from .agents.engine import Tensor, map_tree
from .agents.model import Model
from .agents.noise.settings import NoiseSettings
from .agents.normalizer import Normalizer
from .agents.player import Player
from .agents.rollout import Trajectory
from .agents.start import Start
from .envs.errors import InputError
from .envs.steppers import make_stepper
from .placement import place
from .plan import Plan
from .store.files import Arrays
from .store.recordings import Episode
from .store.tasks import check_stepping

# Episodes that are played side by side for each seed.
_WAVE = {"host": 8, "physics": 128, "table": 128}
_VISITING_EPISODES = 4


class Playing:
    def __init__(
        self, plan: Plan, cutoff: int, seeds: list[int], weights: Arrays, normalizer: Arrays
    ) -> None:
        if normalizer.keys() != set(Normalizer._fields):
            raise InputError("the checkpoint is damaged: it has no normaliser. Restore it.")
        config, dtype = plan.config, plan.config.run.precision
        engine.allow_dtype(dtype)
        self._plan, self._cutoff, self._seeds = plan, cutoff, seeds
        placement = place(plan, len(seeds), config.run.device != "cpu" and bool(engine.gpus()))
        self._device, plan = placement.device, placement.plan
        self._rows = plan.footprint(cutoff).rows
        check_stepping(plan.task, config.env.id)
        stepper = make_stepper(config.env, plan.task, dtype)
        model = Model(plan.blueprint, dtype, cutoff, self._device == "gpu")
        self._link = link_of(config) if config.simulator.is_external else None
        if self._link and not self._link.is_open:
            assert plan.blueprint.circuit
            self._link.open(plan.blueprint.circuit.wires, seeds[0])
            # Two episodes that meet the same state must not meet the same luck.
            self._link.shares_results = not config.noise.shots
        self._player = (DevicePlayer if self._link else Player)(model, stepper, self._rows)
        agent = Start(plan.blueprint.flatten_weights(weights), Normalizer(**normalizer))
        self._agent = map_tree(lambda leaf: leaf.astype(dtype), agent)

    @property
    def executions(self) -> int:
        """Circuits that an external simulator has been sent."""
        return self._link.executions if self._link else 0

    def decider(self, row: int) -> Callable[[np.ndarray], tuple[np.ndarray, np.ndarray]]:
        """From observations with their memory (n, size) to logits (n, outputs) and new memory."""
        with engine.device_scope(self._device)[0]:
            decide = self._player.predictor(self._one(row))
        self._check()
        outputs = make_actions(self._plan.task).outputs

        def logits(inputs: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
            # Two batch sizes serve every n, so there are at most two compiles. But a device
            # would execute the padding.
            count = len(inputs)
            rows = count if count == 1 or self._link else self._rows
            columns = np.zeros(
                (1, inputs.shape[1], count + -count % rows), self._player.model.dtype
            )
            columns[0, :, :count] = inputs.T
            with engine.device_scope(self._device)[0]:
                pieces = [decide(columns[..., at : at + rows]) for at in range(0, count, rows)]
            made = np.concatenate(pieces, axis=2)[0, :, :count].T
            self._check()
            return made[:, :outputs], made[:, outputs:]

        return logits

    def episode(self, row: int, sample: bool, number: int) -> tuple[Episode, float]:
        """With its mean kept norm."""
        seed = self._seeds[row]
        with engine.device_scope(self._device)[0]:
            played = self._player.episodes(self._one(row), [seed], 1, sample, render=True)(number)
        length = int(_lengths(played)[0, 0])
        steps = map_tree(lambda leaf: leaf[:length, 0, ..., 0], played)
        frames = np.array(self._player.frames[: length + 1], str)
        episode = replace(as_episode(self._player, steps, seed, 0, sample), frames=frames)
        return episode, float(steps.decision.kept_norm.mean())

    def evaluate(self, episodes: int, sample: bool) -> tuple[dict[str, Any], float]:
        """With the lowest seed's mean kept norm."""
        is_photonic = self._plan.blueprint.is_photonic
        returns, lengths, norms, ended = self._played(episodes, sample)
        kept_norms = norms.sum(axis=1) / lengths.sum(axis=1)
        seeds = [
            {
                "seed": seed,
                "mean_return": _plain(returns[row].mean()),
                "std_return": _plain(returns[row].std()),
                "min_return": _plain(returns[row].min()),
                "max_return": _plain(returns[row].max()),
                "mean_length": _plain(lengths[row].mean()),
                "unfinished": int(episodes - ended[row].sum()),
                "kept_norm": _plain(kept_norms[row]) if is_photonic else None,
                "diverged_at": None,
            }
            for row, seed in enumerate(self._seeds)
        ]
        result = {
            "mean_return": _plain(returns.mean()),
            "kept_norm": _plain(kept_norms.min()) if is_photonic else None,
            "cutoff": self._cutoff if is_photonic else None,
            "seeds": seeds,
        }
        return result, float(kept_norms.min())

    def returns(
        self, noise: NoiseSettings, episodes: int, sample: bool
    ) -> tuple[np.ndarray, float]:
        """(seeds, episodes) at other levels of the plan's noise, which takes no new compile; and
        the lowest mean kept norm.
        """
        self._player.levels = noise.levels(self._player.model.dtype)
        returns, lengths, norms, _ = self._played(episodes, sample)
        return returns, float((norms.sum(axis=1) / lengths.sum(axis=1)).min())

    def visited(self) -> list[np.ndarray]:
        """For each seed (n, size): what it saw and remembered in some episodes, as in training.

        The plan must have no shots, whose keys would follow the memory.
        """
        with engine.device_scope(self._device)[0]:
            played = self._player.episodes(self._agent, self._seeds, _VISITING_EPISODES, True)(0)
        states = played.state.transpose(1, 3, 0, 2)  # (S, E, T, size)
        memory = states[..., states.shape[3] - self._plan.blueprint.memory_size :]
        inputs = np.concatenate([self._player.batches.observations(states), memory], axis=3)
        is_first = np.arange(states.shape[2]) < _lengths(played)[..., None]
        return [own[counts] for own, counts in zip(inputs, is_first, strict=True)]

    def answers(self, inputs: np.ndarray) -> Arrays:
        """All that the agent's circuits bear on, each (S, n, B), for inputs (S, size, B)."""
        model, blueprint = self._player.model, self._plan.blueprint

        def answer(agent: Start, inputs: Tensor) -> dict[str, Tensor]:
            weights = model.prepare_critic(model.prepare(model.unpack(*agent)))

            def of(seen: Tensor) -> dict[str, Tensor]:
                decision, found = model.act(weights, seen), {}
                kept_norm = decision.kept_norm
                if blueprint.settings.circuit.backend != "classical":
                    found = {"readouts": decision.readouts, blueprint.output_kind: decision.logits}
                    found |= {"memory": decision.memory} if blueprint.cell else {}
                if blueprint.critic_core:
                    found["critic"], critic_norm = model.value(weights, seen, decision)
                    kept_norm = ops.concatenate([kept_norm, critic_norm], axis=1)
                return found | ({"kept_norm": kept_norm} if blueprint.is_photonic else {})

            return DirectBatches(self._rows).read(of, inputs)

        with engine.device_scope(self._device)[0]:
            given = self._agent, inputs.astype(model.dtype)
            found: Arrays = engine.to_numpy(engine.compiled(answer)(*given))
        self._check()
        if (kind := blueprint.output_kind) in found:
            found[kind] = shown_outputs(blueprint, found[kind].swapaxes(1, 2)).swapaxes(1, 2)
        order = ("readouts", kind, "memory", "critic", "kept_norm")
        return {name: found[name] for name in order if name in found}

    def _played(self, episodes: int, sample: bool) -> np.ndarray:
        """`_outcomes` of that many episodes for each seed."""
        stepping = self._plan.task.stepping
        width = min(episodes, _WAVE[stepping], self._rows if stepping != "table" else episodes)
        if isinstance(self._player, DevicePlayer):
            self._player.counted_episodes = episodes
        with engine.device_scope(self._device)[0]:
            play = self._player.episodes(self._agent, self._seeds, width, sample, scores_only=True)
            waves = [_outcomes(play(wave)) for wave in range(-(-episodes // width))]
        return np.concatenate(waves, axis=2)[:, :, :episodes]

    def _check(self) -> None:
        if self._link:
            self._link.check()

    def _one(self, row: int) -> Start:
        return map_tree(lambda leaf: leaf[row : row + 1], self._agent)


def as_episode(player: Player, steps: Trajectory, seed: int, step: int, sampled: bool) -> Episode:
    """`steps` is one environment's: every entry is (T, …)."""
    states = np.concatenate([steps.state, steps.next_state[-1:]])
    blueprint = player.model.blueprint
    return Episode(
        seed,
        step,
        sampled,
        player.batches.observations(states),
        make_actions(blueprint.task).for_env(np, steps.action),
        steps.reward,
        steps.decision.latent,
        steps.decision.readouts,
        shown_outputs(blueprint, steps.decision.logits),
    )


def shown_outputs(blueprint: Blueprint, logits: np.ndarray) -> np.ndarray:
    """From (…, outputs) to (…, actions), in the units of `Blueprint.output_kind`."""
    match blueprint.output_kind:
        case "probabilities":
            each = logits.reshape(*logits.shape[:-1], blueprint.actors, blueprint.outputs)
            odds = np.exp(each - each.max(axis=-1, keepdims=True))
            return np.reshape(odds / odds.sum(axis=-1, keepdims=True), logits.shape)
        case "actions":
            means = logits.reshape(-1, logits.shape[-1])[:, : blueprint.task.num_actions]
            shown = make_actions(blueprint.task).for_env(np, means)
            return np.reshape(shown, (*logits.shape[:-1], -1))
    return logits / blueprint.settings.learner.reward_scale


def chosen_actions(
    blueprint: Blueprint, logits: np.ndarray, space: Any, generator: np.random.Generator | None
) -> list[Any]:
    """An element of `space` for each row of `logits`; with a generator, drawn as in training."""
    actions, outputs = make_actions(blueprint.task), logits[:, :, None]
    shape = (len(logits), blueprint.task.num_actions, 1)
    noise = np.zeros(shape)
    if generator and blueprint.output_kind == "values":
        explores = generator.random((len(logits), 1, 1)) < blueprint.settings.dqn.epsilon_end
        outputs = np.where(explores, generator.random(shape), outputs)
    elif generator and blueprint.settings.draws_actions:
        noise = (generator.normal if blueprint.task.is_continuous else generator.gumbel)(size=shape)
    return actions.for_gymnasium(actions.choose(np, outputs, noise), space)


def _lengths(played: Trajectory) -> np.ndarray:
    """(S, E): of each environment's first episode, or of all its steps if that never ended."""
    return np.where(played.ended.any(axis=0), played.ended.argmax(axis=0) + 1, len(played.ended))


def _outcomes(played: Trajectory) -> np.ndarray:
    """(4, S, E): the first episodes' return, length, summed kept norm, and whether they ended."""
    lengths = _lengths(played)
    is_first = np.arange(len(played.ended))[:, None, None] < lengths
    returns = np.take_along_axis(played.episode_return, lengths[None] - 1, axis=0)[0]
    norms = (played.decision.kept_norm[:, :, 0] * is_first).sum(axis=0, dtype=float)
    return np.stack([returns, lengths, norms, played.ended.any(axis=0)]).astype(float)


def _plain(value: float) -> float:
    """Without the digits that are only float32's rounding."""
    return float(f"{value:.6g}")
