"""`qrltui replay`: one episode, animated in a terminal and plain in a pipe."""

import time
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from ..agents.startup import claim_one_device
from ..envs.errors import InputError
from ..store.files import check_destination
from . import flags
from .common import (
    Best,
    Conditions,
    Json,
    RunArgument,
    RunsDir,
    Sample,
    out,
    print_json,
    say,
    say_cost,
)
from .consent import confirm_code
from .terminal import Ascii, print_drawing, terminal_look

if TYPE_CHECKING:
    from ..agents.blueprint import Blueprint
    from ..drawing.agent_art import AgentArt
    from ..drawing.look import Look
    from ..store.recordings import Episode
    from ..store.run import Run

_FRAMES_PER_SECOND = 25


def replay(
    context: typer.Context,
    name: RunArgument,
    seed: Annotated[int | None, typer.Option(help="Which seed. Default: the first.")] = None,
    best: Best = False,
    sample: Sample = False,
    episode: Annotated[
        int, typer.Option(min=0, help="Another number gives another start and other draws.")
    ] = 0,
    recorded: Annotated[
        str | None,
        typer.Option(
            metavar="STEP",
            help="Show the training episode recorded nearest to this step, or 'last'.",
        ),
    ] = None,
    speed: Annotated[float, typer.Option(min=0.01, help="A factor on the pace.")] = 1.0,
    save: Annotated[Path | None, typer.Option(help="Also write the episode as .npz.")] = None,
    force: Annotated[bool, typer.Option("--force", help="Let --save replace a file.")] = False,
    simulator: flags.Simulator = None,
    shots: flags.Shots = None,
    assignments: Conditions = None,
    engine: flags.Engine = None,
    device: flags.Device = None,
    ascii: Ascii = False,
    as_json: Json = False,
    runs_dir: RunsDir = None,
) -> None:
    """Watch an agent play one episode, with what it makes of each step."""
    from ..action_rules import action_rule
    from ..agent import Agent
    from ..conditions import played_phrase, playing_cost
    from ..drawing.agent_art import AgentArt
    from ..named_code import played_code
    from ..store.runs import Runs
    from ..text import counted, format_return

    run = Runs(runs_dir).find(name)
    plan, status = run.plan, run.status
    seeds = plan.config.run.seed_list
    if seed is not None and seed not in seeds:
        raise InputError(f"'{run.name}' has seeds {seeds[0]} to {seeds[-1]}. Use one.", "--seed")
    if save:
        check_destination(save, overwrite=force, key="--save")
    conditions, how = flags.chosen_conditions(context), {}
    source: str
    if recorded is not None:
        if best or episode or conditions:
            others = "--simulator, --shots and --set" if conditions else "--best and --episode"
            reason = f"a recording is played as it happened. Drop {others}."
            raise InputError(reason, "--recorded")
        source, played = "recording", _recorded_episode(run, recorded, seed)
    else:
        confirm_code(played_code(plan.config.as_choices()))
        agent = Agent(run, "best" if best else "latest", engine, device, None, conditions)
        say_cost(playing_cost(agent.plan, 1), as_json)
        claim_one_device(agent.plan.config.run.device)
        source, played = agent.checkpoint, agent.play(seed, sample, episode)
        how = agent.conditions | {"fallback": agent.fallback}
    if save:
        _save(save, played)
    if as_json:
        facts = {"name": run.name, "source": source, "warning": status.warning}
        print_json(facts | how | {"notes": status.notes} | _as_json(plan.blueprint, played))
        return
    art, look = AgentArt(plan), terminal_look(ascii)
    origin = "recorded" if recorded is not None else f"{source} checkpoint"
    rule = f"{action_rule(plan.blueprint, played.sampled)} actions"
    say(f"{run.name}, seed {played.seed}, {origin} at step {played.step:,}, {rule}", "bold")
    if out.is_terminal and not out.is_dumb_terminal:
        _animate(art, played, speed, look)
    else:
        _print_steps(art, played, look)
    total = format_return(float(played.rewards.sum()))
    say(f"Return {total} in {counted(len(played.actions), 'step')}.")
    if how.get("conditions"):
        say(played_phrase(how))
    for remark in status.remarks:
        say(remark, "yellow")


