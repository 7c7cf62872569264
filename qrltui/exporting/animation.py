"""An episode as a GIF of the scenes that the terminal shows."""

import io
import math

from PIL.Image import Image
from rich.text import Text

from ..agent import Agent
from ..drawing.agent_art import AgentArt
from ..drawing.episode import outputs, scene, tally
from ..drawing.look import Look
from ..envs.canvas import side_by_side, stacked
from ..store.recordings import Episode
from .raster import THEME, rasterize
from .source import Source

_COLUMNS, _ROWS = 56, 18
# Viewers slow down frames that are much shorter.
_FRAMES_PER_SECOND = 25
_MOST_FRAMES = 300
_LAST_MILLISECONDS = 1500


def gif(source: Source) -> bytes:
    episode, art, look = _episode(source), AgentArt(source.plan), Look(theme=THEME)
    last, pace = len(episode.actions), art.steps_per_second
    usual = max(1, round(pace / _FRAMES_PER_SECOND))
    # A long episode skips steps, and so plays faster.
    moments = [*range(0, last, max(usual, math.ceil(last / _MOST_FRAMES))), last]
    scenes = [scene(art, episode, moment, _COLUMNS, _ROWS, look) for moment in moments]
    bars = [stacked(tally(episode, at), outputs(art, episode, at, _COLUMNS)) for at in moments]
    above, below = (max(text.plain.count("\n") + 1 for text in own) for own in (scenes, bars))
    widest = max(line.cell_len for text in scenes for line in text.split(allow_blank=True))
    # One margin for all frames, so that a scene of changing width stands still.
    columns, margin = max(widest, _COLUMNS), max(_COLUMNS - widest, 0) // 2

    def frame(index: int) -> Image:
        gap = above - scenes[index].plain.count("\n")
        text = stacked(side_by_side(Text(), scenes[index], gap=margin) + "\n" * gap, bars[index])
        return rasterize(text, columns, above + 1 + below)

    file, first = io.BytesIO(), frame(0)
    durations = [round(1000 * usual / pace)] * (len(moments) - 1) + [_LAST_MILLISECONDS]
    others = map(frame, range(1, len(moments)))
    first.save(file, "GIF", save_all=True, append_images=others, duration=durations, loop=0)
    return file.getvalue()


def _episode(source: Source) -> Episode:
    options = source.options
    if options.recorded and (episode := source.recorded_episode()):
        return episode
    agent = Agent(source.run, options.checkpoint, options.engine)
    source.require_trust()
    return agent.play(source.seed, options.sample, options.episode)
