"""The distribution π that a core's outputs define, as far as gradients need it.

Both kinds give factors on the outputs, which `Probe.gradient` turns into gradients in the angles.
"""

import numpy as np

from ..agents.blueprint import Blueprint


class Softmax:
    """π = softmax(outputs), so ∂ log π(a)/∂outputs = e_a − π."""

    def probabilities(self, outputs: np.ndarray) -> np.ndarray:
        weights = np.exp(outputs - outputs.max(axis=1, keepdims=True))
        return np.asarray(weights / weights.sum(axis=1, keepdims=True))

    def rank(self, outputs: int) -> int:
        """Of one input's Fisher matrix, at most."""
        return max(outputs - 1, 1)

    def score(self, outputs: np.ndarray, generator: np.random.Generator) -> np.ndarray:
        """(D, outputs): ∂ log π(a)/∂outputs for an action drawn from π."""
        chances = self.probabilities(outputs)
        return (draw_actions(chances, generator)[:, None] == np.arange(chances.shape[1])) - chances

    def root(self, outputs: np.ndarray, action: int) -> np.ndarray:
        """(D, outputs): √π(a) times the score. Their outer products add up to the Fisher matrix."""
        chances = self.probabilities(outputs)
        return np.sqrt(chances[:, [action]]) * ((np.arange(chances.shape[1]) == action) - chances)


class Gaussian:
    """a = outputs + σ·ε, so ∂ log π(a)/∂outputs = ε/σ."""

    def __init__(self, spread: float) -> None:
        self._spread = spread

    def rank(self, outputs: int) -> int:
        return outputs

    def score(self, outputs: np.ndarray, generator: np.random.Generator) -> np.ndarray:
        return generator.normal(size=outputs.shape) / self._spread

    def root(self, outputs: np.ndarray, action: int) -> np.ndarray:
        return np.asarray((np.arange(outputs.shape[1]) == action) / self._spread)


Policy = Softmax | Gaussian


def policy_of(blueprint: Blueprint) -> tuple[Policy, str]:
    """With a note on what π is, unless it is the one that training draws from."""
    if not blueprint.policy_core:
        return Gaussian(1.0), "π is a Gaussian of spread 1 around the critic's value."
    if blueprint.task.is_continuous:
        note = "π is the Gaussian with its first spread, circuit.action_noise."
        return Gaussian(blueprint.settings.circuit.action_noise), note
    if (kind := blueprint.output_kind) != "probabilities":
        return Softmax(), f"This agent takes the highest of its {kind}; π is their softmax."
    return Softmax(), ""


def draw_actions(chances: np.ndarray, generator: np.random.Generator) -> np.ndarray:
    """(D,), in proportion to `chances` (D, actions)."""
    ends = np.cumsum(chances, axis=1)
    return np.asarray((ends <= generator.random((len(ends), 1)) * ends[:, -1:]).sum(axis=1))
