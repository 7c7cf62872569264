"""A known leak past the cutoff, from the gates to what `show` prints."""

import math

import pytest

import qrltui
from qrltui.cli.show import run_summary


def test_a_displacement_of_2_at_cutoff_4_is_reported_with_a_warning(runs_dir):
    chosen = {
        "circuit.backend": "qumode",
        "circuit.gates": "Displacement(2, 0) 0; Displacement(x0, 0) 1; Phaseshifter(w0) 0",
        "circuit.input_scale": 1e-6,
        "circuit.cutoff": 4,
        "circuit.fixed_cutoff": True,
        "learner.num_envs": 1,
        "learner.rollout_steps": 4,
    }
    shown = run_summary(qrltui.train(chosen, steps=4))
    # A coherent state's photons are Poisson, here with a mean of 4: this is 0.433.
    kept = math.exp(-4) * sum(4**photons / math.factorial(photons) for photons in range(4))
    assert shown["kept_norm"] == pytest.approx(kept, abs=1e-3)
    assert "describe the truncation" in shown["warning"]
