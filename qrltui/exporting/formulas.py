"""A circuit's inputs as formulas of the latent values z0, z1, …"""

import math
from typing import NamedTuple

import numpy as np

from ..agents.core import Core
from ..envs.task import Task
from ..store.files import Arrays
from .classical_code import range_limits
from .comments import number


class Formula(NamedTuple):
    text: str
    latent: str = ""
    """The latent value that it is a multiple of, if it is no more than that."""


def numbered(letter: str, index: int, count: int) -> str:
    """Padded with zeros, because Qiskit sorts parameters by name."""
    return f"{letter}{index:0{len(str(count - 1))}}"


def input_formulas(core: Core, weights: Arrays, task: Task) -> list[Formula]:
    """In the order of the circuit's inputs. Amplitudes are not yet scaled to length 1."""
    formulas = []
    for factors in weights.get("input_weights", np.ones(core.input_shape)).tolist():
        values = [_mapped(core, task, index, factor) for index, factor in enumerate(factors)]
        forms = {"basis": "pi*({} >= 0)", "atan": "arctan({})"}
        for value, encoding in zip(values, core.encodings or [""] * len(values), strict=True):
            formulas.append(
                Formula(forms[encoding].format(value.text)) if encoding in forms else value
            )
        if "atan" in core.encodings:
            formulas += [Formula(f"arctan(({value.text})**2)") for value in values]
    return formulas


def _mapped(core: Core, task: Task, index: int, factor: float) -> Formula:
    z, chosen = numbered("z", index, core.input_shape[1]), core.settings
    limit = range_limits(task)[index] if chosen.input_map == "range" else None
    if limit or chosen.input_map == "identity":
        stretch = math.pi / limit if limit else 1.0
        return Formula(multiple(chosen.input_scale * stretch * factor, z), z)
    forms = {"tanh": "tanh({})", "arctan": "4/pi*cbrt(arctan({}))", "range": "2*arctan({})"}
    return Formula(
        multiple(chosen.input_scale, forms[chosen.input_map].format(multiple(factor, z)))
    )


def multiple(factor: float, term: str) -> str:
    return term if factor == 1 else f"{number(float(f'{factor:.12g}'))}*{term}"
