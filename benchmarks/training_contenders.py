"""One side of a whole-training comparison, in a process of its own. See `training_peers.py`.

Each reads its work from a folder, reports when it is ready, and then reports a rate in every turn.
Imports are inside the functions because each environment holds only its own libraries.
"""

import json
import math
import sys
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from types import SimpleNamespace
from typing import Any
from unittest import mock

import gymnasium
import numpy as np
from baseline_ppo import PPO, Agent, make_envs
from turns import open_channel, peak_megabytes

Send = Callable[[dict[str, Any]], None]


class Work:
    """What `training_peers.py` wrote into a folder."""

    def __init__(self, folder: Path) -> None:
        text = (folder / "work.json").read_text()
        plain = json.loads(text, object_hook=lambda fields: SimpleNamespace(**fields))
        self.folder, self.choices = folder, json.loads(text)["choices"]
        self.settings, self.seconds, self.timed = plain.settings, plain.seconds, plain.timed
        self.weights = dict(np.load(folder / "weights.npz"))
        self.tables = dict(np.load(folder / "tables.npz"))
        self.probe = np.load(folder / "probe.npy")


def qrltui(work: Work, send: Send) -> None:
    """One ordinary run, with its logs and checkpoints, which is held still between its turns."""
    from qrltui import control, load
    from qrltui.plan import make_plan
    from qrltui.store.runs import Runs
    from qrltui.worker import jobs

    shorter = {"learner.rollout_steps": work.timed.rollout, "learner.epochs": 1}
    plan = make_plan(work.choices | (shorter if work.timed.rollout else {}))
    share = plan.config.learner.epochs / work.settings.learner.epochs
    state, steps, began = "", 0, 0.0

    def steps_learned_from(run: Any, status: Any) -> int:
        """REINFORCE also plays steps that it has no use for."""
        is_episodic = plan.config.method.is_episodic
        return run.episodes()["length"].sum() if is_episodic else len(status.seeds) * status.steps

    def on_status(run: Any, status: Any) -> None:
        nonlocal state, began
        if status.state == state:
            return
        if status.state == "running":
            facts = {"compile": time.perf_counter() - began}
            facts["parameters"] = sum(status.parameters.values())
            send(facts | {"probabilities": load(run).outputs(work.probe).tolist()})
        state, began = status.state, time.perf_counter()

    def after_call(_: Any, journal: Any) -> None:
        nonlocal steps, began
        status, seconds = journal.status, time.perf_counter() - began
        if seconds >= work.seconds and (now := steps_learned_from(journal.run, status)) > steps:
            rate = share * (now - steps) / seconds
            send({"rate": rate, "extrapolated": share < 1, "megabytes": peak_megabytes()})
            steps, began = now, time.perf_counter()

    job = control.new_job(Runs(work.folder / "runs"), plan, None)
    # The loop asks this after every compiled call. A wait in `on_status` would put off the next
    # status, whose pace follows from how long the last one took.
    with mock.patch.object(jobs.Group, "wants_stop", after_call):
        jobs.work([job], on_status)
    sys.exit(f"The run ended: {job.run.status.message}")


def bare_gymnasium(work: Work, send: Send) -> None:
    env = gymnasium.make(work.settings.env.id)
    env.reset(seed=0)
    actions = np.random.default_rng(0).integers(env.action_space.n, size=10_000).tolist()
    send({})
    while True:
        steps, began = 0, time.perf_counter()
        while (seconds := time.perf_counter() - began) < work.seconds:
            for action in actions:
                _, _, terminated, truncated, _ = env.step(action)
                if terminated or truncated:
                    env.reset()
            steps += len(actions)
        send({"rate": steps / seconds, "extrapolated": False, "megabytes": peak_megabytes()})


def as_published(work: Work, send: Send) -> None:
    from baseline_published import PublishedAgent

    envs = make_envs(work.settings, work.tables)
    agent = PublishedAgent(work.settings, envs, work.weights)
    time_ppo(agent, envs, work, send, probabilities=agent.probabilities(work.probe).tolist())


def script_style(work: Work, send: Send, quantum_critic: bool) -> None:
    from baseline_script import ScriptAgent

    envs = make_envs(work.settings, work.tables)
    time_ppo(ScriptAgent(work.settings, envs, quantum_critic), envs, work, send)


