"""Check every kind of agent's exports against the agent itself. Needs uv.

    python benchmarks/exports.py [WORD ...]

Each script runs in an environment that has NumPy, PennyLane and Piquasso but not qrltui. Qiskit
reads the QASM, and Piquasso the Blackbird. Words pick the kinds whose names hold one of them.
"""

import pickle
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
from export_checks import (
    commented_outputs,
    named,
    observations,
    piquasso_readouts,
    qiskit_readouts,
    random_run,
)
from turns import python_with

import qrltui
from qrltui.exporting.formats import why_not
from qrltui.store.recordings import save_episodes
from qrltui.store.runs import Runs

TOLERANCE = 1e-3
STEPS = 12
GATES = "U3(x0,w0,0.3) 0; RX(x1) 1; CU3(w1,w2,-w3) 0 1; CRX(2*w4) 1 0; Hadamard 1; RY(x2) 0; CZ 0 1"
QUMODE, TEAM, MAZE = (
    "circuit.backend=qumode",
    "env.id=qrltui/Offloading-v0",
    "env.id=qrltui/Maze-v0",
)
CLASSICAL, LSTM, FAST = "circuit.backend=classical", "memory.type=lstm", "memory.type=fastweights"
KINDS = {
    "dense": ["cartpole-qubit"],
    "conv": ["maze-qubit"],
    "variational": [None, "autoencoder.type=variational", "circuit.input_weights=true"],
    "pca": [None, "autoencoder.type=pca", "circuit.input_map=tanh", "circuit.head=bias"],
    "linear, atan": ["acrobot-a3c", "autoencoder.latent=4"],
    "mps": ["minigrid-mps"],
    "bits, basis": ["paper/chen-frozenlake"],
    "range": ["paper/lockwood-cartpole"],
    "products": ["paper/skolik-cartpole"],
    "arctan": [None, "circuit.input_map=arctan", "circuit.readouts=X0Y1", "circuit.head=weights"],
    "amplitude": [None, "autoencoder.latent=5", "circuit.encoding=amplitude"],
    "own gates": [None, f"circuit.gates={GATES}", "circuit.input_weights=true"],
    "Dict": [None, "env.id=qrltui/CuedMaze-v0"],
    "odd spaces": [None, "env.id=Odd-v0"],
    "continuous": ["pendulum-ppo"],
    "Born, parity": [None, "env.id=qrltui/FrozenLake-v0", "circuit.head=parity"],
    "photonic": ["cartpole-qumode"],
    "photonic, x": [
        None,
        QUMODE,
        "autoencoder.latent=3",
        "circuit.quadrature=x",
        "circuit.squeezing=0.2",
        "circuit.layers=1",
    ],
    "quantum LSTM": [None, LSTM, "circuit.layers=1"],
    "photonic LSTM": [None, LSTM, QUMODE, "memory.size=1", "circuit.layers=1", "circuit.cutoff=5"],
    "reservoir": [None, "memory.type=reservoir", "memory.gain=0", "circuit.ansatz=atan"],
    "quantum fast weights": [None, FAST],
    "classical LSTM": [None, LSTM, CLASSICAL],
    "classical fast weights, picture": [None, FAST, CLASSICAL, MAZE, "critic.image_side=7"],
    "team": [None, TEAM, "env.agents=2"],
    "team, memory": [None, "env.id=qrltui/Drones-v0", "env.agents=2", FAST, "circuit.layers=1"],
    "search, evolution": [None, "search.type=evolution", "run.steps=10M"],
    "search, sampled": [None, "search.type=sampled"],
    "search, weighted": [None, "search.type=weighted", "circuit.layers=1"],
    "Quantum-Train": [None, "circuit.generates=true", "circuit.layers=1"],
    "classical": ["cartpole-dqn-classical"],
    "CNN": [None, MAZE, CLASSICAL, "autoencoder.type=none"],
}
PLAYER = """
import importlib.util, pickle, runpy, sys
assert not importlib.util.find_spec("qrltui")
results = {}
for path, seen in pickle.load(sys.stdin.buffer).items():
    agent, steps = runpy.run_path(path), []
    for at, observation in enumerate(seen):
        if at == len(seen) // 2 and "reset" in agent:
            agent["reset"]()
        steps.append((agent["outputs"](observation), agent["act"](observation)))
    results[path] = steps
pickle.dump(results, sys.stdout.buffer)
"""


