"""An agent at a glance: observation → encoder → latent → circuit → actions, and what it costs."""

from dataclasses import dataclass

from rich.text import Text

from ..envs.canvas import Canvas, centred, side_by_side, stacked
from ..envs.observations import Part
from ..plan import Plan
from ..text import counted, format_bytes
from .look import FAINT, fitted, spread, wrapped

_NARROWEST_BOX, _WIDEST_LIST = 17, 48
_ARROW = "─▶"


@dataclass(frozen=True)
class _Stage:
    name: str
    what: str
    colour: str
    parameters: int = 0


def pipeline(plan: Plan, width: int) -> Text:
    """Boxes from left to right where there is room, and otherwise a list."""
    stages = _stages(plan)
    box_width = min(26, (width + len(_ARROW)) // len(stages) - len(_ARROW))
    if box_width >= _NARROWEST_BOX:
        return stacked(centred(_boxes(stages, box_width), width), *_totals(plan, width))
    return stacked(_list(stages, min(width, _WIDEST_LIST)), *_totals(plan, width))


def _stages(plan: Plan) -> list[_Stage]:
    blueprint, task, chosen = plan.blueprint, plan.task, plan.config.circuit
    counts = blueprint.parameters
    kinds = " + ".join(dict.fromkeys(coder.settings.type for coder in blueprint.coders))
    mode = f", {plan.config.autoencoder.mode}" if blueprint.has_autoencoder else ""
    if blueprint.circuit:
        wires = counted(blueprint.circuit.wires, "mode" if blueprint.is_photonic else "qubit")
        layers = counted(chosen.layers, "layer")
        core = _Stage("circuit", f"{wires}, {layers}", "cyan", counts["circuit"])
    else:
        network = "CNN" if blueprint.is_cnn else "classical"
        core = _Stage("network", network, "cyan", counts["policy"])
    names = ", ".join(task.action_names)
    is_named = not task.action_names[0].lstrip("-").isdigit()
    return [
        _Stage("observation", " + ".join(map(_describe, task.parts)), "blue"),
        _Stage("encoder", kinds + mode, "magenta", counts["encoder"]),
        _Stage("latent", counted(blueprint.latent, "value"), "yellow"),
        core,
        _Stage("actions", names if is_named else counted(task.num_actions, "action"), "green"),
    ]


def _describe(part: Part) -> str:
    if part.kind == "image":
        return f"{part.shape[1]}×{part.shape[0]} picture"
    return f"1 of {part.size}" if part.kind == "category" else counted(part.size, "number")


def _list(stages: list[_Stage], width: int) -> Text:
    lines = []
    for index, stage in enumerate(stages):
        arrow = ("→ " if index else "  ", FAINT)
        what = Text.assemble(arrow, (f"{stage.name:<12}", stage.colour), stage.what)
        lines.append(
            spread(what, Text(f" {stage.parameters:,}" if stage.parameters else ""), width)
        )
    return stacked(*lines)


def _boxes(stages: list[_Stage], width: int) -> Text:
    pitch = width + len(_ARROW)
    canvas = Canvas(pitch * len(stages) - len(_ARROW), 4)
    for index, stage in enumerate(stages):
        x = index * pitch
        canvas.box(x, 0, width, 4, stage.colour)
        canvas.write(x + 2, 0, f" {stage.name} ", f"bold {stage.colour}")
        what, rest = stage.what, counted(stage.parameters, "parameter") if stage.parameters else ""
        if len(what) > width - 2 and not rest and " " in what[: width - 1]:
            cut = what.rindex(" ", 0, width - 1)
            what, rest = what[:cut], what[cut + 1 :]
        for y, line in enumerate((what, rest), 1):
            shown = fitted(Text(line.center(width - 2)), width - 2).plain
            canvas.write(x + 1, y, shown, "dim" if stage.parameters and y == 2 else "")
        canvas.write(x + width, 1, _ARROW, FAINT)
    return canvas.text()


def _totals(plan: Plan, width: int) -> list[Text]:
    counts = plan.blueprint.parameters
    agent = f"{plan.blueprint.agent_parameters:,}"
    if counts["decoder"]:
        agent += f" with decoder {counts['decoder']:,}"
    apart = [f"critic {counts['critic']:,}", *(["scale 1"] * counts["output_scale"])]
    state = counted(plan.state_size, "amplitude") if plan.state_size else "none"
    if plan.blueprint.is_photonic:
        state += f", cutoff {plan.config.circuit.cutoff}"
    memory = f"{format_bytes(plan.footprint().total_bytes)} of {format_bytes(plan.memory_limit)}"
    facts = {"parameters": agent, "besides": ", ".join(apart), "state": state, "memory": memory}
    return [
        side_by_side(Text(f"  {name:<12}", "dim"), wrapped(Text(fact), width - 14), gap=0)
        for name, fact in facts.items()
    ]
