"""A circuit's slopes from its results at shifted angles: ∂f/∂θ = Σ_k c_k·[f(θ + s_k) − f(θ − s_k)].

    A rotation or a phase     s = π/2, c = 1/2
    A controlled rotation     s = π/2 and 3π/2, c = (1 ± √2)/(4√2) with the sign of sin s
    An embedded amplitude     s = 1/2, c = 1, where f(v) is |v|² times the result for v/|v|
    A photonic gate           a small s, c = 1/(2s)

All but the last are exact; the third because f is then quadratic. Each use of a weight or an input
is shifted alone, and the uses' slopes add up.
"""

import math
from typing import NamedTuple

from ..circuits.circuit import Angle, Circuit, Gate, Input, Weight
from ..settings import AgentSettings

_ROOT = math.sqrt(2)
_ROTATION = ((math.pi / 2, 0.5),)
_CONTROLLED = ((math.pi / 2, (1 + _ROOT) / (4 * _ROOT)), (1.5 * math.pi, (1 - _ROOT) / (4 * _ROOT)))
_AMPLITUDE = ((0.5, 1.0),)
# A difference of sampled means is mostly noise unless the step is wide.
_EXACT_STEP, _SAMPLED_STEP = 1e-4, 0.1


class Shift(NamedTuple):
    place: int
    """Among all of the circuit's angles, gate after gate."""
    by: float
    source: Weight | Input
    share: float
    """Of the shifted circuit's result in the slope of `source`."""


def shifts(circuit: Circuit, settings: AgentSettings) -> list[Shift]:
    """One for each circuit that a gradient executes."""
    step = _SAMPLED_STEP if settings.noise.shots else _EXACT_STEP
    uses = ((gate, at, angle) for gate in circuit.gates for at, angle in enumerate(gate.angles))
    found = []
    for place, (gate, at, angle) in enumerate(uses):
        if isinstance(angle, Weight | Input) and _is_trained(angle, settings):
            factor = angle.factor if isinstance(angle, Weight) else 1.0
            rule = ((step, 0.5 / step),) if circuit.is_photonic else _exact_rule(gate, at)
            for by, share in rule:
                found += [Shift(place, s * by, angle, s * share * factor) for s in (1, -1)]
    return found


def _exact_rule(gate: Gate, at: int) -> tuple[tuple[float, float], ...]:
    if gate.name == "AmplitudeEmbedding":
        return _AMPLITUDE
    # The other two angles of a CU3 are phases.
    return _CONTROLLED if gate.name in ("CRX", "CU3") and at == 0 else _ROTATION


def _is_trained(angle: Angle, settings: AgentSettings) -> bool:
    """False only if no weight that is trained can move `angle`, in the policy or in the critic."""
    coder, has_quantum_critic = settings.autoencoder, settings.critic.type != "classical"
    if isinstance(angle, Weight):
        return settings.memory.type != "reservoir" or has_quantum_critic
    if settings.circuit.input_weights or settings.has_memory:
        return True
    if coder.type in ("none", "bits") and not coder.parts:
        return False
    return coder.mode != "frozen" or (has_quantum_critic and settings.critic.input != "latent")
