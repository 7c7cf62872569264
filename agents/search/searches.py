"""What a search keeps between compiled calls, and how it goes from one round to the next.

A round trains `candidates` agents for each seed. Everything here is in NumPy, with seeds as the
first axis, and `record` is part of the checkpoint.
"""

import numpy as np

from ..blueprint import Blueprint
from .genome import decode, genome_layout
from .space import ENTANGLER
from .structure import LAYOUTS, PREFERENCES

Arrays = dict[str, np.ndarray]


class Differentiable:
    """One round, in which the agent's own structure weights move."""

    def __init__(self, blueprint: Blueprint, seeds: list[int]) -> None:
        assert blueprint.structure
        self._structure = own = blueprint.structure
        self.record: Arrays = {"preferences": np.zeros((len(seeds), own.slots, own.options))}

    def begin(self, number: int) -> Arrays:
        """Weights (S·candidates, …) that round `number` starts with, in place of random ones."""
        return {}

    def follow(self, returns: np.ndarray, ended: np.ndarray, named: Arrays, number: int) -> None:
        """Take in K updates of round `number`: each candidate's summed returns and ended episodes,
        both (K, S, candidates), and the weights after them.
        """
        self.record["preferences"] = named[PREFERENCES].astype(float)

    def leaders(self, number: int) -> np.ndarray:
        """(S,): the best candidate of round `number`."""
        return np.zeros(len(self.record["preferences"]), int)

    def winners(self) -> np.ndarray:
        """(S, slots): the best layouts so far."""
        return np.array(list(map(self._structure.favourite, self.record["preferences"])))


class Evolutionary:
    """A round is a generation of NSGA-II. It seeks a high mean return over a candidate's whole
    training, which rewards fast learning, and few entanglers.

    layouts            (S, generations, P, genes)  decoded, as they are trained
    genomes            the same, as they are bred
    returns, episodes  (S, generations, P)         summed so far
    parents            (S, P)                      as indices into generations·P
    """

    def __init__(self, blueprint: Blueprint, seeds: list[int]) -> None:
        chosen = blueprint.settings.search
        self._seeds = seeds
        shape = (len(seeds), chosen.generations, chosen.population)
        self.record: Arrays = {
            "genomes": np.zeros((*shape, chosen.genes), np.int8),
            "layouts": np.zeros((*shape, chosen.genes), np.int8),
            "returns": np.zeros(shape),
            "episodes": np.zeros(shape),
            "parents": np.zeros(shape[::2], int),
        }

    def begin(self, number: int) -> Arrays:
        # A resumed generation was bred before, and breeding has replaced its parents since.
        for row in np.flatnonzero(~self.record["genomes"][:, number].any(axis=(1, 2))).tolist():
            self.record["genomes"][row, number] = genomes = self._bred(row, number)
            self.record["layouts"][row, number] = list(map(genome_layout, genomes))
        layouts = self.record["layouts"][:, number]
        return {LAYOUTS: layouts.reshape(-1, 1, layouts.shape[2])}

    def follow(self, returns: np.ndarray, ended: np.ndarray, named: Arrays, number: int) -> None:
        for name, updates in (("returns", returns), ("episodes", ended)):
            # One by one, so that the rounding does not depend on how the calls were cut.
            for update in updates:
                self.record[name][:, number] += update

    def leaders(self, number: int) -> np.ndarray:
        return np.asarray(objectives(self.record)[:, number, :, 0].argmin(axis=1))

    def winners(self) -> np.ndarray:
        seeds, genes = len(self._seeds), self.record["layouts"].shape[3]
        best = objectives(self.record)[..., 0].reshape(seeds, -1).argmin(axis=1)
        return np.asarray(self.record["layouts"].reshape(seeds, -1, genes)[np.arange(seeds), best])

    def _bred(self, row: int, generation: int) -> np.ndarray:
        # Importing pymoo takes a while, and only training needs it.
        from . import nsga

        seed, (_, population, genes) = self._seeds[row], self.record["genomes"][row].shape
        if not generation:
            return nsga.first_genomes(seed, population, genes, ())
        genomes = self.record["genomes"][row, :generation].reshape(-1, genes)
        scores = objectives(self.record)[row].reshape(-1, 2)
        pool = np.arange(len(genomes) - population, len(genomes))
        if generation > 1:
            pool = np.concatenate([self.record["parents"][row], pool])
        parents = pool[nsga.survivors(genomes[pool], scores[pool], population, seed, generation)]
        self.record["parents"][row] = parents
        known = set(map(decode, genomes))
        return nsga.children(genomes[parents], scores[parents], population, seed, generation, known)


def objectives(record: Arrays) -> np.ndarray:
    """(S, generations, P, 2), both to be minimised: minus the fitness, and the entanglers.

    A candidate that has ended no episode counts as worse than any that has.
    """
    episodes = record["episodes"]
    fitness = np.where(episodes > 0, record["returns"] / np.maximum(episodes, 1), -1e30)
    return np.stack([-fitness, (record["layouts"] == ENTANGLER).sum(axis=3)], axis=3)
