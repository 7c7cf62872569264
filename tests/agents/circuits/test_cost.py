import subprocess
import sys

import pytest

from qrltui.agents.circuits.cost import gradient_bytes, state_size
from qrltui.agents.circuits.templates import qubit_policy, qumode_policy
from qrltui.agents.circuits.tiling import fock_basis


@pytest.mark.parametrize(("modes", "cutoff"), [(1, 5), (2, 16), (6, 8)])
def test_state_size_counts_the_basis(modes, cutoff):
    assert state_size(qumode_policy(modes, 1), cutoff) == len(fock_basis(modes, cutoff))


@pytest.mark.parametrize("circuit", [qubit_policy(["RY"] * 40, 3), qumode_policy(20, 3)])
def test_impossible_circuits_are_priced_without_building_them(circuit):
    states = 2 * state_size(circuit, 20) * 64 * 8 * 4
    assert gradient_bytes(circuit, 20, batch=64, seeds=8, itemsize=4) > states > 2**40


def test_no_numerical_framework_is_loaded():
    code = "import sys, qrltui.agents.circuits.cost; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert not {"keras", "tensorflow", "jax", "scipy"} & set(loaded)
