"""The menus' combinations before launch. benchmarks/combinations.py gives them an update each."""

from itertools import product

import pytest

from qrltui.config import SETTINGS
from qrltui.envs.errors import InputError
from qrltui.plan import make_plan

MENUS = ("circuit.backend", "autoencoder.type", "memory.type", "search.type")


@pytest.mark.parametrize("learner", SETTINGS["learner.type"].options)
def test_every_combination_has_a_plan_or_is_refused_at_a_setting(learner):
    planned = set()
    for picks in product(*(SETTINGS[key].options for key in MENUS)):
        choices = dict(zip(MENUS, picks, strict=True))
        try:
            plan = make_plan(choices | {"learner.type": learner, "env.max_steps": 8})
        except InputError as error:
            assert error.key in SETTINGS
            continue
        assert plan.blueprint.agent_parameters
        planned.add(picks[0])
    assert planned == set(SETTINGS["circuit.backend"].options)
