"""The environment's settings, and the way that every section of settings is declared."""

import math
import re
from typing import Any

from pydantic import (
    BaseModel,
    ConfigDict,
    Field,
    JsonValue,
    PositiveFloat,
    ValidationInfo,
    field_validator,
)


class Section(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)

    @field_validator("*", mode="before")
    @classmethod
    def _refuse_true_as_a_number(cls, value: Any, info: ValidationInfo) -> Any:
        if isinstance(value, bool) and cls.model_fields[str(info.field_name)].annotation != bool:  # noqa: E721
            raise ValueError("Input should not be true or false")
        return value

    @field_validator("*")
    @classmethod
    def _refuse_what_cannot_be_stored(cls, value: Any) -> Any:
        if not _is_storable(value):
            raise ValueError("A run cannot store None, NaN, infinity or text that is not UTF-8")
        return value


def setting(
    default: Any, help: str, *, derived: bool = False, per_seed: bool = False, **limits: Any
) -> Any:
    """Declare a setting.

    A `derived` one follows from the others unless it is given. A `per_seed` one is a plain number
    to the compiled step, so runs that differ only in such settings can share that step.
    """
    extra: dict[str, JsonValue] = {"derived": derived, "per_seed": per_seed}
    return Field(default, description=help, json_schema_extra=extra, **limits)


def _is_storable(value: Any) -> bool:
    """In TOML. Bytes of a command line that are not UTF-8 arrive as lone surrogates."""
    if isinstance(value, dict | list):
        return all(
            map(_is_storable, [*value, *value.values()] if isinstance(value, dict) else value)
        )
    if isinstance(value, str):
        return not re.search("[\ud800-\udfff]", value)
    return math.isfinite(value) if isinstance(value, float) else value is not None


class EnvSettings(Section):
    id: str = setting(
        "CartPole-v1",
        "A Gymnasium or MiniGrid id, module:Id for your own, or module:function for PettingZoo.",
        min_length=1,
    )
    max_steps: int = setting(
        0,
        "Steps after which an episode is cut off; 0 is no limit. Unset: the environment's own.",
        derived=True,
        ge=0,
        le=10**9,
    )
    normalize: bool = setting(True, "Centre and scale observations before the networks see them.")
    standardize: bool = setting(
        False, "Centre and scale even those numbers that already lie in [0, 1], as MiniGrid's do."
    )
    divide_by: tuple[PositiveFloat, ...] = setting(
        (),
        "Divide the observation's values by these, in place of fitted scaling: "
        "one number, or one for each value.",
    )
    kwargs: dict[str, JsonValue] = setting(
        {}, "Keyword arguments for gymnasium.make, or for a team's function."
    )
    module_folder: str = setting(
        "",
        "Where to look for the module of module:Id. Unset: the current folder, if it is there.",
        derived=True,
    )
    layout: str = setting(
        "",
        "Maze: a text file, or rows joined by /, of S start, T target, # wall and . floor.",
        derived=True,
    )
    solid_walls: bool = setting(
        True, "Maze: walls block the player; otherwise they are only drawn."
    )
    random_start: bool = setting(False, "Maze: start each episode in a random free cell.")
    agents: int = setting(
        0, "Offloading and the drone stand-in: the team's size, 2 to 16. Unset: 4.", derived=True
    )
    target: str = setting(
        "",
        "Circuit building: bell, ghz, ghz4 to ghz6, amplitudes, a sum of kets, or a text or .npy "
        "file. Unset: bell.",
        derived=True,
    )
    noise: float = setting(
        0.0,
        "Circuit building: the chance of an error on a qubit, after a gate and at readout.",
        ge=0,
        le=0.5,
    )
    fidelity: float = setting(
        0.95, "Circuit building: the fidelity above which the target is reached.", gt=0, le=0.9999
    )

    @field_validator("target", mode="before")
    @classmethod
    def _allow_a_list(cls, value: Any) -> Any:
        return f"[{', '.join(map(str, value))}]" if isinstance(value, list | tuple) else value

    @field_validator("layout", mode="before")
    @classmethod
    def _allow_rows(cls, value: Any) -> Any:
        return "\n".join(map(str, value)) + "\n" if isinstance(value, list | tuple) else value

    @field_validator("divide_by", mode="before")
    @classmethod
    def _allow_a_bare_number(cls, value: Any) -> Any:
        return (value,) if type(value) in (int, float) else value
