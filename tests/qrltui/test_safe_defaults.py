"""What is typed keeps its meaning, and what is left unset is safe."""

import pytest

from qrltui.config import parse_value
from qrltui.envs.errors import InputError
from qrltui.plan import make_plan


@pytest.mark.parametrize(
    ("key", "typed", "meant"),
    [
        ("env.kwargs.x", ".5", 0.5),
        ("env.kwargs.x", "-5.", -5.0),
        ("env.kwargs.x", '".5"', ".5"),
        ("env.kwargs.x", '"None"', "None"),
        ("env.kwargs.x", "nancy", "nancy"),
        ("critic.hidden", "1,024", [1024]),
        ("critic.hidden", "2,048,512", [2048, 512]),
        ("critic.hidden", "1,24", [1, 24]),
        ("env.divide_by", "1,0.25,.5", [1, 0.25, 0.5]),
    ],
)
def test_a_typed_value_keeps_its_meaning(key, typed, meant):
    assert parse_value(key, typed) == meant


def test_none_does_not_reach_an_environment_as_text():
    with pytest.raises(InputError, match="Leave it out"):
        parse_value("env.kwargs.x", "None")


def test_a3c_takes_turns_on_a_host_environment_unless_asked():
    choices = {"learner.type": "a3c", "env.id": "Blackjack-v1"}
    plan = make_plan(choices)
    assert plan.task.stepping == "host" and not plan.config.learner.parallel
    assert make_plan(choices | {"learner.parallel": True}).config.learner.parallel


def test_a_missing_jax_names_its_install_line(monkeypatch):
    monkeypatch.setattr("qrltui.envs.extras.find_spec", lambda name: name != "jax")
    with pytest.raises(InputError, match=r"jax is not installed.*pip install 'jax"):
        make_plan({"run.engine": "jax"})


def test_a_run_ends_before_its_count_of_updates_overflows():
    assert make_plan({"learner.type": "dqn", "run.steps": 10**12}).total_updates == 2**31 - 1
