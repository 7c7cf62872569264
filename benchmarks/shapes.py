"""Small agents of shapes that no preset has, for the checks against PennyLane and Piquasso."""

from qrltui.config import Choices

_LAKE = {"env.id": "qrltui/FrozenLake-v0", "autoencoder.latent": 4}
_PHOTONIC = {"circuit.backend": "qumode", "circuit.cutoff": 6}
_GATES = (
    "Hadamard 0; RX(x1) 1; Rot(w0, x0, w1) 0; CRX(w2) 0 1; U3(x0, -2*w0, w3) 1; "
    "CU3(w4, w5, 0.5*w2) 1 0; CZ 0 1; RY(w1) 0"
)

SHAPES: dict[str, Choices] = {
    "own-gates": {"autoencoder.latent": 2, "circuit.gates": _GATES},
    "five-qubits": {"autoencoder.latent": 5, "circuit.input_weights": True, "circuit.layers": 2},
    "amplitudes": {"autoencoder.latent": 5, "circuit.encoding": "amplitude"},
    "born-parity": _LAKE | {"circuit.head": "parity"},
    "pauli-products": {"autoencoder.latent": 3, "circuit.readouts": "X0Y1 Y1Z2"},
    "quantum-critic": {"critic.type": "hybrid", "learner.type": "a2c"},
    "only-the-critic": {"circuit.backend": "classical", "critic.type": "hybrid"},
    "frozen-encoder": {"autoencoder.mode": "frozen", "pretrain.epochs": 1},
    "lstm": {"memory.type": "lstm", "memory.window": 2, "autoencoder.latent": 2},
    "reservoir": {"memory.type": "reservoir", "memory.window": 2} | _LAKE,
    "fast-weights": {"memory.type": "fastweights", "memory.window": 2},
    "team": {"env.id": "qrltui/Offloading-v0", "critic.type": "hybrid"},
    "quantum-train": {"circuit.generates": True, "circuit.hidden": [2]},
    "search-evolution": {
        "search.type": "evolution",
        "search.population": 2,
        "env.max_steps": 4,
        "search.generations": 1,
    },
    "search-sampled": {"search.type": "sampled", "search.layouts": 2},
    "search-weighted": {"search.type": "weighted"},
    "dqn-table": _LAKE | {"learner.type": "dqn", "dqn.learning_starts": 12},
    "a3c": {"learner.type": "a3c", "learner.workers": 2},
    "reinforce": {"learner.type": "reinforce", "env.max_steps": 4},
    "evolution": {
        "learner.type": "evolution",
        "evolution.population": 6,
        "evolution.parents": 2,
        "env.max_steps": 4,
    },
    "host-continuous": {"env.id": "gymnasium.envs.classic_control:MountainCarContinuous-v0"},
    "photonic": _PHOTONIC | {"circuit.quadrature": "x", "circuit.squeezing": 0.1},
    "photonic-critic": _PHOTONIC | {"critic.type": "hybrid", "autoencoder.latent": 3},
    "photonic-lstm": _PHOTONIC | {"memory.type": "lstm", "memory.size": 1, "memory.window": 2},
}
