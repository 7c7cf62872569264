"""The monitor's pane in which the agent plays its most recent training episode."""

from typing import TYPE_CHECKING, cast

from rich.text import Text

from ..drawing.episode import outputs, scene, tally
from ..envs.canvas import centred, side_by_side, stacked
from ..store.recordings import Episode
from .drawing import Pane
from .feed import RunFeed

if TYPE_CHECKING:
    from .app import Workbench

_FRAMES_PER_SECOND = 5
# An early episode can wander for long, while the agent is already better.
_STALE_FRAMES = 30
_BARS_WIDTH, _FIGURES_WIDTH = 16, 4
_MOST_BARS_BELOW = 3


class PlayingPane(Pane):
    """Plays each new recording once and then rests, so that an idle monitor costs nothing."""

    def __init__(self, feed: RunFeed, title: str, meaning: str) -> None:
        super().__init__(title, self._draw_moment, meaning, id="play")
        self._feed, self._row = feed, 0
        self.episode: Episode | None = None
        self.moment = self._frames = 0

    def on_mount(self) -> None:
        self._timer = self.set_interval(1 / _FRAMES_PER_SECOND, self._advance, pause=True)

    def show_seed(self, row: int) -> None:
        self._row, self.episode = row, None
        self.wake()

    def wake(self) -> None:
        """Start on the newest recording, unless one has only just begun."""
        episodes = self._feed.episodes
        newest = episodes[self._row % len(episodes)] if episodes else None
        if newest is None or newest is self.episode:
            return
        is_over = self.episode is None or self.moment == len(self.episode.actions)
        if is_over or self._frames >= _STALE_FRAMES:
            self.episode, self.moment, self._frames = newest, 0, 0
            self.set_caption(f"seed {newest.seed} at step {newest.step:,}")
            self.redraw()
            self._timer.resume()

    def _advance(self) -> None:
        art, episode = self._feed.art, self.episode
        if not (art and episode) or self.moment == len(episode.actions):
            self._timer.pause()
            self.wake()
        elif self.display and self.screen.is_active:
            stride = max(1, round(art.steps_per_second / _FRAMES_PER_SECOND))
            self.moment = min(self.moment + stride, len(episode.actions))
            self._frames += 1
            self.redraw()

    def _draw_moment(self, width: int, height: int) -> Text:
        art, episode, moment = self._feed.art, self.episode, self.moment
        if not (art and episode):
            return centred(Text("No episode recorded yet", "dim"), width, height)
        look = cast("Workbench", self.app).look
        is_numbers = all(part.kind == "numbers" for part in art.task.parts)
        if is_numbers and art.task.num_actions <= _MOST_BARS_BELOW and not len(episode.frames):
            bars = outputs(art, episode, moment, min(width, 40))
            room = max(height - art.task.num_actions - 1, 3)
            picture = scene(art, episode, moment, width, room, look)
            blocks = (picture, bars, tally(episode, moment))
            return centred(stacked(*(centred(block, width) for block in blocks)), width, height)
        taken = _BARS_WIDTH + _FIGURES_WIDTH * (art.blueprint.output_kind != "probabilities")
        picture = scene(art, episode, moment, width - taken - 1, height, look)
        room = min(width - max(line.cell_len for line in picture.split()) - 1, 30)
        counts = tally(episode, moment).split("  ")
        panel = stacked(outputs(art, episode, moment, room), Text(), *counts)
        return centred(
            side_by_side(picture, centred(panel, 0, len(picture.split())), gap=1), width, height
        )
