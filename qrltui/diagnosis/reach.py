"""Which angles and which latent values bear on a circuit's readouts."""

import numpy as np

from ..agents.circuits.circuit import Circuit, Weight
from ..agents.circuits.gate_text import write_gate
from ..agents.probe import Probe, Sample
from .gradients import moves
from .policy import Policy, Softmax
from .results import Reach

_TRIES_PER_VALUE = 8
# More latent values than this are amplitudes, and are not tried one by one.
_MOST_VALUES = 256


def find_reach(
    probe: Probe, samples: dict[str, Sample], policy: Policy, generator: np.random.Generator
) -> Reach:
    """`samples` have each set of weights twice in a row, with different inputs."""
    uniform, circuit = samples["uniform"], probe.core.circuit
    # A random mixture of the readouts has a gradient wherever one of them has.
    mixture = generator.uniform(-1, 1, (uniform.size, probe.core.readouts))
    is_live = moves(probe.gradient(uniform, "readouts", mixture), probe.dtype)
    gates = _gates_of_weights(circuit)
    return Reach(
        dead_angles={index: gates.get(index, "") for index in np.flatnonzero(~is_live).tolist()},
        latent=uniform.latent.shape[1] if circuit.num_inputs else 0,
        unseen_latent=_unseen_latent(probe, uniform) if circuit.num_inputs else [],
        input_effect={kind: _input_effect(probe, sample) for kind, sample in samples.items()},
        certainty={
            kind: policy.probabilities(probe.values(sample, "outputs")).max(axis=1).mean()
            for kind, sample in samples.items()
            if isinstance(policy, Softmax)
        },
    )


def _unseen_latent(probe: Probe, uniform: Sample) -> list[int]:
    """By changing each in turn: an encoding that keeps only signs has no gradient in them."""
    count = uniform.latent.shape[1]
    if count > _MOST_VALUES:
        return []
    rows = np.arange(_TRIES_PER_VALUE * count)
    before = uniform.take(rows % uniform.size)
    # Both sign and size change, since a readout may be even in a value.
    is_changed = rows[:, None] % count == np.arange(count)
    after = before._replace(latent=np.where(is_changed, -0.3, 1) * before.latent)
    changes = np.abs(probe.values(after, "readouts") - probe.values(before, "readouts"))
    return np.flatnonzero(~moves(changes.max(axis=1).reshape(-1, count), probe.dtype)).tolist()


def _input_effect(probe: Probe, sample: Sample) -> float:
    readouts = probe.values(sample, "readouts")
    return float(np.sqrt(((readouts[0::2] - readouts[1::2]) ** 2).mean()))


def _gates_of_weights(circuit: Circuit) -> dict[int, str]:
    return {
        angle.index: write_gate(gate)
        for gate in circuit.gates
        for angle in gate.angles
        if isinstance(angle, Weight)
    }
