from copy import deepcopy

import numpy as np

from qrltui.agents.search.searches import Evolutionary
from qrltui.plan import make_plan
from qrltui.sources import combine


def test_resuming_in_any_generation_keeps_the_circuits_that_were_bred():
    blueprint = make_plan(combine("cartpole-evoqas", {"search.generations": 4})).blueprint
    search, random = Evolutionary(blueprint, [0, 1, 2]), np.random.default_rng(0)
    shape = (1, 3, blueprint.settings.search.population)
    for generation in range(4):
        search.begin(generation)
        search.follow(generation + random.random(shape), np.ones(shape), {}, generation)
        resumed = Evolutionary(blueprint, [0, 1, 2])
        resumed.record = deepcopy(search.record)
        resumed.begin(generation)
        np.testing.assert_equal(resumed.record, search.record)
