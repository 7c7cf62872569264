"""Refusing a simulator that cannot run an agent, without loading it."""

from functools import cache
from importlib.metadata import EntryPoint, entry_points

from qrltui.envs.errors import InputError, did_you_mean
from qrltui.envs.trust import accept_typed

from ..blueprint import Blueprint
from .options import device_arguments, device_code
from .settings import PIQUASSO, SimulatorSettings, is_plug_in

_NAME = "simulator.name"


@cache
def installed_devices() -> dict[str, EntryPoint]:
    return {point.name: point for point in entry_points(group="pennylane.plugins")}


def check_simulator(blueprint: Blueprint) -> None:
    chosen, noise = blueprint.settings.simulator, blueprint.settings.noise
    if not chosen.is_external:
        _check_unset(chosen, "budget", "batch", "options")
        return
    if not chosen.device and chosen.name != PIQUASSO:
        known = "compiled, piquasso, or pennylane:DEVICE as in pennylane:lightning.qubit"
        raise InputError(f"{chosen.name!r} is not allowed. Use {known}.", _NAME)
    if not blueprint.circuit:
        raise InputError("a classical agent has no circuit to run. Leave it unset.", _NAME)
    if blueprint.is_photonic and chosen.device:
        raise InputError("PennyLane runs qubits, and this agent is photonic. Use piquasso.", _NAME)
    if not blueprint.is_photonic and not chosen.device:
        reason = "Piquasso runs qumodes, and this agent has qubits. Use pennylane:default.qubit."
        raise InputError(reason, _NAME)
    for name, value in noise:
        if name != "shots" and value != (usual := type(noise).model_fields[name].default):
            reason = f"only the compiled simulator has this, not {chosen.name}. Set it to {usual}."
            raise InputError(reason, f"noise.{name}")
    if not chosen.device:
        _check_unset(chosen, "options")
    elif chosen.device not in (devices := installed_devices()):
        raise InputError(
            f"no PennyLane device '{chosen.device}' is installed."
            f"{did_you_mean(chosen.device, devices)} Install its plug-in, or use one of "
            f"{', '.join(sorted(devices))}.",
            _NAME,
        )
    device_arguments(chosen.options)
    if reason := missing_budget(chosen):
        raise InputError(reason, "simulator.budget")
    # Another process may open the device, and will not know what was typed here.
    accept_typed(device_code(chosen.name, chosen.options))


def missing_budget(chosen: SimulatorSettings) -> str:
    """Why nothing may be sent to this simulator as it is set; empty if something may."""
    if chosen.budget or not is_plug_in(chosen.name):
        return ""
    return (
        f"{chosen.name} may charge for each circuit. Set simulator.budget to the most executions "
        "that you allow."
    )


def _check_unset(chosen: SimulatorSettings, *names: str) -> None:
    for name in names:
        if getattr(chosen, name) != getattr(SimulatorSettings(), name):
            reason = f"it has no use while {_NAME} is {chosen.name}. Unset it."
            raise InputError(reason, f"simulator.{name}")
