"""How many circuits a device will execute, at most, worked out without a numerical framework.

Fewer are sent where observations repeat, a sample has no slope, or an episode ends early.
"""

from ..blueprint import Blueprint
from .shifts import shifts


def update_executions(blueprint: Blueprint) -> int:
    """In one update of one seed."""
    settings, critic = blueprint.settings, blueprint.critic_core
    rollout = settings.learner.num_envs * settings.learner.rollout_steps
    is_tabled, states = blueprint.is_tabled, blueprint.task.num_states

    def read(count: int) -> int:
        """All padding is one more observation."""
        return (states if is_tabled else count) + 1

    steps = settings.gradient_steps * settings.method.has_gradient
    # Padding has no slope.
    shifted = steps * (min(settings.batch, states) if is_tabled else settings.batch)
    learned = shifted + steps
    targets = (1 + settings.dqn.double) * settings.uses("dqn.replay")
    valued = settings.members * read(2 * rollout) * settings.has_critic
    if settings.circuit.generates:
        # Once for each set of angles, whatever is observed; the last goes into the checkpoint.
        policy = settings.members + targets + 1 + steps * (1 + _policy_shifts(blueprint))
    else:
        policy = settings.members * read(rollout) + targets * read(steps * settings.batch)
        policy += valued * bool(blueprint.cell) + learned + shifted * _policy_shifts(blueprint)
    total = _per_decision(blueprint) * policy
    if critic:
        total += valued + learned + shifted * len(shifts(critic.circuit, settings))
    return settings.candidates * total


def playing_executions(blueprint: Blueprint, steps: int) -> int:
    """For `steps` decisions of one seed."""
    return _per_decision(blueprint) * (1 if blueprint.settings.circuit.generates else steps)


def _per_decision(blueprint: Blueprint) -> int:
    return sum(blueprint.policy_circuits.values())


def _policy_shifts(blueprint: Blueprint) -> int:
    return sum(len(shifts(circuit, blueprint.settings)) for circuit in blueprint.policy_circuits)
