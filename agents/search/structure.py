"""What a search adds to an agent's structure, without a numerical framework.

A layout picks one option for each slot of a `Space`. Layouts lie among the weights, where no
gradient reaches them, so one compiled step serves every candidate.
"""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property

import numpy as np

from ..circuits.circuit import Circuit
from ..core import Core
from ..layers import Shape
from ..settings import AgentSettings
from .genome import genome_text
from .space import Space, genome_space, sampled_space, weighted_space

LAYOUTS = "layouts"
# Sampled: each option's logit in each slot. Weighted: each candidate's factor in the sum.
PREFERENCES = "structure"


class Structure:
    def __init__(self, settings: AgentSettings) -> None:
        self.kind = settings.search.type
        self.space = _space_of(settings)
        self.slots, self.options = len(self.space.slots), len(self.space.slots[0])
        counts = {"evolution": 1, "sampled": settings.search.layouts, "weighted": self.options}
        self.layouts = counts[self.kind]
        """How many layouts one agent runs."""

    @cached_property
    def example(self) -> Circuit:
        """A candidate to show before any has won."""
        if self.kind == "evolution":
            return self.space.compact(np.resize([1, 3, 2], self.slots).tolist())
        if self.kind == "sampled":
            return self.space.compact(np.resize([0, 1, self.options - 2], self.slots).tolist())
        return self.space.compact(self.favourite(np.ones((1, self.options))).tolist())

    @property
    def weight_shapes(self) -> dict[str, Shape]:
        shapes: dict[str, Shape] = {LAYOUTS: (self.layouts, self.slots)}
        return (
            shapes
            if self.kind == "evolution"
            else shapes | {PREFERENCES: (self.slots, self.options)}
        )

    def fitted(self, core: Core) -> Core:
        """`core`, with weights for every candidate. In a weighted sum they share none."""
        own = (self.layouts,) * (self.kind == "weighted")
        inputs = (self.space.uploads, self.space.wires)
        return replace(
            core, encodings=(), input_shape=inputs, angles=(*own, self.space.num_weights)
        )

    def first_weights(self, generator: np.random.Generator) -> dict[str, np.ndarray]:
        if self.kind == "weighted":
            equal = np.full((1, self.options), 1 / self.options)
            return {LAYOUTS: np.arange(self.options)[:, None], PREFERENCES: equal}
        drawn = generator.integers(self.options, size=(self.layouts, self.slots))
        return {LAYOUTS: drawn, PREFERENCES: np.zeros((self.slots, self.options))}

    def settled_weights(self, layout: Sequence[int]) -> dict[str, np.ndarray]:
        """With these the agent computes just the circuit of `layout`, with its first angles."""
        return {
            LAYOUTS: np.tile(layout, (self.layouts, 1)),
            PREFERENCES: np.eye(1, self.options).repeat(self.slots, axis=0),
        }

    def describe(self, layout: Sequence[int]) -> str:
        return genome_text(layout) if self.kind == "evolution" else self.space.describe(layout)

    def favourite(self, preferences: np.ndarray) -> np.ndarray:
        """The layout that (slots, options) structure weights prefer. A blind one cannot win."""
        if self.kind == "sampled":
            return np.asarray(preferences.argmax(axis=1))
        sees = [self.space.sees_input([option]) for option in range(self.options)]
        return np.asarray(np.where(sees, np.abs(preferences), -1).argmax(axis=1))


def _space_of(settings: AgentSettings) -> Space:
    chosen, wires = settings.search, settings.autoencoder.latent
    layers, readouts = settings.circuit.layers, settings.circuit.readouts
    if chosen.type == "evolution":
        return genome_space(wires, chosen.genes, readouts)
    if chosen.type == "sampled":
        return sampled_space(wires, layers, chosen.slots, chosen.pool, readouts)
    return weighted_space(wires, layers, readouts)