def circuit_learner(work: Work, send: Send) -> None:
    import baseline_circuit_learners as baseline

    circuit, kind = baseline.Circuit(work.settings, work.weights), work.settings.learner.type
    outputs = circuit(work.probe).detach()
    parameters = sum(weight.numel() for weight in circuit.parameters())
    shown = outputs if kind == "dqn" else outputs.softmax(dim=1)
    send({"parameters": parameters, "probabilities": shown.tolist()})
    updates = getattr(baseline, kind)(work.settings, circuit)
    while True:
        steps, seconds = first_of(updates, work.seconds)
        rate = np.mean(steps) / seconds
        send({"rate": rate, "extrapolated": False, "megabytes": peak_megabytes()})


def time_ppo(agent: Agent, envs: Any, work: Work, send: Send, **facts: Any) -> None:
    """A turn is one update, whose rollout and epochs are each cut off after `work.seconds`."""
    learner = work.settings.learner
    ppo = PPO(agent, envs, learner)
    count, size = learner.num_envs * learner.rollout_steps, work.timed.samples or learner.minibatch
    gradient_steps = learner.epochs * math.ceil(count / size)

    # Warms up, and shows that the loss reaches every part.
    samples = ppo.samples([next(ppo.rollout()) for _ in range(2)])
    gradients = next(ppo.epochs(samples, 2))
    for part, arrays in gradients.items():
        norm = sum(np.abs(np.asarray(array)).sum() for array in arrays)
        if not 0 < norm < np.inf:
            sys.exit(f"The {part} has a gradient of {norm}.")
    parameters = sum(math.prod(array.shape) for arrays in gradients.values() for array in arrays)
    send(facts | {"parameters": parameters})

    while True:
        steps, acting = first_of(ppo.rollout(), work.seconds)
        began = time.perf_counter()
        samples = ppo.samples(steps)
        seconds = time.perf_counter() - began
        made, learning = first_of(ppo.epochs(samples, size), work.seconds)
        seconds += acting * learner.rollout_steps + learning * gradient_steps
        is_part = len(steps) < learner.rollout_steps or len(made) < gradient_steps
        send({"rate": count / seconds, "extrapolated": is_part, "megabytes": peak_megabytes()})


def first_of(items: Iterator[Any], limit: float) -> tuple[list[Any], float]:
    """The items that come until `limit` seconds have passed, and the seconds that each took."""
    taken, began = [], time.perf_counter()
    for item in items:
        taken.append(item)
        if time.perf_counter() - began > limit:
            break
    return taken, (time.perf_counter() - began) / len(taken)


@dataclass(frozen=True)
class Contender:
    """Without `packages` it runs in this project's environment."""

    run: Callable[[Work, Send], None]
    packages: tuple[str, ...] = ()
    remark: str = ""


GYMNASIUM, PENNYLANE, PIQUASSO = "gymnasium==1.4.*", "pennylane==0.45.*", "piquasso==8.1.*"
TENSORFLOW, TORCH = "tensorflow==2.22.*", "torch==2.13.*"
# default.qubit has no setting for float32, and Piquasso's gives no gradients under TensorFlow.
DOUBLE = "circuit in float64"
CONTENDERS = {
    "qrltui": Contender(qrltui),
    "gymnasium": Contender(bare_gymnasium, remark="no agent"),
    "pennylane-tensorflow": Contender(as_published, (PENNYLANE, TENSORFLOW, GYMNASIUM), DOUBLE),
    "piquasso-tensorflow": Contender(as_published, (PIQUASSO, TENSORFLOW, GYMNASIUM), DOUBLE),
    "pennylane-torch": Contender(
        partial(script_style, quantum_critic=False), (PENNYLANE, TORCH, GYMNASIUM), DOUBLE
    ),
    "pennylane-torch learner": Contender(circuit_learner, (PENNYLANE, TORCH, GYMNASIUM), DOUBLE),
    "pennylane-torch, quantum critic": Contender(
        partial(script_style, quantum_critic=True),
        (PENNYLANE, TORCH, GYMNASIUM),
        f"not like for like; {DOUBLE}",
    ),
}

if __name__ == "__main__":
    CONTENDERS[sys.argv[1]].run(Work(Path(sys.argv[2])), open_channel())
