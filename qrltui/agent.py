"""A trained agent, loaded from its run. The engine loads when the agent is first used."""

import logging
from collections.abc import Callable, Mapping
from contextlib import closing
from dataclasses import replace
from functools import cached_property
from importlib.util import find_spec
from typing import TYPE_CHECKING, Any, TypeVar

import numpy as np

from .action_rules import action_rule
from .agents.settings import TRUE_NORM
from .agents.startup import choose_engine, loaded_engine
from .conditions import conditions_phrase, playing_conditions
from .config import Choices, validate
from .envs.errors import InputError
from .envs.making import make_env
from .envs.observations import Flattener
from .plan import Plan, check_machine
from .store.checkpoints import diverged_seeds, load_checkpoint
from .store.files import Arrays, under
from .store.recordings import Episode
from .store.run import Checkpoint, Run
from .store.status import divergence_phrase
from .text import counted

if TYPE_CHECKING:
    from .playing import Playing

Result = TypeVar("Result")


class Agent:
    """The agents of all of a run's seeds.

    Where one is needed and none is named, it is the first that has not diverged.
    """

    def __init__(
        self,
        run: Run,
        checkpoint: Checkpoint = "latest",
        engine: str | None = None,
        device: str | None = None,
        cutoff: int | None = None,
        conditions: Choices | None = None,
    ) -> None:
        """`conditions` changes settings of the sections noise and simulator. Unless they name
        another, the simulator is the compiled one, whatever the run trained on.
        """
        stored = run.plan
        conditions = playing_conditions(stored.config, conditions or {})
        if checkpoint not in ("latest", "best"):
            raise InputError(f"{checkpoint!r} is not allowed. Use latest, best.", "checkpoint")
        saved = load_checkpoint(run, checkpoint, stored)
        if cutoff is not None and not stored.blueprint.is_photonic:
            raise InputError("only a photonic agent has one. Leave it out.", "cutoff")
        if engine and loaded_engine() not in (None, engine):
            raise InputError(f"this process has loaded Keras on {loaded_engine()}.", "engine")
        self.run, self.checkpoint, self._saved = run, saved.which, saved.arrays
        self.fallback = saved.fallback
        """Empty, unless `checkpoint` stands in for a damaged one."""
        if self.fallback:
            logging.getLogger("qrltui").warning(self.fallback)
        self.diverged = diverged_seeds(self._saved, stored)
        """The step at which each of those seeds did. They cannot play."""
        self._holds_cutoff = cutoff is not None or stored.config.circuit.fixed_cutoff
        self.seeds: list[int] = self._saved["seeds"].tolist()
        self._sound = [seed for seed in self.seeds if seed not in self.diverged]
        usual = stored.config.run.engine
        changes = {
            "run.engine": engine or next(filter(find_spec, (usual, "tensorflow", "jax")), usual),
            "run.device": device or "auto",
            "circuit.cutoff": int(self._saved["cutoff"]) if cutoff is None else cutoff,
            "run.memory_gb": 0,
        }
        self.plan = Plan.of(
            validate(stored.config.as_choices() | changes | conditions), stored.task
        )
        check_machine(self.plan)
        self._deciders: dict[int, Callable[[np.ndarray], tuple[np.ndarray, np.ndarray]]] = {}
        self._memories: dict[int, np.ndarray] = {}
        self._players: dict[int, Playing] = {}
        self._generator = np.random.default_rng(self.seeds[0])

    @property
    def conditions(self) -> dict[str, Any]:
        """How the circuit runs, and what an external simulator has executed for this agent."""
        config = self.plan.config
        # They all share one count.
        executions = max((playing.executions for playing in self._players.values()), default=0)
        return {
            "conditions": conditions_phrase(config) if self.plan.blueprint.circuit else "",
            "simulator": config.simulator.name,
            "noise": config.noise.model_dump(),
            "executions": executions,
            "total_shots": executions * config.noise.shots,
        }

    def outputs(self, observation: Any, seed: int | None = None) -> Any:
        """For an observation as the environment gives it, or for a batch: each action's
        probability, value (DQN) or score (evolution), or a continuous action's mean.

        These are what `predict` would act on. They leave an agent's memory as it is.
        """
        logits, _, is_batch = self._decide(observation, seed)
        from .playing import shown_outputs

        outputs = shown_outputs(self.plan.blueprint, logits)
        if self.plan.task.agents:
            return dict(
                zip(self.plan.task.agents, np.split(outputs[0], self.plan.task.actors), strict=True)
            )
        return outputs if is_batch else outputs[0]

    def predict(self, observation: Any, seed: int | None = None, sample: bool = False) -> Any:
        """The best action, or with `sample` one drawn as in training. A batch gives an array.

        A team takes and gives dicts by agent, as PettingZoo does. An agent with memory carries it
        from call to call, for each seed and each row of a batch, until `reset`.
        """
        logits, memory, is_batch = self._decide(observation, seed)
        if memory.size:
            self._memories[self._row(seed)] = memory
        from .playing import chosen_actions

        generator = self._generator if sample else None
        actions = chosen_actions(self.plan.blueprint, logits, self._env.action_space, generator)
        if self.plan.task.agents:
            return {
                k: own
                for k, own in self._env.unwrapped.split(actions[0]).items()
                if k in observation
            }
        return np.array(actions) if is_batch else actions[0]

    def reset(self, ended: Any = None) -> None:
        """Clear the memory, as a new episode requires: all of it, or in a batch only the rows
        where `ended` is true.
        """
        if ended is None:
            self._memories.clear()
        for memory in self._memories.values():
            if np.size(ended) != len(memory):
                reason = f"it has {np.size(ended)} entries, and the batch had {len(memory)} rows."
                raise InputError(reason, "ended")
            memory[np.ravel(ended).astype(bool)] = 0

    def play(self, seed: int | None = None, sample: bool = False, episode: int = 0) -> Episode:
        """One new episode. Its number picks the random start and draws."""
        row = self._row(seed)
        played = self._at_true_cutoff(lambda playing: playing.episode(row, sample, episode))
        return replace(played, step=int(self._saved["step"][self.seeds.index(played.seed)]))

    def evaluate(self, episodes: int = 20, sample: bool = False) -> dict[str, Any]:
        """Every seed's returns over new episodes. One that diverged counts as the lowest seen."""
        if episodes < 1:
            raise InputError(f"{episodes} is not allowed. Use 1 or more.", "episodes")
        result = self._at_true_cutoff(lambda playing: playing.evaluate(episodes, sample))
        about = {"name": self.run.name, "checkpoint": self.checkpoint, "episodes": episodes}
        about["actions"] = action_rule(self.plan.blueprint, sample)
        about |= self.conditions
        status = self.run.status
        warning = f"{self.fallback} {status.warning}"
        if self.diverged:
            result = _with_diverged(result, self.diverged, status.lowest_return)
            if self.diverged != status.diverged:
                warning += f" In this checkpoint: {divergence_phrase(self.diverged)}."
        elif status.diverged:
            warning += " This checkpoint is from before that."
        if cut := sum(seed["unfinished"] or 0 for seed in result["seeds"]):
            from .agents.player import LONGEST_EPISODE

            warning += (
                f" {counted(cut, 'episode')} had not ended after {LONGEST_EPISODE:,} steps, so "
                "only the return until then counts."
            )
        if result["kept_norm"] is not None and result["kept_norm"] < TRUE_NORM:
            kept = f"kept only {result['kept_norm']:.3f} of the norm"
            warning += f" At cutoff {result['cutoff']} these episodes {kept}."
        return about | result | {"warning": warning.strip()}

    def changed_plan(self, changes: Choices) -> Plan:
        return Plan.of(validate(self.plan.config.as_choices() | changes), self.plan.task)

    def player(self, changes: Choices, cutoff: int, rows: np.ndarray) -> "Playing":
        """For reports: the seeds in these `rows`, with other settings. It loads the engine."""
        choose_engine(self.plan.config.run.engine)
        from .playing import Playing

        def own(group: str) -> Arrays:
            return {name: array[rows] for name, array in under(group, self._saved).items()}

        plan, named = self.changed_plan(changes) if changes else self.plan, own("weights")
        if not plan.config.circuit.generates:
            named |= own("generated")
        return Playing(plan, cutoff, [self.seeds[row] for row in rows], named, own("normalizer"))

    def _decide(self, observation: Any, seed: int | None) -> tuple[np.ndarray, np.ndarray, bool]:
        """The logits, the memory after this step, and whether a batch was given."""
        row = self._row(seed)
        observations, is_batch = self._flat(observation)
        blank = np.zeros((len(observations), self.plan.blueprint.memory_size))
        memory = self._memories.get(row, blank)
        if len(memory) != len(observations):
            raise InputError(
                f"the agent remembers {len(memory)} episodes, and now gets {len(observations)} "
                "observations. Call reset() first."
            )
        if row not in self._deciders:
            self._deciders[row] = self._playing(self.plan.config.circuit.cutoff).decider(row)
        return *self._deciders[row](np.hstack([observations, memory])), is_batch

    def _at_true_cutoff(self, attempt: Callable[["Playing"], tuple[Result, float]]) -> Result:
        """New episodes may reach states that training never held down."""
        cutoff = self.plan.config.circuit.cutoff
        while True:
            result, kept_norm = attempt(self._playing(cutoff))
            # Playing again would cost an external simulator more than has been announced.
            is_held = self._holds_cutoff or self.plan.config.simulator.is_external
            is_final = kept_norm >= TRUE_NORM or is_held
            higher = None if is_final else self.plan.higher_cutoff(cutoff, kept_norm)
            if higher is None:
                return result
            cutoff = higher

    def _playing(self, cutoff: int) -> "Playing":
        if cutoff not in self._players:
            rows = np.flatnonzero(np.isin(self.seeds, self._sound))
            if not len(rows):
                raise InputError(f"{divergence_phrase(self.diverged)}, so no seed can play.")
            config, changes = self.plan.config, {}
            if config.circuit.generates and not config.simulator.is_external:
                # The checkpoint holds the network that the circuit made, so no circuit is run.
                changes = {"circuit.backend": "classical", "circuit.generates": False}
            self._players[cutoff] = self.player(changes, cutoff, rows)
        return self._players[cutoff]

    def _row(self, seed: int | None) -> int:
        """Among the seeds that play."""
        if seed is not None and seed not in self.seeds:
            known = ", ".join(map(str, self.seeds[:16]))
            raise InputError(f"'{self.run.name}' has no seed {seed}. Use one of {known}.", "seed")
        if seed in self.diverged:
            reason = f"Seed {seed} diverged at step {self.diverged[seed]:,}, so it cannot play."
            raise InputError(f"{reason} Use another, or the best checkpoint.", "seed")
        return 0 if seed is None else self._sound.index(seed)

    @cached_property
    def _env(self) -> Any:
        """Closed: it is asked only about its spaces."""
        with closing(make_env(self.plan.config.env)) as env:
            return env

    @cached_property
    def _flatten(self) -> Flattener:
        return Flattener(self._env.observation_space, self.plan.task.parts)

    def _flat(self, observation: Any) -> tuple[np.ndarray, bool]:
        """Observations as (n, size), and whether a batch was given."""
        space, agents = self._env.observation_space, self.plan.task.agents
        if agents and not (isinstance(observation, Mapping) and observation.keys() <= set(agents)):
            raise InputError(f"a team takes a dict of observations by agent: {', '.join(agents)}.")
        try:
            observation = self._env.unwrapped.join(observation) if agents else observation
            is_batch = space.shape is not None and np.shape(observation)[1:] == space.shape
            is_batch = is_batch and np.shape(observation) != space.shape
            flat = self._flatten.batch(observation if is_batch else [observation])
        except (ValueError, TypeError, KeyError, IndexError) as error:
            raise InputError(f"this is not an observation of {space} ({error}).") from None
        if flat.shape[1] != self.plan.task.observation_size or not np.isfinite(flat).all():
            raise InputError(f"this is not a finite observation of {space}.")
        return flat, is_batch


def _with_diverged(
    result: dict[str, Any], diverged: dict[int, int], lowest_trained: float | None
) -> dict[str, Any]:
    played = result["seeds"]
    lowest = min(seed["min_return"] for seed in played)
    lowest = lowest if lowest_trained is None else min(lowest, lowest_trained)
    blank = dict.fromkeys(played[0]) | {"mean_return": lowest}
    lost = [blank | {"seed": seed, "diverged_at": step} for seed, step in diverged.items()]
    seeds = sorted(played + lost, key=lambda seed: seed["seed"])
    mean = float(np.mean([seed["mean_return"] for seed in seeds]))
    return result | {"mean_return": mean, "seeds": seeds}
