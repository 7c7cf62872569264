"""The recall task: the card that the agent sees, over the cards that it saw before."""

import numpy as np
from rich.text import Text

from ..canvas import Canvas, centred, stacked
from ..recall import CUES, describe
from .scene import Scene

_CARDS = {
    "cue left": ("◀", "cyan"),
    "cue right": ("▶", "magenta"),
    "prompt": ("?", "yellow"),
    "blank": ("·", "bright_black"),
}


class RecallScene(Scene):
    steps_per_second = 2.0
    value_names = (*CUES, "prompt")
    example = np.eye(3)[0]

    def frame(self, observation: np.ndarray, width: int, height: int, plain: bool) -> Text:
        return self.frame_after(observation[None], np.zeros(0, int), width, height, plain)

    def frame_after(
        self, observations: np.ndarray, actions: np.ndarray, width: int, height: int, plain: bool
    ) -> Text:
        seen = [describe(observation) for observation in observations]
        note = Text(seen[-1], "dim")
        # The ending repeats the prompt.
        if seen[-2:] == ["prompt"] * 2:
            seen, answer = seen[:-1], CUES[actions[-1]]
            verdict = ("correct", "green") if seen[0] == f"cue {answer}" else ("wrong", "red")
            note = Text.assemble(f"said {answer}: ", verdict)
        across = max(min(width, 21), 5)
        card = Canvas(across, max(min(height - 2, 7), 3))
        mark, colour = _CARDS[seen[-1]]
        card.box(0, 0, card.width, card.height, colour)
        card.write(card.width // 2 - 1, card.height // 2, mark * 3, f"bold {colour}")
        # A long wait loses its middle, so that the cue stays in sight.
        earlier = seen[:1] + seen[1:][1 - (across + 1) // 2 :]
        trail = Text(" ").join(Text(*_CARDS[name]) for name in earlier)
        return stacked(card.text(), centred(trail, across), centred(note, across))

    def caption(self, observation: np.ndarray) -> str:
        return describe(observation)
