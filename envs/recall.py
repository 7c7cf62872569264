"""A task that cannot be solved without memory."""

from typing import Any

import numpy as np
from gymnasium import spaces

from .errors import InputError, whole_number
from .table import TableEnv, TransitionTable

CUES = ("left", "right")
LONGEST_DELAY = 200


class RecallEnv(TableEnv):
    """One of two cues, then `delay` blank steps, then a prompt to name the cue.

    The observation is (left cue, right cue, prompt), each 0 or 1. The action at the prompt pays 1
    if it names the cue and costs 1 if not, and ends the episode. No action changes what is seen,
    so both cues lead to the same prompt, and every policy without memory expects exactly 0.
    """

    action_names = CUES

    def __init__(self, delay: int = 3, render_mode: str | None = None) -> None:
        self.render_mode = render_mode
        self.length = whole_number(delay, 0, LONGEST_DELAY, "env.kwargs.delay") + 2
        self.action_space = spaces.Discrete(len(CUES))  # type: ignore[assignment]
        self.observation_space = spaces.Box(0, 1, (len(CUES) + 1,))
        # State length·cue + t is step t of an episode with that cue.
        states = np.arange(len(CUES) * self.length)[:, None].repeat(len(CUES), axis=1)
        cue, step = np.divmod(states, self.length)
        is_prompt = step == self.length - 1
        self.table = TransitionTable(
            next_state=states + ~is_prompt,
            reward=np.where(is_prompt, np.where(cue == np.arange(len(CUES)), 1.0, -1.0), 0.0),
            terminal=is_prompt,
            starts=self.length * np.arange(len(CUES)),
        )

    def time_limit(self, asked: int) -> int:
        if 0 < asked < self.length:
            reason = f"the prompt comes at step {self.length}. Raise the limit, or remove it."
            raise InputError(reason, "env.max_steps")
        return asked or self.length

    def observe(self, state: int) -> np.ndarray:
        cue, step = divmod(state, self.length)
        shown = [step == 0 and cue == one for one in range(len(CUES))]
        return np.array([*shown, step == self.length - 1], np.float32)

    def render(self) -> Any:
        return describe(self.observe(self.state)) if self.render_mode == "ansi" else None


def describe(observation: np.ndarray) -> str:
    names = (*(f"cue {cue}" for cue in CUES), "prompt")
    return names[observation.argmax()] if observation.max() > 0.5 else "blank"