def flat(value: object) -> np.ndarray:
    return (
        np.hstack([*value.values()] if isinstance(value, dict) else [value]).astype(float).ravel()
    )


def circuit_error(agent: qrltui.Agent, folder: Path) -> float | None:
    """The largest difference of any circuit file, at the first step of an episode."""
    run, blueprint = agent.run, agent.plan.blueprint
    names = [one for one in ("qasm3", "qasm2", "blackbird") if not why_not(one, blueprint)]
    if not names or blueprint.cell or not blueprint.policy_core:
        # No one file gives these agents' readouts, so they are only loaded.
        inputs = named("z", np.ones(20)) | named("theta", np.ones(200))
        for paths in qrltui.export(run, folder, names, seed=1).files.values() if names else ():
            qiskit_readouts(paths[-1], inputs)
        return None
    episode, errors = agent.play(seed=1), []
    # The episode is not from training, but it is what the files take their observation from.
    save_episodes(run.recording_path(), [episode])
    moment = len(episode.actions) // 2
    latents, wanted = episode.latents[moment], episode.readouts[moment]
    for name, paths in qrltui.export(run, folder, names, seed=1).files.items():
        found = []
        for index, path in enumerate(paths):
            own = np.split(latents, blueprint.actors)[index % blueprint.actors]
            is_photonic = name == "blackbird"
            read = (
                piquasso_readouts(path) if is_photonic else qiskit_readouts(path, named("z", own))
            )
            share = path.read_text().partition("counts ")[2].partition(" times")[0]
            found.append(float(share or 1) * np.array(read))
        readouts = np.concatenate(found) if blueprint.actors > 1 else np.sum(found, axis=0)
        errors.append(np.abs(readouts - wanted).max())
        if blueprint.actors == 1 and not blueprint.task.is_continuous:
            assert commented_outputs(paths[0], readouts).argmax() == episode.actions[moment]
    return max(errors)


def main() -> None:
    words = sys.argv[1:] or [""]
    kinds = {name: kind for name, kind in KINDS.items() if any(word in name for word in words)}
    python = python_with(["pennylane>=0.45,<0.46", "piquasso>=8.1,<9"])
    with tempfile.TemporaryDirectory() as scratch:
        runs, given, wanted, circuits = Runs(Path(scratch, "runs")), {}, {}, {}
        for name, kind in kinds.items():
            run, folder = random_run(runs, name, *kind), Path(scratch, name)
            agent, seen, steps = qrltui.load(run, engine="jax"), observations(run, STEPS), []
            for at, observation in enumerate(seen):
                if at == STEPS // 2:
                    agent.reset()
                steps.append((agent.outputs(observation, 1), agent.predict(observation, 1)))
            (path,) = qrltui.export(run, folder, "script", seed=1).files["script"]
            given[str(path)], wanted[name] = seen, steps
            circuits[name] = circuit_error(agent, folder)
            print(name, circuits[name], file=sys.stderr, flush=True)
        command = [*python, "-I", "-c", PLAYER]
        done = subprocess.run(
            command, input=pickle.dumps(given), stdout=subprocess.PIPE, check=True
        )
    print(
        "| Agent | Script's outputs | Same actions | Circuit files' readouts |\n|---|---|---|---|"
    )
    worst = 0.0
    for (name, steps), found in zip(
        wanted.items(), pickle.loads(done.stdout).values(), strict=True
    ):
        outputs, actions = np.transpose(
            [
                [
                    np.abs(flat(ours) - flat(theirs)).max()
                    for ours, theirs in zip(*pair, strict=True)
                ]
                for pair in zip(steps, found, strict=True)
            ]
        )
        worst = np.max([worst, *outputs, *actions, circuits[name] or 0])
        files = "-" if circuits[name] is None else f"{circuits[name]:.0e}"
        print(f"| {name} | {outputs.max():.0e} | {sum(actions < TOLERANCE)}/{STEPS} | {files} |")
    sys.exit(not worst < TOLERANCE)


if __name__ == "__main__":
    main()
