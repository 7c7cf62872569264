"""NSGA-II against its definition, and as a pure function."""

import numpy as np
import pytest

from qrltui.agents.search.genome import decode
from qrltui.agents.search.nsga import children, first_genomes, survivors


def objectives_of(genomes):
    """More encodings, up to twelve, and fewer entanglers."""
    blocks = list(map(decode, genomes))
    return np.array([(-min(genome.count(2), 12), genome.count(3)) for genome in blocks], float)


def test_survivors_go_by_front_and_then_by_crowding():
    points = np.array([(9, 9), (1, 8), (2, 7), (0, 0), (5, 4), (8, 1), (np.nan, 9)])
    genomes = first_genomes(0, len(points), 6)
    assert sorted(survivors(genomes, points, 4, 0, 1)) == [1, 3, 4, 5]
    assert sorted(survivors(genomes, points, 6, 0, 1)) == [0, 1, 2, 3, 4, 5]


def test_children_depend_on_the_arguments_alone(capsys):
    genomes, state = first_genomes(3, 7, 10), np.random.get_state()[1:3]
    objectives, before = objectives_of(genomes), genomes.copy()
    one, again, *others = (
        children(genomes, objectives, 7, *when) for when in ((3, 1), (3, 1), (3, 2), (4, 1))
    )
    assert one.shape == (7, 10) and (one == again).all() and (genomes == before).all()
    assert not any((one == other).all() for other in others)
    np.testing.assert_equal(np.random.get_state()[1:3], state)
    assert capsys.readouterr() == ("", "")


def test_a_search_improves_and_never_repeats_a_genome():
    genomes = first_genomes(0, 10, 16)
    tried, first_best = list(map(decode, genomes)), objectives_of(genomes)[:, 0].min()
    for generation in range(1, 25):
        young = children(genomes, objectives_of(genomes), 10, 0, generation, tried)
        tried += map(decode, young)
        pool = np.concatenate([genomes, young])
        genomes = pool[survivors(pool, objectives_of(pool), 10, 0, generation)]
    assert len(set(tried)) == 250 and all({2} <= set(genome) <= {1, 2, 3} for genome in tried)
    assert objectives_of(genomes)[:, 0].min() <= first_best - 4


@pytest.mark.parametrize(("population", "genes"), [(1, 1), (9, 2)])
def test_an_exhausted_space_gives_repeats_that_see_the_input(population, genes):
    genomes = first_genomes(0, population, genes)
    young = children(genomes, objectives_of(genomes), population, 0, 1)
    assert genomes.shape == young.shape == (population, genes)
    assert all(2 in decode(genome) for genome in (*genomes, *young))
