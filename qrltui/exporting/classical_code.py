"""The source of an agent's classical parts. `w` is one actor's weights, by name."""

from itertools import count

from ..agents import born
from ..agents.blueprint import Blueprint
from ..agents.core import Core
from ..agents.layers import Bits, Conv, Dense, Flatten, MatrixProduct, Network, Unflatten
from ..envs.observations import Part
from ..envs.task import Task
from .code import bracketed, function, literal


def network_lines(network: Network, given: str, made: str) -> list[str]:
    """Lines that put into the variable `made` what `network` makes of `given`."""
    names = (literal(f"{network.name}/{index}") for index in count())
    lines: list[str] = []
    for layer in network.layers:
        x = made if lines else given
        match layer:
            case Dense():
                step = _activated(layer.activation, f"dense({x}, w, {next(names)})")
            case Conv():
                stride = f", stride={layer.stride}" * (layer.stride > 1)
                step = f"convolve({x}, w, {next(names)}{stride})"
                step = f"max_pool({step}, {layer.pool})" if layer.pool > 1 else step
                step = _activated(layer.activation, step)
            case MatrixProduct():
                step = f"matrix_product({x}, w, {next(names)})"
            case Bits():
                step = f"binary_digits({x}, {layer.outputs})"
            case Unflatten():
                step = f"{x}.reshape({layer.height}, {layer.width}, {layer.channels})"
            case Flatten():
                step = f"{x}.ravel()"
            case _:
                raise NotImplementedError(layer)
        lines.append(f"{made} = {step}")
    return lines or [f"{made} = {given}"]


def normalize_code(blueprint: Blueprint) -> str:
    """Empty for an agent that takes observations as they are."""
    if not (blueprint.settings.env.normalize or blueprint.settings.env.divide_by):
        return ""
    line = 'return np.clip((x - w["normalizer/offset"]) * w["normalizer/scale"], -10, 10)'
    return function("normalize(x, w)", "Centre and scale a flat observation.", [line])


def encode_code(blueprint: Blueprint) -> str:
    lines, names, is_one = [], [], len(blueprint.coders) == 1
    for index, coder in enumerate(blueprint.coders):
        z = "z" if is_one else f"z{index}"
        lines += network_lines(coder.encoder, _stretch(coder.part, is_one), z)
        if coder.settings.type == "variational":
            lines.append(
                f"{z} = {z}[:{coder.settings.latent}]  # The means, without the variances."
            )
        if coder.latent_activation != "linear":
            lines.append(f"{z} = {_activated(coder.latent_activation, z)}")
        names.append(z)
    lines.append("return z" if is_one else f"return np.concatenate([{', '.join(names)}])")
    return function("encode(x, w)", "The latent values.", lines)


def view_lines(blueprint: Blueprint) -> list[str]:
    """`view` becomes the observation as a slow network sees it."""
    views = []
    for part in (coder.part for coder in blueprint.coders):
        x, seen = _stretch(part, len(blueprint.coders) == 1), blueprint.coarse_shape(part)
        coarse = f"shrink({x}.reshape{part.shape}, {seen[0]}, {seen[-2:][0]}).ravel()"
        views.append(x if seen == part.shape else coarse)
    if len(views) == 1:
        return [f"view = {views[0]}"]
    return bracketed("view = np.concatenate([", views, "])")


def inputs_code(core: Core, task: Task) -> str:
    chosen, uploads = core.settings, core.input_shape[0]
    if chosen.input_weights:
        lines = ['x = w["input_weights"] * z']
    else:
        lines = [f"x = np.tile(z, ({uploads}, 1))" if uploads > 1 else "x = z"]
    limits = ", ".join(repr(limit) if limit else "np.inf" for limit in range_limits(task))
    mapped = {
        "tanh": "np.tanh(x)",
        "arctan": "root_of_arctan(x)",
        "range": f"angles_in_range(x, np.array([{limits}]))",
    }
    if chosen.input_map in mapped:
        lines.append(f"x = {mapped[chosen.input_map]}")
    if chosen.input_scale != 1:
        lines.append(f"x = {chosen.input_scale!r} * x")

    def where(encoding: str, changed: str) -> str:
        takes = [int(own == encoding) for own in core.encodings]
        return changed if all(takes) else f"np.where({takes}, {changed}, x)"

    if "basis" in core.encodings:
        lines.append(f"x = {where('basis', 'np.pi * (x >= 0)')}")
    if "atan" in core.encodings:
        lines.append(f"x = np.hstack([{where('atan', 'np.arctan(x)')}, np.arctan(x * x)])")
    has_rows = chosen.input_weights or uploads > 1
    if "amplitude" in core.encodings:
        lines.append(f"return unit_vector({'x[0]' if has_rows else 'x'})")
    else:
        lines.append("return x.ravel()" if has_rows else "return x")
    return function("circuit_inputs(z, w)", "What the encoding gates take.", lines)


def range_limits(task: Task) -> list[float | None]:
    return [limit for part in task.parts for limit in part.limits]


def head_code(core: Core) -> str:
    if core.head in born.RULES:
        lines = [
            *bracketed("signs = np.array([", [*map(str, born.signs(core.outputs).tolist())], "])"),
            f"return np.log(np.maximum((1 + signs @ r) / {core.outputs}, 0) + 1e-7)",
        ]
        return function("head(r, w)", "A Born policy: the readouts fix the probabilities.", lines)
    maps = {"identity": [], "unit": ["r = (1 + r) / 2"], "tanh": ["r = np.tanh(r)"]}
    lines = maps[core.settings.readout_map] + ['r = w["output_scale"] * r'] * core.has_scale
    ends = {
        "weights": 'w["head/weights"] * r',
        "bias": 'w["head/bias"] + r',
        "linear": 'dense(r, w, "head/0")',
    }
    lines.append(f"return {ends.get(core.head, 'r')}")
    return function("head(r, w)", "From readouts to one number for each action.", lines)


def _stretch(part: Part, is_whole: bool) -> str:
    return "x" if is_whole else f"x[{part.span.start}:{part.span.stop}]"


def _activated(name: str, x: str) -> str:
    return x if name == "linear" else f"{'np.tanh' if name == 'tanh' else name}({x})"
