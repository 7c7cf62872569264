"""Time whole training against plain learners on PennyLane and Piquasso, and against bare Gymnasium.

    python benchmarks/training_peers.py --only cartpole-qubit script

Needs Linux and uv. Each peer runs in an environment of its own. Both sides get the same settings
and cores, and take turns. To spare a CUDA download, let UV_FIND_LINKS name PyTorch's CPU build.
"""

import argparse
import json
import statistics
import sys
import tempfile
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
from training_contenders import CONTENDERS
from turns import Worker, confine, install, print_header, print_row, python_with, take_turns

from qrltui.agents.initial import initial_weights
from qrltui.envs.making import make_env
from qrltui.plan import make_plan
from qrltui.sources import combine

TOLERANCE = 1e-4
COLUMNS = (
    "Experiment",
    "Trainer",
    "Median steps/s",
    "Range",
    "qrltui is faster by",
    "Compile s",
    "Peak MB",
    "Parameters",
    "Policy difference",
    "Remarks",
)
# No run may end before its last turn.
ENDLESS = {"run.seeds": 1, "run.steps": 10**9, "run.episodes": 0, "run.device": "cpu"}
# CleanQRL's sizes with a classical critic, and nothing that the script does not do.
SCRIPT = {
    "env.normalize": False,
    "autoencoder.type": "none",
    "autoencoder.latent": 4,
    "circuit.layers": 2,
    "circuit.encoding": "RX",
    "circuit.ansatz": "layered-near",
    "critic.hidden": [64, 64],
    "learner.num_envs": 1,
    "learner.rollout_steps": 2048,
    "learner.epochs": 10,
    "learner.minibatch": 64,
    "learner.decay_steps": 0,
    "learner.reward_scale": 1,
    "learner.advantage_floor": 1e-8,
    "learner.bootstrap_time_limit": False,
}

# An agent's speed changes as it learns, so both sides stay where they start.
UNLEARNING = {"learner.learning_rate": 1e-9}
ACROBOT = UNLEARNING | {
    "env.id": "Acrobot-v1",
    "env.max_steps": 100,
    "learner.rollout_steps": 100,
    "env.divide_by": [1.0],
    "circuit.readouts": "Z0Z1Z2Z3Z4Z5",
}
LEARNER = ("pennylane-torch learner",)


@dataclass(frozen=True)
class Experiment:
    preset: str
    peers: tuple[str, ...]
    changes: dict[str, Any] = field(default_factory=dict)
    rollout: int = 0
    """If set, qrltui makes one epoch on rollouts this long; its time is scaled to all epochs."""
    samples: int = 0
    """If set, the peer's gradients are timed on this many samples and not on a minibatch."""


EXPERIMENTS = {
    "cartpole-qubit": Experiment("paper/fig5-cartpole-qubit-joint", ("pennylane-tensorflow",)),
    "cartpole-qumode": Experiment("paper/fig5-cartpole-qumode-joint", ("piquasso-tensorflow",)),
    "maze-qubit": Experiment("paper/fig5-maze-qubit-joint", ("pennylane-tensorflow",)),
    # qrltui evaluates each distinct state once. Under a random policy a minibatch holds 21 of them,
    # and 20 on this rollout; a shorter one would flatter it.
    # Piquasso's gradient keeps about 350 MB for each sample, so a minibatch would need 12 GB.
    "maze-qumode": Experiment(
        "paper/fig5-maze-qumode-joint", ("piquasso-tensorflow",), rollout=224, samples=16
    ),
    "script": Experiment(
        "cartpole-qubit", ("pennylane-torch", "pennylane-torch, quantum critic"), SCRIPT
    ),
    "dqn": Experiment("paper/skolik-cartpole", LEARNER, UNLEARNING),
    # Episodes end after a twentieth of the time limit in the first, and at the limit in the second.
    "reinforce-short": Experiment("paper/jerbi-cartpole", LEARNER, UNLEARNING),
    "reinforce-full": Experiment("paper/jerbi-cartpole", LEARNER, ACROBOT),
    "gymnasium": Experiment("cartpole-qubit", ("gymnasium",), {"run.seeds": 8}),
}


