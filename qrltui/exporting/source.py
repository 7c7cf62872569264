"""What an export reads: one seed of one checkpoint, as plain arrays. No engine is loaded."""

import logging
from contextlib import closing
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from ..envs.errors import InputError, whole_number
from ..envs.making import make_env
from ..envs.trust import require
from ..named_code import played_code
from ..store.checkpoints import Saved, load_checkpoint, misfit
from ..store.files import Arrays, under
from ..store.recordings import Episode, load_episodes
from ..store.run import Checkpoint, Run


@dataclass(frozen=True)
class Options:
    seed: int | None = None
    """None is the first seed, and for curves every seed."""
    checkpoint: Checkpoint = "latest"
    observation: Any = None
    episode: int = 0
    sample: bool = False
    recorded: bool = False
    engine: str | None = None


class Source:
    def __init__(self, run: Run, options: Options) -> None:
        self.run, self.options = run, options
        self.plan = run.plan
        self.blueprint, self.task = self.plan.blueprint, self.plan.task
        seeds = self.plan.config.run.seed_list
        if options.checkpoint not in ("latest", "best"):
            reason = f"{options.checkpoint!r} is not allowed. Use latest, best."
            raise InputError(reason, "checkpoint")
        if options.seed not in (None, *seeds):
            raise InputError(f"'{run.name}' has seeds {seeds[0]} to {seeds[-1]}. Use one.", "seed")
        whole_number(options.episode, 0, 10**9, "episode")
        self.seeds = seeds if options.seed is None else [int(options.seed)]
        self.seed = self.seeds[0]

    @cached_property
    def actors(self) -> list[Arrays]:
        """Each actor's weights by name, with its stretch of the normaliser."""
        saved, count = self._saved, self.task.actors
        named = under("weights", saved) | under("generated", saved)
        shapes = self.blueprint.actor_shapes | self.blueprint.policy.weight_shapes
        shapes = {name: shape for name, shape in shapes.items() if not name.startswith("decoder/")}
        for name in ("normalizer/offset", "normalizer/scale"):
            shapes[name] = (self.task.observation_size // count,)
        try:
            own = {
                name: (saved | named)[name][self._row].reshape(count, *shape)
                for name, shape in shapes.items()
            }
        except (KeyError, ValueError):
            raise misfit(self.run) from None
        if not all(np.isfinite(array).all() for array in own.values()):
            raise InputError(f"seed {self.seed} has weights that are not finite. Use another.")
        return [{name: array[actor] for name, array in own.items()} for actor in range(count)]

    @property
    def cutoff(self) -> int:
        return int(self._saved["cutoff"])

    @property
    def heading(self) -> list[str]:
        """Lines of ASCII that say whose weights these are."""
        config, step = self.plan.config, int(self._saved["step"][self._row])
        lines = [
            f"Run {self.run.name!a} on {config.env.id!a}, exported by qrltui.",
            f"Seed {self.seed}, {self._checkpoint.which} checkpoint, step {step:,}.",
        ]
        if config.noise != type(config.noise)():
            lines.append("It was trained under shots or noise, which are left out here.")
        return lines

    @cached_property
    def env(self) -> Any:
        """Closed: it is asked only about its spaces."""
        with closing(self.make_env()) as env:
            return env

    def make_env(self) -> Any:
        self.require_trust()
        return make_env(self.plan.config.env)

    def require_trust(self) -> None:
        """Asks before an engine is loaded."""
        require(played_code(self.plan.config.as_choices()))

    def recorded_episode(self) -> Episode | None:
        """This seed's most recent episode from training."""
        paths = [self.run.recording_path(), *reversed(self.run.recordings().values())]
        episodes = (
            one for path in paths if path.exists() for one in load_episodes(path, self.task)
        )
        return next((episode for episode in episodes if episode.seed == self.seed), None)

    @cached_property
    def _checkpoint(self) -> Saved:
        saved = load_checkpoint(self.run, self.options.checkpoint, self.plan)
        if saved.fallback:
            logging.getLogger("qrltui").warning(saved.fallback)
        return saved

    @property
    def _saved(self) -> Arrays:
        return self._checkpoint.arrays

    @cached_property
    def _row(self) -> int:
        seeds = self._saved["seeds"].tolist()
        if self.seed not in seeds:
            raise misfit(self.run)
        return int(seeds.index(self.seed))
