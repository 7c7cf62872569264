"""A workbench for quantum reinforcement learning."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from .api import (
        Agent,
        Config,
        Diagnosis,
        InputError,
        Run,
        TrainingError,
        compare,
        delete,
        diagnose,
        dry_run,
        export,
        list_presets,
        list_runs,
        load,
        pretrain,
        rename,
        resume,
        robustness,
        stop,
        sweep,
        train,
        trust,
        verify,
        wait,
    )

__all__ = [
    "Agent",
    "Config",
    "Diagnosis",
    "InputError",
    "Run",
    "TrainingError",
    "compare",
    "delete",
    "diagnose",
    "dry_run",
    "export",
    "list_presets",
    "list_runs",
    "load",
    "pretrain",
    "rename",
    "resume",
    "robustness",
    "stop",
    "sweep",
    "train",
    "trust",
    "verify",
    "wait",
]


def __getattr__(name: str) -> Any:
    # On first use, so that making one of our environments imports only that.
    if name in __all__:
        return getattr(import_module(".api", __name__), name)
    if name == "__version__":
        return import_module("importlib.metadata").version(__name__)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


def __dir__() -> list[str]:
    """For completion in a notebook."""
    return [*__all__, "__version__"]