def _recorded_episode(run: "Run", step: str, seed: int | None) -> "Episode":
    from ..config import parse_value
    from ..store.recordings import load_episodes

    paths, wanted = run.recordings(), parse_value("run.steps", step)
    if step != "last" and not isinstance(wanted, int | float):
        raise InputError(f"'{step}' is no step. Give a number, or last.", "--recorded")
    if step == "last" and run.recording_path().exists():
        path = run.recording_path()
    elif paths:
        path = paths[max(paths) if step == "last" else min(paths, key=lambda at: abs(at - wanted))]
    else:
        raise InputError(
            f"'{run.name}' has no recordings. Drop it for a new episode.", "--recorded"
        )
    episodes = load_episodes(path, run.plan.task)
    for episode in episodes:
        if seed in (None, episode.seed):
            return episode
    seeds = ", ".join(str(episode.seed) for episode in episodes) or "none"
    raise InputError(f"that recording has seeds {seeds}. Use one, or drop --recorded.", "--seed")


def _save(path: Path, episode: "Episode") -> None:
    from ..store.recordings import save_episodes

    try:
        save_episodes(path, [episode])
    except OSError as error:
        raise InputError(f"cannot write {path}: {error.strerror}.", "--save") from None


def _as_json(blueprint: "Blueprint", episode: "Episode") -> dict[str, Any]:
    import numpy as np

    facts = {"seed": episode.seed, "step": episode.step, "sampled": episode.sampled}
    totals = {"return": float(episode.rewards.sum()), "length": len(episode.actions)}
    names = ("actions", "rewards", "outputs", "readouts", "latents")
    lists = {name: np.ma.masked_invalid(getattr(episode, name)).tolist() for name in names}
    task = blueprint.task
    key = {"output_kind": blueprint.output_kind, "action_names": task.action_names}
    return facts | totals | key | {"action_bounds": task.action_bounds or None} | lists


def _animate(art: "AgentArt", episode: "Episode", speed: float, look: "Look") -> None:
    from rich.live import Live

    from ..drawing.episode import decision, scene, tally
    from ..envs.canvas import side_by_side, stacked

    pace, last = speed * art.steps_per_second, len(episode.actions)
    stride = max(1, round(pace / _FRAMES_PER_SECOND))
    with Live(console=out, auto_refresh=False) as live:
        for moment in [*range(0, last, stride), last]:
            panel = min(36, out.width // 2)
            size = min(60, out.width - panel - 3), min(18, out.height - 4)
            picture = scene(art, episode, moment, *size, look)
            both = side_by_side(picture, decision(art, episode, moment, panel), gap=3)
            live.update(look.finish(stacked(both, tally(episode, moment))), refresh=True)
            time.sleep(stride / pace)


def _print_steps(art: "AgentArt", episode: "Episode", look: "Look") -> None:
    """A line for each step. Frames come too, unless a few numbers say as much."""
    from ..drawing.episode import scene

    names, task = art.task.action_names, art.task
    kind = "mean" if task.is_continuous else art.blueprint.output_kind
    has_no_caption = art.has_scene and not art.caption(episode.observations[0])
    has_frames = task.has_image or len(episode.frames) > 0 or has_no_caption
    size = 60, art.maze.layout.height if art.maze else 24
    for moment, action in enumerate(episode.actions):
        if has_frames:
            print_drawing(scene(art, episode, moment, *size, look), look)
        if task.is_continuous:
            taken = _named(names, action)
        else:
            each = len(task.own_action_names)
            taken = ", ".join(names[each * at + one] for at, one in enumerate(action.ravel()))
        line = f"step {moment + 1}: {taken}, reward {episode.rewards[moment]:g}"
        line += f" ({kind}: {_named(names, episode.outputs[moment])})"
        seen = art.caption(episode.observations[moment])
        say(f"{line} from {seen}" if seen else line)
    if has_frames:
        print_drawing(scene(art, episode, len(episode.actions), *size, look), look)


def _named(names: tuple[str, ...], values: Any) -> str:
    return ", ".join(f"{name} {value:.2f}" for name, value in zip(names, values, strict=True))
