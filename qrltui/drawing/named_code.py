"""The code that settings name, so that people can be asked before someone else's is run."""

from collections.abc import Iterable
from typing import TYPE_CHECKING

from ..agents.devices.options import named_variables
from ..agents.devices.settings import PENNYLANE
from ..config import Choices

if TYPE_CHECKING:
    from ..sweeps.sweep import Sweep

_USUAL_PLACES = "the current folder or Python's path"
_PENNYLANES_OWN = (f"{PENNYLANE}default.", f"{PENNYLANE}lightning.")


def named_code(choices: Choices) -> set[str]:
    """Each module that training `choices` would import."""
    return played_code(choices) | device_code(choices)


def device_code(choices: Choices) -> set[str]:
    """A plug-in's device, or any that has options. It may cost money, and be given credentials."""
    name, options = (str(choices.get(f"simulator.{key}", "")) for key in ("name", "options"))
    is_own = name.startswith(_PENNYLANES_OWN) or not name.startswith(PENNYLANE)
    if is_own and not options:
        return set()
    variables = " and ".join(named_variables(options))
    given = f" with the options {options!r}" * bool(options)
    return {f"behind {name!r}{given}" + f" (so it gets your {variables})" * bool(variables)}


def played_code(choices: Choices) -> set[str]:
    """Each module that planning or playing `choices` would import, with its folder."""
    found = set()
    module, has_module, _ = str(choices.get("env.id", "")).partition(":")
    if has_module:
        folder = choices.get("env.module_folder")
        found.add(f"{module!r} from {repr(folder) if folder else _USUAL_PLACES}")
    # Training never stores this, but a config can be edited.
    if function := choices.get("circuit.custom"):
        found.add(f"{function!r} from {_USUAL_PLACES}")
    return found


def code_of_sweep(sweep: "Sweep") -> set[str]:
    """A variant that has begun goes on by its own config, whatever the sweep's record says."""
    begun = [run.config.as_choices() for run in sweep.started if run.status.state != "damaged"]
    return set().union(*map(named_code, [*begun, *(one.settings for one in sweep.variants)]))


def code_question(code: Iterable[str]) -> str:
    return (
        f"This imports the module {' and '.join(sorted(code))}, which can do anything that you "
        "can. Do you trust it?"
    )
