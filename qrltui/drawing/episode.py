"""One moment of an episode: the environment, and what the agent made of it."""

import numpy as np
from rich.text import Text

from ..envs.art import Art
from ..envs.canvas import stacked
from ..store.recordings import Episode
from ..text import format_return
from .agent_art import AgentArt
from .axes import Axis
from .bars import bar, gauge, signed_bar
from .chart import Series, chart
from .look import COLOURS, FAINT, Look, colour_of, fitted

_TITLES = {
    "probabilities": "Action probabilities",
    "values": "Action values",
    "scores": "Action scores",
    "actions": "Action: ● taken, ○ mean",
}
_MOST_ROWS = 40
_SHORTEST_BAR = 3
_MOST_BARS, _RIVALS = 8, 5


def scene(art: Art, episode: Episode, moment: int, width: int, height: int, look: Look) -> Text:
    """`moment` runs from 0 to the number of actions, where the episode has ended."""
    rendered = str(episode.frames[moment]) if len(episode.frames) else ""
    so_far = episode.observations[: moment + 1], episode.actions[:moment]
    return art.frame_after(*so_far, width, height, look.is_plain, rendered)


def tally(episode: Episode, moment: int) -> Text:
    earned = format_return(float(episode.rewards[:moment].sum()))
    step = f"{moment}/{len(episode.actions)}"
    return Text.assemble(("step ", "dim"), step, ("  return ", "dim"), earned)


def outputs(art: AgentArt, episode: Episode, moment: int, width: int) -> Text:
    """A bar for each action, with a mark on the one taken. The ending shows the last decision."""
    moment = min(moment, len(episode.actions) - 1)
    if art.task.agents:
        return _team(art, episode, moment, width)
    if art.task.is_continuous:
        return _gauges(art, episode, moment, width)
    shares, figures = _shares(art, episode, moment)
    side = max(map(len, art.task.action_names))
    lines = []
    for action in _listed(episode, moment):
        name, is_taken = art.task.action_names[action], action == episode.actions[moment]
        label = (f"{'▸' if is_taken else ' '} {name:<{side}} ", "bold" if is_taken else "dim")
        room = width - side - 4 - len(figures[action])
        meter = bar(shares[action], room, colour_of(action))
        lines.append(Text.assemble(label, meter, " " * (room >= 0), figures[action]))
    return stacked(*lines)


def _listed(episode: Episode, moment: int) -> list[int]:
    """The actions that get a bar, in order. Of many, only the one taken and its nearest rivals."""
    now = episode.outputs[moment]
    ranked = sorted(range(len(now)), key=lambda at: (at != episode.actions[moment], -now[at]))
    return sorted(ranked if len(ranked) <= _MOST_BARS else ranked[:_RIVALS])


def _shares(art: AgentArt, episode: Episode, moment: int) -> tuple[np.ndarray, list[str]]:
    """For each action, how much of its bar is filled, and its figure."""
    now = episode.outputs[moment]
    if art.blueprint.output_kind == "probabilities":
        return now, [f"{chance:4.0%}" for chance in now]
    # These have no natural range, so the bars span the episode's.
    return Axis.around(episode.outputs).place(now), [*map(_figure, now)]


def _team(art: AgentArt, episode: Episode, moment: int, width: int) -> Text:
    """A line for each agent: the action that it took with its bar, or its action's values."""
    task, names = art.task, art.task.own_action_names
    taken = episode.actions[moment].reshape(task.actors, -1)
    shares, figures = _shares(art, episode, moment)
    needed = 7 * len(names) if task.is_continuous else max(map(len, names)) + len(figures[0]) + 2
    has_room = max(map(len, task.agents)) + needed + _SHORTEST_BAR < width
    agents = task.agents if has_room else [str(index) for index in range(task.actors)]
    side, lines = max(map(len, agents)), []
    for index, (agent, action) in enumerate(zip(agents, taken, strict=True)):
        line = Text.assemble((agent.ljust(side), "dim"))
        if task.is_continuous:
            for dimension, value in enumerate(action):
                line.append(f" {_figure(value)}", colour_of(dimension))
        else:
            choice = int(action[0])
            at = index * len(names) + choice
            line.append(f" {names[choice]:<{max(map(len, names))}} ", "bold")
            if (room := width - side - needed - 1) >= _SHORTEST_BAR:
                line.append_text(bar(shares[at], room, colour_of(choice))).append(" ")
            line.append(figures[at])
        lines.append(fitted(line, width))
    return stacked(*lines)


