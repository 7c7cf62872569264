"""The code that settings name, so that people can be asked before someone else's is run."""

from collections.abc import Iterable
from typing import TYPE_CHECKING

from ..config import Choices

if TYPE_CHECKING:
    from ..sweeps.sweep import Sweep

_USUAL_PLACES = "the current folder or Python's path"


def named_code(choices: Choices) -> set[str]:
    """Each module that planning, training or playing `choices` would import, with its folder."""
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