def write_work(folder: Path, experiment: Experiment, options: argparse.Namespace) -> None:
    """The settings, qrltui's first weights, the maze, and an observation to compare policies on."""
    engine = {"run.engine": options.engine} if options.engine else {}
    choices = combine(experiment.preset, ENDLESS | experiment.changes | engine)
    plan = make_plan(choices)
    work = {
        "choices": choices,
        "settings": plan.config.model_dump(mode="json"),
        "seconds": options.seconds,
        "timed": {"rollout": experiment.rollout, "samples": experiment.samples},
    }
    (folder / "work.json").write_text(json.dumps(work))

    flat = initial_weights(plan.blueprint, [plan.config.run.seed]).astype("float32")
    named = plan.blueprint.name_weights(flat)
    np.savez(folder / "weights.npz", **{name: array[0] for name, array in named.items()})

    env, tables = make_env(plan.config.env).unwrapped, {}
    if plan.task.stepping == "table":
        pictures = np.stack([env.observe(state) for state in range(plan.task.num_states)])
        tables, probe = vars(env.table) | {"pictures": pictures}, pictures[:1]
    else:
        probe = np.random.default_rng(0).normal(size=(2, plan.task.observation_size))
    np.savez(folder / "tables.npz", **tables)
    np.save(folder / "probe.npy", probe.astype("float32"))


def compare(label: str, options: argparse.Namespace) -> bool:
    """Print qrltui's row and then its peers'. Returns whether all ran, and the policies agree."""
    experiment, script = EXPERIMENTS[label], str(Path(__file__).with_name("training_contenders.py"))
    with tempfile.TemporaryDirectory() as folder:
        write_work(Path(folder), experiment, options)
        commands = {
            name: [*python_with(CONTENDERS[name].packages), script, name, folder]
            for name in ("qrltui", *experiment.peers)
        }
        workers = take_turns(commands, options.repeats, options.limit)

    ours, is_sound = workers[0], True
    for worker in workers:
        if worker.problem:
            print_row(label, worker.name, *[""] * (len(COLUMNS) - 3), worker.problem)
            is_sound = False
            continue
        rates, first = [sample["rate"] for sample in worker.samples], worker.first
        ratio = difference = ""
        if worker is not ours and not ours.problem:
            ratio = f"{figure(median_rate(ours) / median_rate(worker))}×"
            if "probabilities" in first:
                error = np.abs(
                    np.subtract(first["probabilities"], ours.first["probabilities"])
                ).max()
                difference = f"{error:.0e}" if error < TOLERANCE else f"DISAGREES ({error:.0e})"
                is_sound &= bool(error < TOLERANCE)
        print_row(
            label,
            worker.name,
            figure(median_rate(worker)),
            f"{figure(min(rates))} to {figure(max(rates))}",
            ratio,
            f"{first['compile']:.1f}" if "compile" in first else "",
            f"{worker.samples[-1]['megabytes']:,.0f}",
            f"{first['parameters']:,}" if "parameters" in first else "",
            difference,
            remarks(worker, experiment),
        )
    return is_sound


def remarks(worker: Worker, experiment: Experiment) -> str:
    source = f"batches of {experiment.samples}" if experiment.samples else "minibatches"
    source = f"rollout steps and {source}"
    if worker.name == "qrltui":
        source = f"one epoch on {experiment.rollout} steps"
    is_extrapolated = any(sample["extrapolated"] for sample in worker.samples)
    notes = CONTENDERS[worker.name].remark, f"extrapolated from {source}" if is_extrapolated else ""
    return "; ".join(filter(None, notes))


def median_rate(worker: Worker) -> float:
    return statistics.median(sample["rate"] for sample in worker.samples)


def figure(value: float) -> str:
    """Three significant digits."""
    return f"{float(f'{value:.3g}'):,.10g}"


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    add = parser.add_argument
    add("--only", nargs="+", choices=EXPERIMENTS, default=list(EXPERIMENTS))
    add("--engine", choices=["tensorflow", "jax"], help="of qrltui")
    add("--cores", type=int, help="confine both sides to this many cores")
    add("--repeats", type=int, default=5)
    add(
        "--seconds",
        type=float,
        default=1.5,
        help="of a turn; a baseline has this for its rollout, and again for its epochs",
    )
    add("--limit", type=float, default=600, help="seconds allowed for start-up or for one turn")
    return parser.parse_args()


def main() -> int:
    options = parse_arguments()
    cores = confine(options.cores)
    for name in {name for label in options.only for name in EXPERIMENTS[label].peers}:
        install(CONTENDERS[name].packages)
    print(f"Cores: {cores}. Turns: {options.repeats}.\n")
    print_header(COLUMNS)
    results = [compare(label, options) for label in options.only]
    return 0 if all(results) else 1


if __name__ == "__main__":
    sys.exit(main())
