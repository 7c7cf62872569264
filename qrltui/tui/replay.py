"""Replay: one episode, with what the agent saw and decided at each step."""

from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, ClassVar

from rich.text import Text
from textual import events
from textual.app import ComposeResult
from textual.binding import Binding, BindingType

from ..action_rules import action_rule, action_rules
from ..conditions import conditions_phrase, unusual_conditions
from ..config import Choices
from ..drawing.agent_art import AgentArt
from ..drawing.bars import bar
from ..drawing.episode import decision, latent_trace, scene, tally
from ..drawing.look import spread, wrapped
from ..envs.canvas import centred, stacked
from ..envs.errors import InputError
from ..named_code import played_code
from ..sources import arguments as as_arguments
from ..store.recordings import Episode, load_episodes
from ..store.run import Checkpoint, Run
from .board import Board
from .commands import run_command
from .conditions import ask_conditions, conditions_row, cost_of, played_plan, with_cost_agreed
from .consent import with_consent
from .dialogs import Choice, Menu
from .drawing import Drawing, Pane
from .keys import key
from .page import BACK, BOARD_KEYS, BoardPage

_SPEEDS = (0.1, 0.25, 0.5, 1, 2, 4, 8)
_MOST_FRAMES_PER_SECOND = 20
_TALL = 36


@dataclass(frozen=True)
class NewEpisode:
    checkpoint: Checkpoint
    sample: bool = False
    number: int = 0


Source = Path | NewEpisode
"""A file of recorded episodes, or an episode to compute."""


