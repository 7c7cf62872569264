"""An architecture search, around the trainer of any learner.

The search is made of rounds, each of which trains new agents from the start. Their P candidates
pass for S·P seeds, and differ only in their weights, so that one compile serves them all. After
the last round the winner is trained afresh. One of our updates is P of an agent's.
"""

from collections.abc import Callable
from typing import Any

import numpy as np

from ..blueprint import Blueprint
from ..engine import map_tree
from ..initial import redrawn
from ..model import Model
from ..normalizer import Normalizer
from ..start import Start
from ..step import Report
from ..trainer import Trainer
from .searches import Arrays, Differentiable, Evolutionary

Numbers = dict[str, list[float]]
MakeTrainer = Callable[[Blueprint, list[int], Numbers, Start], Trainer]
INNER, _RECORD, _START = "training/inner/", "training/search/", "training/start/"


class SearchTrainer:
    def __init__(
        self,
        blueprint: Blueprint,
        make_trainer: MakeTrainer,
        seeds: list[int],
        numbers: Numbers,
        start: Start,
    ) -> None:
        settings = blueprint.settings
        self.blueprint, self._make_trainer, self._numbers = blueprint, make_trainer, numbers
        self._seeds, self._start, self._candidates = seeds, start, settings.candidates
        kind = Evolutionary if settings.search.type == "evolution" else Differentiable
        self._search = kind(blueprint, seeds)
        self._update, self._round = 0, 0
        self.diverged = np.full(len(seeds), -1)
        """As `Trainer.diverged`. A seed diverges with any of its candidates."""
        self._inner = self._new_trainer()

    @property
    def agent(self) -> Start:
        """The best candidate that is in training, and in the end the winner."""
        if self._is_settled:
            return self._inner.agent
        rows = np.arange(len(self._seeds)) * self._candidates + self._search.leaders(self._round)
        return Start(*map_tree(lambda leaf: leaf[rows], self._inner.agent))

    @property
    def episodes(self) -> np.ndarray:
        """Only the winner's count, so that no goal of episodes ends a run within its search."""
        return self._inner.episodes if self._is_settled else np.zeros(len(self._seeds), np.int32)

    def build(self, cutoff: int, rows: int, cores: int, on_gpu: bool, traced: int) -> None:
        self._built = cutoff, rows, cores, on_gpu
        self._inner.build(*self._built)
        self.model = Model(self.blueprint, self._inner.model.dtype, cutoff, on_gpu)
        self.capacity = self._inner.capacity

    def advance(self, updates: int, episode_goal: int = 0) -> tuple[Report, None]:
        """A call ends with its round. The next round begins only with the next call, so that what
        is saved in between is a trained agent.
        """
        per_round = self.blueprint.settings.search_updates
        if not self._is_settled and self._update == (self._round + 1) * per_round:
            self._next_round()
        if self._is_settled:
            report = self._train_winner(1 if episode_goal else updates)
        else:
            report = self._train_round(min(updates, (self._round + 1) * per_round - self._update))
        self._update += len(report.returns)
        self._follow_divergence()
        return report, None

    def arrays(self) -> Arrays:
        """As `Trainer.arrays`."""
        seeds, (weights, normalizer) = len(self._seeds), self.agent
        named = self.blueprint.name_weights(weights)
        inner = map_tree(
            lambda leaf: leaf.reshape(seeds, -1, *leaf.shape[1:]), self._inner.arrays()
        )
        del inner["diverged"]
        start = {"weights": self._start.weights} | self._start.normalizer._asdict()
        counts = {"update": np.full(seeds, self._update, np.int32), "episodes": self.episodes}
        groups: dict[str, dict[str, Any]] = {
            "": {"seeds": np.array(self._seeds, np.uint32), "diverged": self.diverged},
            "weights/": named,
            "normalizer/": normalizer._asdict(),
            "training/": counts,
            _RECORD: self._search.record | {"winners": self._search.winners()},
            _START: start,
            INNER: inner,
        }
        return {at + name: leaf for at, group in groups.items() for name, leaf in group.items()}

    def restore(self, arrays: Arrays) -> None:
        self._update = int(arrays["training/update"][0])
        begun = max(self._update - 1, 0) // self.blueprint.settings.search_updates
        self._round = min(begun, self.blueprint.settings.search_rounds)
        normalizer = Normalizer(*(arrays[_START + name] for name in Normalizer._fields))
        self._start = Start(arrays[f"{_START}weights"], normalizer)
        self._search.record = {name: arrays[_RECORD + name] for name in self._search.record}
        if self._round:
            self._inner.close()
            self._inner = self._new_trainer()
        self.diverged = arrays["diverged"]
        inner = {name: arrays[INNER + name] for name in self._inner.arrays().keys() - {"diverged"}}
        # A candidate that has diverged does so again at once, and is held as before.
        self._inner.restore(map_tree(np.concatenate, inner) | {"diverged": self._inner.diverged})

    def close(self) -> None:
        self._inner.close()

    @property
    def _is_settled(self) -> bool:
        return self._round == self.blueprint.settings.search_rounds

    def _follow_divergence(self) -> None:
        inner = self._inner.diverged.reshape(len(self._seeds), -1)
        first = np.where(inner < 0, inner.max(), inner).min(axis=1)
        first = self._round * self.blueprint.settings.search_updates + (
            first // self._candidates if self._is_settled else first
        )
        is_new = (inner >= 0).any(axis=1) & (self.diverged < 0)
        self.diverged = np.where(is_new, first, self.diverged)

    def _next_round(self) -> None:
        self._round += 1
        if self._is_settled:
            self._inner.close()
            self._inner = self._new_trainer()
            self._inner.build(*self._built)
        else:
            self._inner.start_over(*self._beginning())

    def _new_trainer(self) -> Trainer:
        settings = self.blueprint.settings
        alone = settings.search.model_copy(update={"population": 1})
        own = settings.model_copy(update={"search": alone})
        count = 1 if self._is_settled else self._candidates
        numbers = {key: np.repeat(values, count).tolist() for key, values in self._numbers.items()}
        keys, start = self._beginning()
        return self._make_trainer(
            Blueprint(own, self.blueprint.task, self._is_settled), keys, numbers, start
        )

    def _beginning(self) -> tuple[list[int], Start]:
        """Of this round. Its candidates share their random numbers, so that luck decides less."""
        blueprint, (weights, normalizer) = self.blueprint, self._start
        assert blueprint.structure
        entropies = ([seed, self._round] for seed in self._seeds)
        keys = [int(np.random.SeedSequence(own).generate_state(1)[0]) for own in entropies]
        if self._is_settled:
            count, each = 1, map(blueprint.structure.settled_weights, self._search.winners())
            given = map_tree(lambda *leaves: np.stack(leaves), *each)
        else:
            count, given = self._candidates, self._search.begin(self._round)
        start = Start(redrawn(blueprint, weights, keys), normalizer)
        start = map_tree(lambda leaf: leaf.repeat(count, axis=0), start)
        flat = blueprint.flatten_weights(blueprint.name_weights(start.weights) | given)
        return np.repeat(keys, count).tolist(), Start(flat.astype(weights.dtype), start.normalizer)

    def _train_round(self, updates: int) -> Report:
        report, count = self._inner.advance(updates)[0], self._candidates
        made, steps, _, envs = report.returns.shape
        returns, lengths = (own.reshape(made, steps, -1, count, envs) for own in report[1:3])
        is_sound = (self._inner.diverged < 0).reshape(-1, count, 1)
        ended = (lengths > 0) & is_sound
        totals = np.where(ended, returns, 0).sum(axis=(1, 4), dtype=float), ended.sum(axis=(1, 4))
        named = self.blueprint.name_weights(self._inner.agent.weights)
        self._search.follow(*totals, named, self._round)
        return Report(
            map_tree(lambda each: each.reshape(made, -1, count).mean(axis=2), report.metrics),
            returns.reshape(made, steps, -1, count * envs),
            lengths.reshape(made, steps, -1, count * envs),
            map_tree(lambda leaf: leaf[:, :, ::count], report.trace),
        )

    def _train_winner(self, updates: int) -> Report:
        pieces, left = [], updates * self._candidates
        while left:
            pieces.append(self._inner.advance(left)[0])
            left -= len(pieces[-1].returns)
        report = map_tree(lambda *leaves: np.concatenate(leaves), *pieces)

        def in_a_row(leaf: np.ndarray) -> np.ndarray:
            return leaf.reshape(updates, len(leaf) // updates * leaf.shape[1], *leaf.shape[2:])

        metrics = map_tree(
            lambda each: each.reshape(updates, -1, each.shape[1]).mean(1), report.metrics
        )
        return Report(metrics, *map_tree(in_a_row, report[1:]))
