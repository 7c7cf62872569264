"""Which agents to time, and on which engines and devices."""

from collections.abc import Sequence
from dataclasses import dataclass

from ..conditions import OWN_SIMULATOR
from ..config import Choices
from ..control import agent_stem
from ..engines import Engine
from ..envs.errors import InputError, TrainingError
from ..plan import make_plan
from ..sources import combine
from ..text import counted

QUICK_SET = ("cartpole-qubit", "cartpole-qumode", "maze-qubit", "maze-qumode")
DEFAULT_SEEDS = 8
# A trial ends by the clock.
_ENDLESS = {"run.steps": 10**12, "run.episodes": 0}
# A run's config names where it trained, which need not exist here.
_PLACE = ("run.engine", "run.device")


@dataclass(frozen=True)
class Subject:
    name: str
    seeds: int
    choices: Choices

    @property
    def title(self) -> str:
        return f"{self.name}, {counted(self.seeds, 'seed')}"


def choose_subjects(
    sources: Sequence[str], overrides: Choices, seed_counts: Sequence[int]
) -> list[Subject]:
    """Each source with each number of seeds. Raises InputError unless all could be trained."""
    describes_an_agent = overrides.keys() & {"env.id", "circuit.backend"}
    counts = [{"run.seeds": count} for count in seed_counts] or [{}]
    subjects: list[Subject] = []
    for source in sources or ([""] if describes_an_agent else QUICK_SET):
        own = {key: one for key, one in combine(source, overrides).items() if key not in _PLACE}
        # Timing never ends by itself, so it runs on a device only if that is asked for here.
        own = {key: one for key, one in own.items() if key not in OWN_SIMULATOR}
        for count in counts:
            choices = {"run.seeds": DEFAULT_SEEDS} | own | overrides | _ENDLESS | count
            plan = make_plan(choices)
            subjects.append(Subject(source or agent_stem(plan), plan.config.run.seeds, choices))
    return list({subject.title: subject for subject in subjects}.values())


def choose_places(engines: Sequence[Engine], device: str | None) -> list[tuple[str, str]]:
    """Pairs of an engine and a device: all that work, or those with `device`."""
    working = [engine for engine in engines if not engine.problem]
    found = " ".join(f"{engine.name}: {engine.description}." for engine in engines)
    if not working:
        raise TrainingError(f"no engine works. {found}")
    places = [
        (engine.name, one)
        for engine in working
        for one in ([device] if device else ["cpu", "gpu"])
        if one != "gpu" or engine.gpu
    ]
    if not places:
        raise InputError(f"there is no GPU to time. {found} Use --device cpu.", "run.device")
    return places
