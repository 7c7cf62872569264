"""The Fisher matrix F = E_s Σ_a π(a|s)·g_a·g_aᵀ, with g_a = ∇ log π(a|s), and its spectrum."""

import numpy as np

from ..agents.probe import Probe, Sample
from .policy import Policy
from .results import DECADES, ZERO, Spectrum


def fisher_roots(probe: Probe, sample: Sample, policy: Policy, states: int) -> np.ndarray:
    """R (D/states, states·|A|, angles), such that F = RᵀR.

    `sample` has each set of weights `states` times in a row, with different inputs.
    """
    outputs = probe.values(sample, "outputs")
    factors = (policy.root(outputs, action) for action in range(outputs.shape[1]))
    roots = np.stack([probe.gradient(sample, "outputs", one) for one in factors], axis=1)
    return np.asarray(roots.reshape(sample.size // states, -1, roots.shape[2]) / np.sqrt(states))


def spectrum(probe: Probe, sample: Sample, policy: Policy, states: int) -> Spectrum:
    """`sample` is as for `fisher_roots`. The roots' singular values spare forming the matrices."""
    draws, angles = sample.size // states, probe.core.circuit.num_weights
    values = np.zeros((draws, angles))
    per_pass = max(probe.rows // states, 1)
    for first in range(0, draws, per_pass):
        rows = np.arange(first * states, min(first + per_pass, draws) * states)
        roots = fisher_roots(probe, sample.take(rows), policy, states)
        found = np.linalg.svd(roots, compute_uv=False) ** 2
        values[first : first + per_pass, : found.shape[1]] = found
    edges, rank = ZERO * 10.0 ** np.arange(DECADES), policy.rank(probe.core.outputs)
    counts = np.bincount(np.digitize(values.ravel(), edges), minlength=DECADES + 1)
    return Spectrum(
        draws=draws,
        states=states,
        histogram=counts.tolist(),
        zero_share=counts[0] / values.size,
        forced_zero_share=max(1 - states * rank / angles, 0),
        trace=values.sum(axis=1).mean(),
        top=values[:, :rank].mean(axis=0).tolist(),
    )
