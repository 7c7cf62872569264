"""NSGA-II over genomes, from pymoo's operators.

These are pure functions of arrays, a seed and the generation's number, so a search resumes exactly.
Objectives [n, 2] are minimised, and one that is not finite counts as the worst.
"""

from collections.abc import Callable, Collection
from types import SimpleNamespace

import numpy as np
from pymoo.algorithms.moo.nsga2 import binary_tournament
from pymoo.config import Config
from pymoo.core.population import Population
from pymoo.core.problem import Problem
from pymoo.operators.crossover.pntx import TwoPointCrossover
from pymoo.operators.mutation.pm import PolynomialMutation
from pymoo.operators.selection.tournament import TournamentSelection
from pymoo.operators.survival.rank_and_crowding import RankAndCrowding

from .genome import decode
from .space import ENCODING, GENES

# Some versions print this advice on stdout.
Config.warnings["not_compiled"] = False

Known = Collection[tuple[int, ...]]

_FIRST, _SURVIVORS, _CHILDREN = range(3)
_MUTATION_ETA = 3
_MOST_DRAWS = 50


def first_genomes(seed: int, population: int, genes: int, known: Known = ()) -> np.ndarray:
    """[population, genes], drawn uniformly from those that are new: see `_new_genomes`."""
    generator = np.random.default_rng([seed, 0, _FIRST])
    return _new_genomes(lambda: generator.choice(GENES, (population, genes)), population, known)


def survivors(
    genomes: np.ndarray, objectives: np.ndarray, population: int, seed: int, generation: int
) -> np.ndarray:
    """The indices of the `population` genomes to keep: front by front, then the least crowded."""
    generator = np.random.default_rng([seed, generation, _SURVIVORS])
    return _fittest(genomes, objectives, population, generator).get("place").astype(int)


def children(
    genomes: np.ndarray,
    objectives: np.ndarray,
    population: int,
    seed: int,
    generation: int,
    known: Known = (),
) -> np.ndarray:
    """[population, genes]: binary tournaments on rank and crowding, two-point crossover, and
    polynomial mutation of each gene with probability 1/genes. The parents count as known.
    """
    generator = np.random.default_rng([seed, generation, _CHILDREN])
    parents, problem = _fittest(genomes, objectives, len(genomes), generator), _problem(genomes)
    selection, crossover = TournamentSelection(binary_tournament), TwoPointCrossover()
    mutation = PolynomialMutation(prob=1.0, eta=_MUTATION_ETA, prob_var=1 / problem.n_var)
    # All that the tournament reads from pymoo's algorithm.
    rules = SimpleNamespace(tournament_type="comp_by_rank_and_crowding", random_state=generator)

    def breed() -> np.ndarray:
        count = (population + 1) // 2
        pairs = selection.do(problem, parents, count, 2, algorithm=rules, random_state=generator)
        crossed = crossover.do(problem, pairs, random_state=generator)
        return np.rint(mutation.do(problem, crossed, random_state=generator).get("X"))

    return _new_genomes(breed, population, {*known, *map(decode, genomes)})


def _new_genomes(draw: Callable[[], np.ndarray], population: int, known: Known) -> np.ndarray:
    """Genomes that have an encoding block, and that once decoded differ from `known` and from each
    other. Where too few such turn up, repeats fill the rest.
    """
    new: dict[tuple[int, ...], np.ndarray] = {}
    for _ in range(_MOST_DRAWS):
        drawn = draw().astype(int)
        for genes in drawn:
            if ENCODING in (genome := decode(genes)) and genome not in known:
                new.setdefault(genome, genes)
        if len(new) >= population:
            break
    drawn[[ENCODING not in decode(genes) for genes in drawn], 0] = ENCODING
    return np.array([*new.values(), *drawn][:population])


def _fittest(
    genomes: np.ndarray, objectives: np.ndarray, count: int, generator: np.random.Generator
) -> Population:
    """The best `count`, each with its rank, its crowding distance and its place in `genomes`."""
    members = Population.new(
        X=np.array(genomes, float), F=_finite(objectives), place=np.arange(len(genomes))
    )
    return RankAndCrowding().do(_problem(genomes), members, n_survive=count, random_state=generator)


def _problem(genomes: np.ndarray) -> Problem:
    return Problem(n_var=len(genomes[0]), n_obj=2, xl=min(GENES), xu=max(GENES))


def _finite(objectives: np.ndarray) -> np.ndarray:
    """Infinity would leave the crowding distances undefined."""
    values = np.array(objectives, float)
    is_finite = np.isfinite(values)
    largest = np.max(np.abs(values), axis=0, where=is_finite, initial=0)
    return np.where(is_finite, values, 2 * largest + 1)
