import subprocess
import sys

import pytest

from qrltui.agents.circuits.ansatz import build_ansatz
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


@pytest.mark.parametrize(
    "build",
    [
        lambda own: build_ansatz("cz", ["RX"] * 12, 10, True, own),
        lambda own: qumode_policy(2, 10, own_inputs=own),
    ],
)
def test_inputs_of_each_upload_take_memory(build):
    shared, own = (gradient_bytes(build(own), 12, 64, 8, 4) for own in (False, True))
    assert own > shared


def test_the_matrices_of_many_seeds_take_memory():
    circuit = build_ansatz("reup", ["RX"] * 4, 30, True, True)
    few, many = (gradient_bytes(circuit, 0, 1, seeds, 4) for seeds in (1, 301))
    # Each round has two Kronecker products and their gradients, of 32 × 32 numbers each.
    assert many - few > 300 * 30 * 4 * 32**2 * 4


def test_no_numerical_framework_is_loaded():
    modules = "ansatz, cost, custom, reference, templates"
    code = f"import sys; from qrltui.agents.circuits import {modules}; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert not {"keras", "tensorflow", "jax", "scipy"} & set(loaded)
