"""How long a run takes on one CPU core, roughly.

The cost is that of the gradient, row by row. The constants were fitted to the paper's presets on
TensorFlow. A cutoff that training raises makes a run slower than this, and a maze that is solved
early makes it several times faster.
"""

import math

from .plan import Plan

_START_SECONDS = 12.0
_SECONDS_PER_ROW = 0.4e-6
_SECONDS_PER_WEIGHT = 0.3e-9
_SECONDS_PER_PICTURE = {"autoencoder": 80e-6, "cnn": 25e-6}
# For each amplitude and circuit weight.
_SECONDS_PER_AMPLITUDE = {"qubit": 0.5e-9, "qumode": 5e-9, "classical": 0.0}
# An episode's mean length over a run, as a share of the time limit.
_TYPICAL_LENGTH = 0.5


def core_seconds(plan: Plan) -> float:
    config = plan.config
    steps: float = config.run.steps
    if config.run.episodes and plan.task.max_steps:
        steps = min(steps, config.run.episodes * _TYPICAL_LENGTH * plan.task.max_steps)
    seconds = steps / config.steps_per_update * update_seconds(plan)
    if config.autoencoder.mode != "joint" and not config.autoencoder.pretrained:
        chosen = config.pretrain
        samples = chosen.epochs * chosen.observations * chosen.train_share
        seconds += samples * _distinct(plan, chosen.batch) * _coding(plan)
    return _START_SECONDS + config.run.seeds * seconds


def update_seconds(plan: Plan) -> float:
    """Of one seed."""
    config, counts = plan.config, plan.blueprint.parameters
    entries = plan.state_size ** (2 if config.noise.is_mixed else 1)
    circuit = _SECONDS_PER_AMPLITUDE[config.circuit.backend] * entries * _angles(plan)
    row = _coding(plan) + _SECONDS_PER_WEIGHT * sum(counts.values())
    rows = config.batch * _distinct(plan, config.batch)
    # A circuit that generates weights runs once for the whole batch.
    step = rows * row + circuit * (1 if config.circuit.generates else rows)
    return config.candidates * config.gradient_steps * step


def _angles(plan: Plan) -> int:
    """Those that one row is simulated with."""
    blueprint = plan.blueprint
    if blueprint.structure:
        return blueprint.structure.layouts * blueprint.structure.space.largest.num_weights
    if blueprint.cell and plan.config.memory.type == "fastweights":
        return blueprint.actors * blueprint.cell.carried
    return blueprint.parameters["circuit"]


def _coding(plan: Plan) -> float:
    """Seconds for one row's way through the autoencoder and back."""
    picture = _SECONDS_PER_PICTURE["cnn" if plan.blueprint.is_cnn else "autoencoder"]
    return _SECONDS_PER_ROW + picture * plan.task.has_image


def _distinct(plan: Plan, batch: int) -> float:
    """The share of a batch's samples that is evaluated: a table's repeated states count once."""
    if not plan.blueprint.is_tabled:
        return 1.0
    return min(plan.task.num_states, 3.6 * math.sqrt(batch), batch) / batch