class ReplayScreen(BoardPage):
    TITLE = "Replay"
    HELP = (
        "Episodes recorded in training play at once, and show the agent exploring. A new "
        "episode is computed from a checkpoint by another process, which takes a few seconds to "
        "load. Click the bar to go to a step."
    )
    BINDINGS: ClassVar[list[BindingType]] = [
        key("space,p", "play", "Play", "Play or pause"),
        key(
            "right",
            "step(1)",
            "Step",
            "Step back or forth; PgUp, PgDn, Home, End jump",
            display="←→",
        ),
        Binding("left", "step(-1)", show=False),
        Binding("pageup", "jump(-0.1)", show=False, priority=True),
        Binding("pagedown", "jump(0.1)", show=False, priority=True),
        Binding("home", "jump(-1)", show=False, priority=True),
        Binding("end", "jump(1)", show=False, priority=True),
        key("e", "choose", "Episode", "Choose a recorded episode or a new one"),
        key("i", "seed", "Seed", "Show the next seed"),
        key("s,plus", "speed(1)", "Faster", "Play faster"),
        key("w,minus", "speed(-1)", "Slower", "Play slower"),
        key("l", "new('latest')", "Latest", "Play a new episode from the latest checkpoint"),
        key("b", "new('best')", "Best", "Play a new episode from the best checkpoint"),
        *BOARD_KEYS,
        BACK,
    ]

    def __init__(self, run: Run) -> None:
        super().__init__()
        plan = run.plan
        self.run, self.art = run, AgentArt(plan)
        self._seeds, self._remarks = plan.config.run.seed_list, run.status.remarks
        self.seed = self._seeds[0]
        self.source: Source = NewEpisode("latest")
        self._plan = plan
        self.conditions: Choices = {}
        """For new episodes."""
        self.episode: Episode | None = None
        self.moment, self.speed, self.is_playing = 0, 1.0, False
        self._message = Text("There is no recording. Press l for a new episode.", "dim")
        self._recorded_seeds: list[int] = []
        self._between_steps, self._played_on = 0.0, ""
        self.header = Drawing(self._draw_header, id="origin")
        self.scrubber = Drawing(self._draw_scrubber, id="scrubber")
        self.board = Board(
            Pane(plan.config.env.id, self._draw_scene, "What the agent saw.", id="scene"),
            Pane(
                "Decision",
                self._draw_decision,
                "From the bottom up: the encoder's latent values, the readouts that the policy "
                "gives for them, and what follows: each action's probability, its value in units "
                "of reward (DQN) or its score (evolution), with ▸ at the action taken. Bars of "
                "values and scores span the episode's range. A continuous action lies between its "
                "bounds.",
                id="decision",
            ),
            Pane("Latent values", self._draw_trace, "Their course over the episode.", id="trace"),
        )

    def compose_body(self) -> ComposeResult:
        yield from (self.header, self.board, self.scrubber)

    def on_mount(self) -> None:
        self.on_resize()
        self._timer = self.set_interval(1 / _MOST_FRAMES_PER_SECOND, self._advance, pause=True)
        recorded = [choice.value for choice in self._recordings()]
        self._load(recorded[0] if recorded else self.source)

    def on_resize(self) -> None:
        trace = {"trace": 1} if self.app.size.height >= _TALL else {}
        self.board.show([(2, {"scene": 11, "decision": 9}), (1, trace)])

    def subject(self) -> str:
        return self.run.name

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        if action == "seed":
            return len(self._seeds) > 1
        return self.episode is not None or action not in ("play", "step", "jump")

    def action_play(self) -> None:
        is_over = self.moment == self._length
        self._go_to(0 if is_over else self.moment, play=not self.is_playing)

    def action_step(self, by: int) -> None:
        self._go_to(self.moment + by, play=False)

    def action_jump(self, share: float) -> None:
        self.action_step(round(share * max(self._length, 10)))

    def action_speed(self, by: int) -> None:
        self.speed = _SPEEDS[max(0, min(_SPEEDS.index(self.speed) + by, len(_SPEEDS) - 1))]
        self.scrubber.redraw()

    def action_seed(self) -> None:
        seeds = self._recorded_seeds or self._seeds
        self.seed = next((seed for seed in seeds if seed > self.seed), seeds[0])
        self._load(self.source)

    def action_new(self, checkpoint: Checkpoint) -> None:
        """Asking again gives another episode."""
        source = self.source
        if isinstance(source, NewEpisode) and source.checkpoint == checkpoint:
            self._load(replace(source, number=source.number + 1))
        else:
            self._load(NewEpisode(checkpoint))

    def action_choose(self) -> None:
        checkpoints: tuple[Checkpoint, ...] = ("latest", "best")
        choices: list[Choice[Source] | Text] = [Text("A new episode", "bold magenta")]
        choices += [
            Choice(NewEpisode(which, sample), f"{which} checkpoint", f"{rule} actions")
            for which in checkpoints
            for sample, rule in action_rules(self.art.blueprint).items()
        ]
        choices += conditions_row(self._plan, self.conditions)
        if recordings := self._recordings():
            choices += [Text("Recorded in training", "bold magenta"), *recordings]
        self.app.push_screen(Menu("Episode", choices, self.source), self._take)

    def _take(self, chosen: Any) -> None:
        if chosen is ask_conditions:
            ask_conditions(self, self._plan, self.conditions, self._play_under)
        else:
            self._load(chosen)

    def _play_under(self, conditions: Choices) -> None:
        self.conditions = conditions
        self._load(self.source if isinstance(self.source, NewEpisode) else NewEpisode("latest"))

    def on_mouse_down(self, event: events.MouseDown) -> None:
        self._scrub(event)

    def on_mouse_move(self, event: events.MouseMove) -> None:
        if event.button:
            self._scrub(event)

    def _scrub(self, event: events.MouseEvent) -> None:
        region = self.scrubber.content_region
        if self.episode and event.screen_y == region.y:
            share = (event.screen_x - region.x) / max(region.width - 1, 1)
            self._go_to(round(share * self._length), play=False)

    def _recordings(self) -> list[Choice[Source]]:
        """The newest first."""
        paths = {"most recent": self.run.recording_path()}
        paths |= {f"step {step:,}": path for step, path in reversed(self.run.recordings().items())}
        return [Choice(path, label) for label, path in paths.items() if path.exists()]

    def _load(self, source: Source | None) -> None:
        if isinstance(source, NewEpisode):
            with self.reporting():
                code = played_code(self.run.config.as_choices())
                cost, begin = cost_of(self._plan, self.conditions, 1), partial(self._begin, source)
                with_consent(self, code, partial(with_cost_agreed, self, cost, begin))
        elif source:
            self._begin(source)

    def _begin(self, source: Source) -> None:
        self.source, self._recorded_seeds = source, []
        played = played_plan(self._plan, self.conditions).config
        is_unusual = isinstance(source, NewEpisode) and unusual_conditions(played)
        self._played_on = f" · on {conditions_phrase(played)}" if is_unusual else ""
        self._show(None, Text("Computing a new episode…", "dim"))
        self.run_worker(self._fetch(source), exclusive=True, group="episode")

    async def _fetch(self, source: Source) -> None:
        try:
            if isinstance(source, Path):
                episodes = load_episodes(source, self._plan.task)
                self._recorded_seeds = [episode.seed for episode in episodes]
            else:
                episodes = await self._compute(source)
            if not episodes:
                raise InputError("This recording is empty.")
        except InputError as error:
            self._show(None, Text(f"{error}\n\nPress e for another episode.", "red"))
            return
        episode = next((one for one in episodes if one.seed == self.seed), episodes[0])
        self.seed = episode.seed
        self._show(episode, Text())

    async def _compute(self, wanted: NewEpisode) -> list[Episode]:
        output: list[str] = []
        with TemporaryDirectory() as folder:
            path = Path(folder, "episode.npz")
            arguments = ["replay", str(self.run.path), "--json", "--save", str(path)]
            arguments += ["--seed", str(self.seed), "--episode", str(wanted.number)]
            arguments += ["--best"] * (wanted.checkpoint == "best") + ["--sample"] * wanted.sample
            arguments += as_arguments(None, self.conditions)
            if await run_command(arguments, self.workbench.runs, output.append):
                raise InputError("\n".join(output[-4:]) or "The replay ended without notice.")
            for line in output:
                if line.startswith(f"The {wanted.checkpoint} checkpoint is damaged"):
                    self.notify(line, severity="warning", markup=False)
            return load_episodes(path)

    def _show(self, episode: Episode | None, message: Text) -> None:
        self.episode, self._message = episode, message
        self._go_to(0, play=True)
        self.header.redraw()
        self.refresh_bindings()

    @property
    def _length(self) -> int:
        return len(self.episode.actions) if self.episode else 0

    def _go_to(self, moment: int, play: bool) -> None:
        self.moment = max(0, min(moment, self._length))
        self.is_playing = play and self.moment < self._length
        (self._timer.resume if self.is_playing else self._timer.pause)()
        self.board.redraw()
        self.scrubber.redraw()

    def _advance(self) -> None:
        if self.is_playing and self.is_active:
            pace = self.speed * self.art.steps_per_second / _MOST_FRAMES_PER_SECOND
            steps, self._between_steps = divmod(self._between_steps + pace, 1)
            if steps:
                self._go_to(self.moment + int(steps), play=True)

    def _draw_header(self, width: int, height: int) -> Text:
        source, episode = self.source, self.episode
        origin = "recorded" if isinstance(source, Path) else f"{source.checkpoint} checkpoint"
        if episode:
            rule = action_rule(self.art.blueprint, episode.sampled)
            origin += f" at step {episode.step:,} · {rule} actions"
        lines = [Text.assemble((f"seed {self.seed}", "bold"), f" · {origin}{self._played_on}")]
        lines += [Text(remark, "yellow") for remark in self._remarks]
        return stacked(*(wrapped(line, width) for line in lines))

    def _draw_scene(self, width: int, height: int) -> Text:
        if self.episode is None:
            return centred(wrapped(self._message, width), width, height)
        picture = scene(self.art, self.episode, self.moment, width, height, self.look)
        return centred(picture, width, height)

    def _draw_decision(self, width: int, height: int) -> Text:
        return decision(self.art, self.episode, self.moment, width) if self.episode else Text()

    def _draw_trace(self, width: int, height: int) -> Text:
        if self.episode is None:
            return Text()
        return latent_trace(self.episode, self.moment, width, height, self.look)

    def _draw_scrubber(self, width: int, height: int) -> Text:
        if self.episode is None:
            return Text()
        done = round((width - 1) * self.moment / max(self._length, 1))
        track = Text.assemble(bar(1, done, "cyan"), ("●", "cyan"), bar(0, width - 1 - done, ""))
        state = (
            "playing" if self.is_playing else "ended" if self.moment == self._length else "paused"
        )
        pace = Text.assemble((state, "cyan"), (f" {self.speed:g}×", "dim"))
        return stacked(track, spread(tally(self.episode, self.moment), pace, width))
