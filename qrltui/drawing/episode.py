"""One moment of an episode: the environment, and what the agent made of it."""

import numpy as np
from rich.text import Text

from ..envs.art import Art
from ..envs.canvas import stacked
from ..store.recordings import Episode
from ..text import format_return
from .bars import bar, signed_bar
from .chart import Series, chart
from .look import COLOURS, FAINT, Look, colour_of


def scene(art: Art, episode: Episode, moment: int, width: int, height: int, look: Look) -> Text:
    """`moment` runs from 0 to the number of actions, where the episode has ended."""
    rendered = str(episode.frames[moment]) if len(episode.frames) else ""
    return art.frame(episode.observations[moment], width, height, look.is_plain, rendered)


def action_rule(sampled: bool) -> str:
    return "sampled actions" if sampled else "likeliest actions"


def tally(episode: Episode, moment: int) -> Text:
    earned = format_return(float(episode.rewards[:moment].sum()))
    step = f"{moment}/{len(episode.actions)}"
    return Text.assemble(("step ", "dim"), step, ("  return ", "dim"), earned)


def probabilities(art: Art, episode: Episode, moment: int, width: int) -> Text:
    """A bar for each action, with a mark on the one taken. The ending shows the last decision."""
    moment = min(moment, len(episode.actions) - 1)
    side = max(map(len, art.task.action_names))
    lines = []
    for action, name in enumerate(art.task.action_names):
        chance, is_taken = episode.probabilities[moment, action], action == episode.actions[moment]
        label = (f"{'▸' if is_taken else ' '} {name:<{side}} ", "bold" if is_taken else "dim")
        meter = bar(chance, width - side - 8, colour_of(action))
        lines.append(Text.assemble(label, meter, f" {chance:4.0%}"))
    return stacked(*lines)


def decision(art: Art, episode: Episode, moment: int, width: int) -> Text:
    """The probabilities, and the readouts and latent values that led to them."""
    moment = min(moment, len(episode.actions) - 1)
    blocks = [Text("Action probabilities", "bold"), probabilities(art, episode, moment, width)]
    actions = list(art.task.action_names)
    latents = [f"z{index}" for index in range(min(episode.latents.shape[1], 40))]
    side = max(map(len, actions + latents))
    for title, names, values in (
        ("Readouts", actions, episode.readouts),
        ("Latent values", latents, episode.latents),
    ):
        reach = max(1.0, float(np.abs(np.nan_to_num(values)).max(initial=0)))
        blocks += [Text(title, "bold")] if names else []
        for index, (name, value) in enumerate(zip(names, values[moment], strict=False)):
            colour = colour_of(index) if names is actions else "yellow"
            meter = signed_bar(value / reach, width - side - 10, colour)
            blocks.append(Text.assemble((f"  {name:<{side}} ", "dim"), meter, f" {value:+6.2f}"))
    return stacked(*blocks)


def latent_trace(episode: Episode, moment: int, width: int, height: int, look: Look) -> Text:
    """The first latent values over the whole episode, with an upright line at `moment`."""
    latents = episode.latents[:, : len(COLOURS)]
    steps = np.arange(len(latents))
    series = [Series(steps, values, f"z{index}") for index, values in enumerate(latents.T)]
    if series:
        now, reach = min(moment, steps[-1]), np.nan_to_num([latents.min(), latents.max()])
        series.append(Series(np.array([now, now]), reach, colour=FAINT))
    return chart(series, width, height, look, x_label="step", empty="No latent values")
