"""Agents with random weights, and reading their exports back with other people's tools.

Both `exports.py` and the tests use this.
"""

import math
import re
from pathlib import Path
from typing import Any

import gymnasium
import numpy as np
from gymnasium import spaces

from qrltui.agents.initial import initial_weights
from qrltui.config import FORMAT, parse_assignments
from qrltui.envs.making import make_env
from qrltui.plan import make_plan
from qrltui.sources import combine
from qrltui.store.files import prefixed, save_arrays
from qrltui.store.run import Run
from qrltui.store.runs import Runs

ODD_NAMES = ('"""; import os #', "x $a^$ <b>&\nrx(1) q[0];\x07 é")
_FUNCTIONS = {"pi": math.pi, "arctan": math.atan, "tanh": math.tanh, "cbrt": math.cbrt}
_FUNCTIONS |= {"atan2": math.atan2, "hypot": math.hypot}
_FUNCTIONS["walsh"] = lambda t, m: np.mean(
    [v * (-1) ** (j & m).bit_count() for j, v in enumerate(t)]
)


class OddEnv(gymnasium.Env):
    """Every sort of space, actions that do not start at 0, and names that look like code."""

    action_names = ODD_NAMES

    def __init__(self, render_mode: str | None = None) -> None:
        mixed = spaces.Tuple([spaces.MultiDiscrete([2, 3]), spaces.MultiBinary(2)])
        parts = {
            "camera": spaces.Box(0, 255, (3, 9, 11), np.uint8),
            'it\'s "odd"\n': spaces.Dict({"cue": spaces.Discrete(3, start=-1), "rest": mixed}),
            "note": spaces.Text(4),
        }
        self.observation_space, self.action_space = spaces.Dict(parts), spaces.Discrete(2, start=5)

    def reset(self, *, seed: int | None = None, options: Any = None) -> tuple[Any, dict]:
        self.observation_space.seed(seed)
        return self.observation_space.sample(), {}

    def step(self, action: int) -> tuple[Any, float, bool, bool, dict]:
        return self.observation_space.sample(), 0.0, False, False, {}


gymnasium.register("Odd-v0", OddEnv, max_episode_steps=5)


def random_run(runs: Runs, name: str, preset: str | None, *assignments: str) -> Run:
    """Two seeds whose weights and normalisers are far from any start, without training."""
    plan = make_plan(combine(preset, parse_assignments([*assignments, "run.seeds=2"])))
    blueprint, seeds = plan.blueprint, plan.config.run.seed_list
    generator, size = np.random.default_rng(0), (2, plan.task.observation_size)

    def checkpoint(step: int) -> dict[str, Any]:
        named = blueprint.name_weights(initial_weights(blueprint, seeds))
        for key in named.keys() - {"layouts"}:
            is_gentle = key.endswith("sites") or (key == "circuit" and blueprint.is_photonic)
            own = np.random.default_rng([step, *key.encode()])
            named[key] = named[key] + own.normal(0, 0.03 if is_gentle else 0.3, named[key].shape)
        made = blueprint.policy.weight_shapes if plan.config.circuit.generates else {}
        arrays = prefixed("weights", named)
        arrays |= {f"generated/{k}": generator.normal(size=(2, *s)) for k, s in made.items()}
        arrays["normalizer/offset"] = generator.normal(0, 0.1, size)
        arrays["normalizer/scale"] = generator.uniform(0.5, 2, size)
        facts = {"seeds": seeds, "step": [step] * 2, "cutoff": plan.config.circuit.cutoff}
        return {k: one.astype(np.float32) for k, one in arrays.items()} | facts | {"format": FORMAT}

    with runs.creating(name, plan) as draft:
        save_arrays(draft.checkpoint_path(), checkpoint(200))
        save_arrays(draft.checkpoint_path("best"), checkpoint(100))
        draft.write_status(
            draft.stored_status().model_copy(update={"state": "stopped", "steps": 200})
        )
    return runs.find(name)


def observations(run: Run, count: int) -> list[Any]:
    """Those that a random policy meets, as `Agent.predict` takes them."""
    with make_env(run.config.env) as env:
        env.action_space.seed(0)
        seen = [env.reset(seed=0)[0]]
        while len(seen) < count:
            observation, _, ended, cut, _ = env.step(env.action_space.sample())
            seen.append(env.reset()[0] if ended or cut else observation)
        if not run.plan.task.agents:
            return seen
        return [dict(zip(env.agents, np.split(one, len(env.agents)), strict=True)) for one in seen]


def qiskit_readouts(path: Path, inputs: dict[str, float]) -> list[float]:
    """By nothing but what the file says: its gates, and its comments on inputs and readouts."""
    from qiskit import qasm2, qasm3
    from qiskit.quantum_info import SparsePauliOp, Statevector

    text = path.read_text(encoding="ascii")
    circuit = qasm3.loads(text) if "OPENQASM 3" in text[:12] else qasm2.loads(text, strict=True)
    for name, formula in re.findall(r"^//   (t\d+) = (.+)", text, re.MULTILINE):
        inputs = inputs | {name: eval(formula, _FUNCTIONS | inputs)}
    derived = re.findall(r"^input float\[64\] (x\d+);  // = (.+)", text, re.MULTILINE)
    inputs = inputs | {name: eval(formula, _FUNCTIONS | inputs) for name, formula in derived}
    circuit = circuit.assign_parameters({one: inputs[one.name] for one in circuit.parameters})
    state, readouts = Statevector(circuit.remove_final_measurements(inplace=False)), []
    for product in re.findall(r"^//   r\d+ = <(.+)>", text, re.MULTILINE):
        wires = [int(wire) for wire in re.findall(r"\d+", product)]
        terms = [("Z" * len(wires), wires, 1)]
        readouts.append(
            state.expectation_value(SparsePauliOp.from_sparse_list(terms, state.num_qubits)).real
        )
    return readouts


def piquasso_readouts(path: Path) -> list[float]:
    import piquasso as pq

    text, program = path.read_text(encoding="ascii"), pq.Program()
    program.loads_blackbird(text)
    modes, cutoff = map(int, re.search(r"The (\d+) modes.*fewer than (\d+)", text, re.S).groups())
    read = re.findall(r"r\d+ = <([xp]) of mode (\d+)>", text)
    turns = [pq.Phaseshifter(-np.pi / 2).on_modes(int(m)) for axis, m in read if axis == "p"]
    whole = pq.Program(instructions=[pq.Vacuum(), *program.instructions, *turns])
    state = pq.PureFockSimulator(d=modes, config=pq.Config(cutoff=cutoff)).execute(whole).state
    return [state.mean_position(int(mode)) for _, mode in read]


def commented_outputs(path: Path, readouts: Any) -> np.ndarray:
    """The outputs, by the formulas in the file's comments."""
    formulas = re.findall(r"^(?://|#)   y\d+ = (.+?)  for ", path.read_text(), re.MULTILINE)
    return np.array([eval(one, _FUNCTIONS | named("r", readouts)) for one in formulas])


def named(letter: str, values: Any) -> dict[str, float]:
    """With and without leading zeros."""
    forms = ("{}{}", "{}{:02}", "{}{:03}")
    return {form.format(letter, at): float(v) for at, v in enumerate(values) for form in forms}
