"""The spread of gradients over a sample: of the agent's own policy, and of Born policies."""

import numpy as np

from ..agents.born import actions_of_states
from ..agents.probe import Probe, Sample
from .policy import Policy, draw_actions
from .results import Gradients

# Each readout costs a pass, and further ones only repeat the picture.
_MOST_READOUTS = 4
# A change that stays below this in every draw is rounding. It grows with changes above 1.
NOISE = {"float32": 1e-5, "float64": 1e-11}


def policy_gradients(
    probe: Probe, samples: dict[str, Sample], policy: Policy, generator: np.random.Generator
) -> dict[str, Gradients]:
    """For each sample. The one named "uniform" decides which angles reach which readout."""
    picks = np.eye(probe.core.readouts)[:_MOST_READOUTS]
    partials = {
        kind: np.hstack([probe.gradient(sample, "readouts", pick) for pick in picks])
        for kind, sample in samples.items()
    }
    reaches = moves(partials["uniform"], probe.dtype)

    def scores(sample: Sample) -> np.ndarray:
        factors = policy.score(probe.values(sample, "outputs"), generator)
        return probe.gradient(sample, "outputs", factors)

    return {kind: _spread(partials[kind][:, reaches], scores(one)) for kind, one in samples.items()}


def born_gradients(
    probe: Probe,
    sample: Sample,
    rule: str,
    actions: int,
    generator: np.random.Generator,
    floor: bool = False,
    first_angle: int = 0,
) -> Gradients:
    """Of log π(a), with π(a) = Σ_{b→a} |⟨b|ψ⟩|², in the angles from `first_angle` on."""
    scores, _ = born_scores(probe, sample, rule, actions, generator, floor)
    scores = scores[:, first_angle:]
    return _spread(scores[:, moves(scores, probe.dtype)], scores)


def born_scores(
    probe: Probe,
    sample: Sample,
    rule: str,
    actions: int,
    generator: np.random.Generator,
    floor: bool = False,
) -> tuple[np.ndarray, np.ndarray]:
    """∇ log π(a) (D, angles) and the actions (D,), drawn from π.

    With `floor`, π is raised to 1/n² first, and an action that was raised has no gradient.
    """
    wires = probe.core.circuit.wires
    of_state = actions_of_states(rule, wires, actions)
    shares = probe.values(sample, "probabilities")
    chances = np.array([np.bincount(of_state, row, actions) for row in shares])
    least = floor / wires**2
    taken = draw_actions(np.maximum(chances, least), generator)
    chance = np.take_along_axis(chances, taken[:, None], 1)
    factors = (of_state == taken[:, None]) * ((chance > least) / np.maximum(chance, least))
    return probe.gradient(sample, "probabilities", factors), taken


def moves(changes: np.ndarray, dtype: str) -> np.ndarray:
    """Which columns of `changes` (D, n) are more than rounding in some draw."""
    largest = np.abs(changes).max(axis=0)
    return np.asarray(largest > NOISE[dtype] * largest.max(initial=1))


def _spread(partials: np.ndarray, scores: np.ndarray) -> Gradients:
    """From partial derivatives (D, n), of which there may be none, and ∇ log π(a) (D, angles)."""
    norms = np.linalg.norm(scores, axis=1)
    return Gradients(
        partial_variance=partials.var(axis=0).sum() / max(partials.shape[1], 1),
        steepest=np.sqrt((partials**2).mean(axis=0).max(initial=0)),
        norm_variance=norms.var(),
        norm_mean_square=(norms**2).mean(),
    )
