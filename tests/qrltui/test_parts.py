"""Memory, teams, Quantum-Train and searches, through the Python interface."""

import gymnasium
import numpy as np
import pytest

import qrltui
from qrltui.agents import model
from qrltui.agents.initial import initial_weights
from qrltui.cli.show import run_summary
from qrltui.config import parse_assignments
from qrltui.drawing.look import Look
from qrltui.drawing.search import search_view
from qrltui.envs.parallel import OffloadingEnv
from qrltui.groups import first_difference
from qrltui.plan import essential_choices, make_plan
from qrltui.sources import combine
from qrltui.store.files import load_arrays, under
from qrltui.store.searches import Search


def settings(assignments):
    return parse_assignments(assignments.split())


def test_a_reservoir_recalls_the_cue_with_angles_that_never_change(runs_dir):
    words = "learner.l2=0.0001 env.kwargs.delay=1 autoencoder.latent=1 memory.size=2"
    run = qrltui.train("recall-reservoir", settings=settings(words), steps=15_000)
    blueprint = run.plan.blueprint
    first = blueprint.name_weights(initial_weights(blueprint, [0]).astype("float32"))
    last = under("weights", load_arrays(run.checkpoint_path()))
    assert [name for name in first if np.array_equal(first[name], last[name])] == ["circuit"]

    agent, env = qrltui.load(run), gymnasium.make("qrltui/Recall-v0", delay=1)

    def returns(forgetful):
        for episode in range(12):
            seen, is_over = env.reset(seed=episode)[0], False
            agent.reset()
            while not is_over:
                if forgetful:
                    agent.reset()
                peeked, action = agent.outputs(seen), agent.predict(seen)
                assert action == peeked.argmax()
                seen, reward, is_over, _, _ = env.step(action)
            yield reward

    assert set(returns(forgetful=False)) == {1}
    assert set(returns(forgetful=True)) == {1, -1}

    batch = np.stack([env.reset(seed=0)[0]] * 2)
    with pytest.raises(qrltui.InputError, match="reset"):
        agent.predict(batch)
    agent.reset()
    fresh = agent.outputs(batch)
    agent.predict(batch)
    agent.reset([True, False])
    np.testing.assert_array_equal((agent.outputs(batch) == fresh).all(axis=1), [True, False])


@pytest.mark.tensorflow
def test_a_team_with_generated_weights_plays_pettingzoo_with_no_circuit(runs_dir, monkeypatch):
    words = "env.agents=2 circuit.generates=true circuit.hidden=2 critic.type=classical"
    run = qrltui.train("offloading-multiagent", settings=settings(words), steps=1000)
    monkeypatch.setattr(model, "GeneratedPass", None)
    agent, seen = qrltui.load(run), OffloadingEnv(agents=2).reset(seed=0)[0]
    saved = load_arrays(run.checkpoint_path())
    made = [saved[f"generated/policy/{n}/{kind}"][0] for n in (0, 1) for kind in ("kernel", "bias")]
    offset, scale = (saved[f"normalizer/{name}"].reshape(2, 4) for name in ("offset", "scale"))
    for actor, (name, own) in enumerate(seen.items()):
        first, bias, second, last = (weights[actor] for weights in made)
        odds = np.exp(np.tanh((own - offset[actor]) * scale[actor] @ first + bias) @ second + last)
        np.testing.assert_allclose(agent.outputs(seen)[name], odds / odds.sum(), atol=1e-5)
        assert agent.predict(seen)[name] == odds.argmax()
    with pytest.raises(qrltui.InputError, match="dict"):
        agent.predict(np.zeros(8))


