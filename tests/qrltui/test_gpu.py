"""A GPU against the CPU. Without one, these are skipped."""

import numpy as np
import pytest

import qrltui
from qrltui.agents import engine
from qrltui.config import parse_assignments
from qrltui.plan import make_plan
from qrltui.sources import combine
from qrltui.store.files import load_arrays, under

pytestmark = pytest.mark.skipif(not engine.gpus(), reason="no GPU")


def train(preset, assignments, device, updates):
    settings = parse_assignments(assignments.split()) | {"run.seeds": 3, "run.device": device}
    steps = updates * make_plan(combine(preset, settings)).config.steps_per_update
    run = qrltui.train(preset, settings=settings, steps=steps)
    assert run.status.device.startswith(device)
    return run


def weights(run):
    named = under("weights", load_arrays(run.checkpoint_path()))
    return np.concatenate([leaf.ravel() for leaf in named.values()])


@pytest.mark.parametrize(
    ("preset", "assignments"),
    [
        ("cartpole-qubit", ""),
        ("cartpole-qubit", "autoencoder.latent=9"),
        ("cartpole-qumode", ""),
        ("maze-qubit", ""),
        ("maze-qumode", ""),
        ("frozenlake-dqn", "dqn.learning_starts=1"),
        ("cartpole-reinforce", "env.max_steps=30"),
        ("cartpole-a3c", ""),
        ("cartpole-evolution", "env.max_steps=30"),
        ("pendulum-ppo", "env.max_steps=30"),
        ("cartpole-qubit", "env.id=Blackjack-v1"),
    ],
)
def test_training_in_float64_gives_the_cpus_run(runs_dir, preset, assignments):
    chosen = f"run.precision=float64 {assignments}"
    on_cpu, on_gpu = (train(preset, chosen, device, 6) for device in ("cpu", "gpu"))
    np.testing.assert_allclose(weights(on_gpu), weights(on_cpu), atol=1e-6)
    for column in ("seed", "step", "return"):
        np.testing.assert_allclose(on_gpu.episodes()[column], on_cpu.episodes()[column], rtol=1e-6)


@pytest.mark.parametrize("preset", ["cartpole-qubit", "cartpole-qumode", "maze-qumode"])
def test_resuming_gives_the_same_run_and_the_cpu_reads_it(qrltui_process, monkeypatch, preset):
    whole, halves = train(preset, "", "gpu", 96), train(preset, "", "gpu", 48)
    monkeypatch.delenv("JAX_COMPILATION_CACHE_DIR", raising=False)
    monkeypatch.setenv("QRLTUI_CACHE", "off")
    qrltui_process("resume", halves.path, "--steps", whole.status.steps)
    np.testing.assert_array_equal(weights(halves), weights(whole))

    on_cpu, on_gpu = (qrltui.load(whole, device=device) for device in ("cpu", "gpu"))
    episode = on_gpu.play(sample=True)
    shape = (-1, *whole.plan.task.parts[0].shape)
    seen = episode.observations[:-1].reshape(shape)
    np.testing.assert_allclose(on_gpu.outputs(seen), on_cpu.outputs(seen), atol=1e-5)
