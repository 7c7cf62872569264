"""Which agents can have which noise, and its memory, without a numerical framework."""

from qrltui.envs.errors import InputError

from ..blueprint import Blueprint
from ..circuits.circuit import Circuit
from ..circuits.cost import COMPILER_BYTES, state_size
from ..circuits.fock_steps import split_into_steps
from ..circuits.stages import sort_into_stages
from .places import noisy_layers
from .settings import MIXING, PHOTONIC_CHANNELS, QUBIT_CHANNELS

MOST_QUBITS = 10
MOST_FOCK_STATES = 500


def check_noise(blueprint: Blueprint) -> None:
    for name in blueprint.settings.noise.given:
        if reason := obstacle(blueprint, name):
            raise InputError(f"{reason}. Leave it at 0.", f"noise.{name}")


def obstacle(blueprint: Blueprint, name: str) -> str:
    """Why this agent cannot have the setting noise.`name`, or nothing if it can."""
    settings, circuit = blueprint.settings, blueprint.circuit
    if circuit is None:
        return "a classical agent has no circuit to measure"
    if settings.simulator.is_external:
        # `check_simulator` says what a device takes.
        return ""
    if settings.circuit.generates:
        return "Quantum-Train (circuit.generates) acts through a network, with no circuit"
    if blueprint.structure:
        return "a search (search.type) runs its circuits exactly"
    if name in (QUBIT_CHANNELS if circuit.is_photonic else PHOTONIC_CHANNELS):
        kinds = ("qubits", "qumodes")
        return f"this is for {kinds[not circuit.is_photonic]}, not {kinds[circuit.is_photonic]}"
    cutoff = settings.circuit.cutoff
    if name not in MIXING or is_within_limit(circuit, cutoff):
        return ""
    if circuit.is_photonic:
        return (
            f"it takes a density matrix, of at most {MOST_FOCK_STATES} Fock states, and "
            f"{circuit.wires} modes at cutoff {cutoff} have {state_size(circuit, cutoff):,}"
        )
    return f"it takes a density matrix, of at most {MOST_QUBITS} qubits, not {circuit.wires}"


def is_within_limit(circuit: Circuit, cutoff: int) -> bool:
    most = MOST_FOCK_STATES if circuit.is_photonic else 2**MOST_QUBITS
    return bool(state_size(circuit, cutoff) <= most)


def density_bytes(circuit: Circuit, cutoff: int, batch: int, seeds: int, itemsize: int) -> int:
    """`gradient_bytes` for a mixed state. Channels cannot be undone, so every state is kept."""
    entries, layers = state_size(circuit, cutoff) ** 2, len(noisy_layers(circuit)[0])
    if circuit.is_photonic:
        steps = split_into_steps(circuit)
        uploads = sum(step.encodes is not None for step in steps)
        per_sample = 12 * layers + 8 * uploads + 3 * cutoff
        per_seed, tables = 16 * (len(steps) + layers * circuit.wires), 150 * cutoff * circuit.wires
    else:
        rounds = len(sort_into_stages(circuit).input_index) + 1
        per_sample, per_seed, tables = 2 * rounds * circuit.wires + 16, 0, 130 * rounds
    return COMPILER_BYTES + entries * (tables + seeds * itemsize * (batch * per_sample + per_seed))


def shot_bytes(circuit: Circuit, cutoff: int, batch: int, seeds: int, itemsize: int) -> int:
    """What sampling adds: a few numbers for each outcome, or each mode's images of the state."""
    copies = 6 * circuit.wires if circuit.is_photonic else 8
    return copies * state_size(circuit, cutoff) * batch * seeds * itemsize