@pytest.mark.tensorflow
def test_a_search_resumes_in_mid_generation_and_its_winner_is_an_ordinary_circuit(runs_dir):
    words = "learner.type=a2c learner.num_envs=2 learner.rollout_steps=8 env.max_steps=16 "
    words += "search.type=evolution search.population=3 search.generations=3 search.genes=4 "
    words += "search.steps=576 circuit.input_weights=true autoencoder.type=linear critic.hidden=4"
    whole = qrltui.train(settings(words), seeds=2, steps=720)
    halves = qrltui.resume(qrltui.train(settings(words), seeds=2, steps=288), steps=720)
    for column in whole.episodes().keys() - {"seconds"}:
        np.testing.assert_array_equal(halves.episodes()[column], whole.episodes()[column])
    saved = [load_arrays(run.checkpoint_path()) for run in (whole, halves)]
    for group in ("weights", "training"):
        np.testing.assert_equal(under(group, saved[0]), under(group, saved[1]))
    assert halves.status.notes == whole.status.notes != []

    found, search = run_summary(whole)["search"], Search.load(whole)
    for seed in found["seeds"]:
        candidates = seed["candidates"]
        assert len({one["circuit"] for one in candidates}) == 9
        assert seed["winner"] == max(candidates, key=lambda one: one["fitness"])["circuit"]
        as_genome = make_plan({"circuit.genome": seed["winner"], "circuit.input_weights": True})
        assert (
            make_plan(combine(seed["config"], {})).blueprint.circuit == as_genome.blueprint.circuit
        )
    np.testing.assert_array_equal(saved[0]["weights/layouts"][:, 0], search.record["winners"])
    assert found["seeds"][1]["winner"] in search_view(search, 1, 78, 12, Look()).plain
    assert (load_arrays(whole.checkpoint_path("best"))["step"] > 576).all()
    searched = whole.episodes()["step"] <= 576
    assert search.record["returns"].sum() == whole.episodes()["return"][searched].sum()


@pytest.mark.parametrize(
    ("assignments", "key", "reason"),
    [
        ("circuit.genome=1-4-2", "circuit.genome", "unknown code"),
        ("circuit.genome=1-3-0", "circuit.genome", "no encoding"),
        ("circuit.genome=1-2 circuit.backend=qumode", "circuit.genome", "qubits"),
        ("memory.size=3", "memory.size", "memory.type is none"),
        ("memory.type=lstm memory.window=5", "memory.window", "divide"),
        ("memory.type=lstm memory.size=500", "memory.size", "wire"),
        ("memory.type=lstm memory.size=1 circuit.head=direct", "memory.size", "readout"),
        ("memory.type=lstm circuit.pooling=true", "circuit.pooling", "each wire"),
        ("memory.type=fastweights circuit.backend=qumode", "memory.type", "qubits"),
        ("memory.type=lstm circuit.generates=true", "memory.type", "without memory"),
        ("circuit.generates=true circuit.backend=qumode", "circuit.generates", "qubits"),
        ("search.type=sampled search.population=4", "search.population", "is sampled"),
        ("search.type=sampled learner.type=evolution", "search.type", "gradient"),
        ("search.type=evolution search.steps=1000", "search.steps", "an episode"),
        ("search.type=weighted memory.type=lstm", "memory.type", "one circuit"),
        (
            "search.type=weighted env.id=qrltui/Offloading-v0 critic.type=classical",
            "search.type",
            "team",
        ),
        ("env.id=qrltui/Offloading-v0 env.agents=0", "env.agents", "2 to 16"),
        ("env.id=qrltui/Builder-v0 env.target=1,0,1", "env.target", "3"),
        ("circuit.head=parity env.id=Acrobot-v1", "circuit.head", "power of two"),
        ("circuit.head=parity learner.type=dqn", "circuit.head", "values"),
    ],
)
def test_parts_that_do_not_fit_are_refused_by_name(assignments, key, reason):
    with pytest.raises(qrltui.InputError, match=reason) as refusal:
        make_plan(combine(None, settings(assignments)))
    assert refusal.value.key == key


@pytest.mark.parametrize(
    "preset", ["pocartpole-qlstm", "minigrid-diffqas", "cartpole-quantumtrain", "drones-multiagent"]
)
@pytest.mark.parametrize(
    "change",
    [
        "learner.type=ppo",
        "circuit.backend=classical",
        "memory.type=none search.type=none",
        "env.id=Acrobot-v1",
    ],
)
def test_a_preset_drops_what_a_change_leaves_no_use_for(preset, change):
    config = make_plan(combine(preset, settings(change))).config
    assert make_plan(essential_choices(config)).config.as_choices() == config.as_choices()


def test_a_search_leaves_its_winner_half_of_a_changed_run_and_no_scrap_of_a_whole_one():
    assert (
        make_plan(combine("cartpole-evoqas", {"run.steps": 200_000})).config.search.steps == 100_000
    )
    whole = make_plan(settings("search.type=weighted search.steps=30000 run.steps=30000"))
    assert whole.config.search_total == whole.total_updates * whole.config.steps_per_update


def test_a_sweep_stored_before_a_setting_existed_is_the_same_sweep():
    now = make_plan({}).config.as_choices()
    before = {key: value for key, value in now.items() if not key.startswith("memory.")}
    assert first_difference(before, now) is None
    assert first_difference(before, now | {"memory.type": "lstm"}) == "memory.type = none, not lstm"
