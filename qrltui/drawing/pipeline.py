"""An agent at a glance: observation → encoder → latent → circuit → actions, and what it costs."""

from collections.abc import Sequence
from dataclasses import dataclass

from rich.text import Text

from ..agents.blueprint import Blueprint
from ..envs.canvas import Canvas, centred, side_by_side, stacked
from ..envs.observations import Part
from ..plan import Plan
from ..text import counted, format_bytes
from . import phrases
from .look import FAINT, fitted, spread, wrapped

_NARROWEST_BOX, _WIDEST_LIST = 17, 60
_ARROW = "─▶"
_MARGIN = 14


@dataclass(frozen=True)
class _Stage:
    name: str
    what: str
    colour: str
    parameters: int = 0
    details: Sequence[str] = ()


def pipeline(plan: Plan, width: int) -> Text:
    """Boxes from left to right where there is room, and otherwise a list."""
    stages = _stages(plan.blueprint)
    box_width = min(26, (width + len(_ARROW)) // len(stages) - len(_ARROW))
    if box_width >= _NARROWEST_BOX:
        return stacked(centred(_boxes(stages, box_width), width), *_totals(plan, width))
    return stacked(_list(stages, min(width, _WIDEST_LIST)), *_totals(plan, width))


def _stages(blueprint: Blueprint) -> list[_Stage]:
    task, counts = blueprint.task, blueprint.parameters
    if blueprint.policy_core:
        size, inputs = phrases.size_phrase(blueprint), phrases.input_phrases(blueprint)
        core = _Stage(
            "circuit", size, "cyan", counts["circuit"], phrases.circuit_phrases(blueprint)
        )
    else:
        network, inputs = "CNN" if blueprint.is_cnn else "classical", []
        core = _Stage("network", network, "cyan", counts["policy"])
    actions, head = phrases.actions_phrase(task), phrases.head_phrases(blueprint)
    return [
        _Stage("observation", " + ".join(map(_describe, task.parts)), "blue"),
        _Stage("encoder", phrases.encoder_phrase(blueprint), "magenta", counts["encoder"]),
        _Stage(
            "latent", counted(blueprint.latent, "value"), "yellow", counts["input_weights"], inputs
        ),
        core,
        _Stage("actions", actions, "green", counts["head"], head),
    ]


def _describe(part: Part) -> str:
    if part.kind == "image":
        return f"{part.shape[1]}×{part.shape[0]} picture"
    return f"1 of {part.size}" if part.kind == "category" else counted(part.size, "number")


def _list(stages: list[_Stage], width: int) -> Text:
    lines = []
    for index, stage in enumerate(stages):
        name = Text.assemble(("→ " if index else "  ", FAINT), (f"{stage.name:<12}", stage.colour))
        count = Text(f" {stage.parameters:,}" if stage.parameters else "")
        room, details = width - _MARGIN, Text(", ".join(stage.details), "dim")
        what = Text.assemble(stage.what, (", " if details else "", "dim"), details)
        if what.cell_len + count.cell_len > room:
            apart = [Text(one, "dim") for one in stage.details]
            below = [details] if 0 < details.cell_len <= room else apart
            what = wrapped(Text(stage.what), room - count.cell_len)
            what = stacked(what, *(wrapped(line, room) for line in below))
        first, *rest = side_by_side(name, what, gap=0).split()
        lines += [spread(first, count, width), *rest]
    return stacked(*lines)


def _boxes(stages: list[_Stage], width: int) -> Text:
    contents = [_box_lines(stage, width - 2) for stage in stages]
    pitch, height = width + len(_ARROW), max(2, *map(len, contents)) + 2
    canvas = Canvas(pitch * len(stages) - len(_ARROW), height)
    for index, (stage, lines) in enumerate(zip(stages, contents, strict=True)):
        x = index * pitch
        canvas.box(x, 0, width, height, stage.colour)
        canvas.write(x + 2, 0, f" {stage.name} ", f"bold {stage.colour}")
        for y, (line, style) in enumerate(lines, 1):
            canvas.write(x + 1, y, fitted(Text(line.center(width - 2)), width - 2).plain, style)
        canvas.write(x + width, (height - 1) // 2, _ARROW, FAINT)
    return canvas.text()


def _box_lines(stage: _Stage, width: int) -> list[tuple[str, str]]:
    count = [counted(stage.parameters, "parameter")] if stage.parameters else []
    texts = [(stage.what, ""), *((text, "dim") for text in (*stage.details, *count))]
    return [
        (line.plain.strip(), style)
        for text, style in texts
        for line in wrapped(Text(text), width).split()
    ]


def _totals(plan: Plan, width: int) -> list[Text]:
    blueprint, counts = plan.blueprint, plan.blueprint.parameters
    agent = f"{blueprint.agent_parameters:,}"
    if counts["decoder"]:
        agent += f" with decoder {counts['decoder']:,}"
    kind = f"{plan.config.critic.type} " if blueprint.critic_core else ""
    critic = f"{kind}critic {counts['critic']:,}"
    apart = [critic if plan.config.has_critic else "no critic"]
    apart += ["scale 1"] * counts["output_scale"]
    state = counted(plan.state_size, "amplitude") if plan.state_size else "none"
    if blueprint.is_photonic:
        state += f", cutoff {plan.config.circuit.cutoff}"
    memory = f"{format_bytes(plan.footprint().total_bytes)} of {format_bytes(plan.memory_limit)}"
    facts = {"learner": phrases.learner_phrase(blueprint), "parameters": agent}
    facts |= {"besides": ", ".join(apart), "state": state, "memory": memory}
    return [
        side_by_side(Text(f"  {name:<12}", "dim"), wrapped(Text(fact), width - _MARGIN), gap=0)
        for name, fact in facts.items()
    ]
