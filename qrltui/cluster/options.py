"""Where a group of runs trains, and how Ray Tune steers a sweep.

Each option is declared once, for flags, sweep files and the workbench.
"""

import re
from collections.abc import Mapping
from typing import Any, Literal, Self

from pydantic import BaseModel, Field, ValidationError

from ..envs.errors import InputError
from ..envs.extras import require_extra

# Later in training, a stop would save too little.
LAST_RUNG = 75
_SMALLEST_GPU_SHARE = 0.01
_ADDRESS = r"auto|([\w.-]+|\[[0-9a-fA-F:]+\]):\d{1,5}"


def flag_of(option: str) -> str:
    return f"--{option.replace('_', '-')}"


class Options(BaseModel, frozen=True, strict=True, extra="forbid"):
    @property
    def given(self) -> dict[str, Any]:
        """Those that are not at their defaults."""
        return self.model_dump(exclude_defaults=True)

    @property
    def flags(self) -> list[str]:
        return [word for key, value in self.given.items() for word in (flag_of(key), str(value))]

    def changed(self, options: Mapping[str, Any]) -> Self:
        """With those of `options` that are its own, and are not None."""
        fields = type(self).model_fields
        own = {key: value for key, value in options.items() if key in fields and value is not None}
        try:
            return self.model_validate(self.given | own)
        except ValidationError as error:
            problem = error.errors()[0]
            reason = f"{problem['input']!r} is not allowed. {problem['msg']}."
            raise InputError(reason, flag_of(str(problem["loc"][0]))) from None


class Tuning(Options, frozen=True):
    """Part of a sweep's definition."""

    sampler: Literal["random", "optuna"] = Field(
        default="random",
        description="How --samples are drawn. optuna learns from the results so far.",
    )
    at_once: int | None = Field(
        default=None,
        ge=1,
        le=1024,
        description="Variants that Optuna has under way. Default: a fifth of the samples.",
    )
    early_stop: Literal["none", "asha"] = Field(
        default="none", description="asha prunes the variants that lag behind the others."
    )
    grace: int = Field(
        default=10,
        ge=1,
        le=LAST_RUNG,
        description="Percent of training before ASHA first judges a variant. Default: 10.",
    )
    reduction: int = Field(
        default=3,
        ge=2,
        le=16,
        description="ASHA lets one in this many go on at each rung. Default: 3.",
    )

    @property
    def proposes(self) -> bool:
        return self.sampler == "optuna"

    @property
    def prunes(self) -> bool:
        return self.early_stop == "asha"

    @property
    def rungs(self) -> list[int]:
        """The percentages of training at which variants are judged."""
        shares = (self.grace * self.reduction**power for power in range(8))
        return [share for share in shares if share <= LAST_RUNG]

    def under_way(self, samples: int) -> int:
        return min(self.at_once or max(samples // 5, 2), samples)

    def check(self, samples: int | None) -> None:
        if self.proposes and samples is None:
            raise InputError("Optuna needs a number of variants. Add --samples.", "--sampler")
        if self.at_once and not self.proposes:
            raise InputError("this is for Optuna. Add --sampler optuna.", "--at-once")
        for option in () if self.prunes else self.given.keys() & {"grace", "reduction"}:
            raise InputError("this is for ASHA. Add --early-stop asha.", flag_of(option))


class Executor(Options, frozen=True):
    """Never stored with a sweep, so that no command joins a cluster unasked."""

    executor: Literal["local", "ray"] | None = Field(
        default=None,
        description="local is this machine's queue, and the default; ray trains on Ray.",
    )
    address: str = Field(
        default="",
        description="The Ray cluster to join: HOST:PORT, or auto. Default: a local instance.",
    )
    cpus_per_trial: int = Field(
        default=1, ge=1, le=1024, description="Cores for each trial. Default: 1."
    )
    gpus_per_trial: float | None = Field(
        default=None,
        ge=0,
        le=1,
        description="The share of a GPU for each trial. Default: 1 with --device gpu, else 0.",
    )
    variants_per_trial: int | None = Field(
        default=None,
        ge=1,
        le=1024,
        description="The most variants that share a trial. Default: as fills the cluster.",
    )

    @property
    def is_ray(self) -> bool:
        return self.executor == "ray" or (self.executor is None and bool(self.address))

    @property
    def place(self) -> str:
        if not self.is_ray:
            return "the local queue"
        return f"the Ray cluster at {self.address}" if self.address else "a local Ray instance"

    @property
    def opening(self) -> str:
        return f"{'Joining' if self.address else 'Starting'} {self.place}"

    def changed(self, options: Mapping[str, Any]) -> Self:
        """Asking for the local queue drops what a file says about Ray."""
        start = type(self)() if options.get("executor") == "local" else self
        return Options.changed(start, options)

    def gpus_for(self, device: str) -> float:
        gpus = float(device == "gpu") if self.gpus_per_trial is None else self.gpus_per_trial
        if device == ("cpu" if gpus else "gpu"):
            reason = f"{gpus:g} does not go with --device {device}. Drop one."
            raise InputError(reason, "--gpus-per-trial")
        if 0 < gpus < _SMALLEST_GPU_SHARE:
            reason = f"{gpus:g} is too small a share. Use {_SMALLEST_GPU_SHARE} or more."
            raise InputError(reason, "--gpus-per-trial")
        return gpus

    def checked(self, tuning: Tuning | None = None) -> Self:
        """The executor that will train: Tune's early stopping and search imply Ray."""
        chosen = self
        if tuning and tuning.given:
            if self.executor == "local":
                raise InputError("ASHA and Optuna need Ray. Use ray, or drop it.", "--executor")
            chosen = self.changed({"executor": "ray"})
        if not chosen.is_ray:
            for option in self.given.keys() - {"executor"}:
                raise InputError("this is for Ray. Use --executor ray.", flag_of(option))
            return chosen
        if self.address and not re.fullmatch(_ADDRESS, self.address):
            raise InputError(
                f"{self.address!r} is not allowed. On a node of the cluster, give its head as "
                "HOST:PORT, or auto.",
                "--address",
            )
        for package in ["ray", *["optuna"] * bool(tuning and tuning.proposes)]:
            require_extra("ray", package)
        return chosen


def cluster_question(executor: Executor) -> str:
    """For an address that comes from a file."""
    return (
        f"This joins {executor.place}, which gets your settings and modules, and can run code "
        "as you. Do you trust it?"
    )
