"""What the ways of picking an action are called."""

from .agents.blueprint import Blueprint


def action_rules(blueprint: Blueprint) -> dict[bool, str]:
    """What actions are called, by whether they are sampled. Not every agent can sample."""
    kind = blueprint.output_kind
    rules = {False: {"probabilities": "likeliest", "actions": "mean"}.get(kind, "best")}
    if kind == "values":
        return rules | {True: "epsilon-greedy"}
    return rules | {True: "sampled"} if blueprint.settings.draws_actions else rules


def action_rule(blueprint: Blueprint, sampled: bool) -> str:
    rules = action_rules(blueprint)
    return rules.get(sampled, rules[False])