def _gauges(art: Art, episode: Episode, moment: int, width: int) -> Text:
    """Each dimension of a continuous action, between its bounds."""
    names, bounds = art.task.action_names, art.task.action_bounds
    side, edge = max(map(len, names)), max(len(f"{end:.3g}") for pair in bounds for end in pair)
    room = width - side - 10
    lines = []
    for index, (name, (low, high)) in enumerate(zip(names, bounds, strict=True)):
        mean, taken = episode.outputs[moment, index], episode.actions[moment, index]
        marks = dict(
            zip(
                "○●", Axis.around(np.array([low, high])).place(np.array([mean, taken])), strict=True
            )
        )
        ends = (f"{low:>{edge}.3g} ", f" {high:<{edge}.3g}") if room > 2 * edge + 6 else ("", "")
        meter = gauge(marks, room - 2 * len(ends[0]), colour_of(index))
        track = Text.assemble((ends[0], "dim"), meter, (ends[1], "dim"))
        lines.append(Text.assemble((f"  {name:<{side}} ", "bold"), track, f" {_figure(taken)}"))
    return stacked(*lines)


def _figure(value: float) -> str:
    """In six characters, with as many digits as fit: rival actions' values are often close."""
    forms = (f"{value:z6.{decimals}f}" for decimals in (3, 2, 1, 0))
    return next((form for form in forms if len(form) == 6), f"{value:6.0e}")


def decision(art: AgentArt, episode: Episode, moment: int, width: int) -> Text:
    """The outputs, and the readouts and latent values that led to them."""
    moment, core = min(moment, len(episode.actions) - 1), art.blueprint.policy_core
    title = "Actions taken" if art.task.agents else _TITLES[art.blueprint.output_kind]
    blocks = [Text(title, "bold"), outputs(art, episode, moment, width)]
    # The names of a whole team's actions would leave the bars no room.
    actions = [] if art.task.agents else list(art.task.action_names)
    is_per_action = episode.readouts.shape[1] == len(actions) and not (
        core and core.last_layer.layers
    )
    readouts = actions if is_per_action else _numbered("r", episode.readouts)
    latents = _numbered("z", episode.latents)
    side = max(map(len, actions + readouts + latents), default=0)
    for title, names, values in (
        ("Readouts", readouts, episode.readouts),
        ("Latent values", latents, episode.latents),
    ):
        reach = max(1.0, float(np.abs(np.nan_to_num(values)).max(initial=0)))
        blocks += [Text(title, "bold")] if names else []
        for index, (name, value) in enumerate(zip(names, values[moment], strict=False)):
            colour = colour_of(index) if names is actions else "yellow"
            meter = signed_bar(value / reach, width - side - 10, colour)
            blocks.append(Text.assemble((f"  {name:<{side}} ", "dim"), meter, f" {value:+6.2f}"))
    return stacked(*blocks)


def _numbered(letter: str, values: np.ndarray) -> list[str]:
    return [f"{letter}{index}" for index in range(min(values.shape[1], _MOST_ROWS))]


def latent_trace(episode: Episode, moment: int, width: int, height: int, look: Look) -> Text:
    """The first latent values over the whole episode, with an upright line at `moment`."""
    latents = episode.latents[:, : len(COLOURS)]
    steps = np.arange(len(latents))
    series = [Series(steps, values, f"z{index}") for index, values in enumerate(latents.T)]
    if series:
        now, reach = min(moment, steps[-1]), np.nan_to_num([latents.min(), latents.max()])
        series.append(Series(np.array([now, now]), reach, colour=FAINT))
    return chart(series, width, height, look, x_label="step", empty="No latent values")
