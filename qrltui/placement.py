"""Which device trains a run, and why.

A GPU does our arithmetic far faster than a CPU, but starts each of an update's many small
operations in turn. So it wins once the CPU's work outlasts those starts.
"""

import math
from dataclasses import dataclass, replace

from .agents.circuits.fock_steps import split_into_steps
from .agents.circuits.stages import sort_into_stages
from .duration import update_seconds
from .envs.errors import InputError
from .gpus import free_gpu_memory
from .machine import cores
from .plan import Plan
from .text import counted, format_bytes

# Fitted to the presets on an H100.
_SECONDS_PER_KERNEL = 1e-6
_NETWORK_KERNELS, _KERNELS_PER_STAGE, _PASSES_PER_GRADIENT = 30, 6, 4


@dataclass(frozen=True)
class Placement:
    device: str
    reason: str
    plan: Plan
    """Within the device's memory."""


def place(plan: Plan, seeds: int, has_gpu: bool) -> Placement:
    wanted = plan.config.run.device
    if wanted == "auto" and not (has_gpu or plan.config.simulator.is_external):
        return Placement("cpu", "No GPU was found.", plan)
    device, why = _preference(plan, seeds)
    # A GPU that was asked for and is not there is refused where the engine looks for it.
    if device == "cpu" or not has_gpu:
        return Placement(device, why, plan)

    on_gpu = replace(plan, gpu_memory=free_gpu_memory() or plan.memory_limit)
    if (needed := on_gpu.footprint(seeds=seeds).total_bytes) > on_gpu.memory_limit:
        reason = (
            f"Training needs about {format_bytes(needed)}, and the GPU has "
            f"{format_bytes(on_gpu.gpu_memory)} free."
        )
        if wanted == "gpu":
            raise InputError(f"{reason} Use fewer seeds, or --device cpu.", "run.device")
        return Placement("cpu", reason, plan)
    return Placement("gpu", why, on_gpu)


def wants_gpu(plan: Plan, seeds: int) -> bool:
    """Whether it would take a GPU that has room."""
    return _preference(plan, seeds)[0] == "gpu"


def _preference(plan: Plan, seeds: int) -> tuple[str, str]:
    """The device, and why, unless it was asked for."""
    wanted, simulator = plan.config.run.device, plan.config.simulator
    if wanted != "auto":
        return wanted, ""
    if simulator.is_external:
        return "cpu", f"Circuits run on {simulator.name}."
    used, (cpu, gpu) = min(cores(), seeds), _update_estimates(plan, seeds)
    reason = (
        f"An update is estimated at {1000 * cpu:,.1f} ms on {counted(used, 'core')}, and at "
        f"{1000 * gpu:,.1f} ms or more on the GPU."
    )
    return "gpu" if gpu < cpu else "cpu", reason


def _update_estimates(plan: Plan, seeds: int) -> tuple[float, float]:
    """Seconds on the CPU and on a GPU."""
    on_cpu = update_seconds(plan) * seeds / min(cores(), seeds)
    return on_cpu, _kernels(plan) * _SECONDS_PER_KERNEL


def _kernels(plan: Plan) -> int:
    """Roughly how many operations of one update must run one after another."""
    config, circuit = plan.config, plan.blueprint.circuit
    stages = 0
    if circuit and circuit.is_photonic:
        stages = len(split_into_steps(circuit))
    elif circuit and config.circuit.generates:
        stages = circuit.gate_counts["CU3"]
    elif circuit:
        stages = len(sort_into_stages(circuit).input_index) * math.ceil(circuit.wires / 4)
    forward = _NETWORK_KERNELS + _KERNELS_PER_STAGE * stages
    forward *= 2 if config.memory.is_lstm else 1
    acting = _NETWORK_KERNELS if plan.blueprint.is_tabled or config.circuit.generates else forward
    # A3C's workers make one batch.
    gradients = config.gradient_steps // config.members * config.method.has_gradient
    gradients *= config.window if config.memory.is_lstm else 1
    return config.learner.rollout_steps * acting + gradients * _PASSES_PER_GRADIENT * forward
