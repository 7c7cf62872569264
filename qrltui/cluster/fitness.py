"""Whether a cluster can train the plans, asked before any run is created."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import ray
from ray.exceptions import RayError
from ray.util.scheduling_strategies import NodeAffinitySchedulingStrategy

from ..agents.devices.checks import check_simulator
from ..config import Choices, validate
from ..envs.errors import InputError
from ..envs.resolving import resolve_env
from ..envs.task import Task
from ..envs.trust import lend
from ..named_code import named_code
from ..plan import Plan
from ..text import counted
from .luggage import Luggage, luggage_for
from .scratch import go_home, scratch_folder

_SECONDS_TO_ANSWER = 120


@dataclass(frozen=True)
class Needs:
    """Of one trial."""

    cpus: int
    gpus: float
    memory: int
    """Bytes that its largest variant takes alone."""

    def __str__(self) -> str:
        return counted(self.cpus, "core") + f" and {self.gpus:g} of a GPU" * bool(self.gpus)

    def slots_on(self, node: dict[str, Any]) -> int:
        """How many trials the node holds at a time."""
        wanted = {"CPU": self.cpus, "memory": self.memory}
        has = node["Resources"] if node["Alive"] else {}
        fitting = [has.get(key, 0) // need for key, need in wanted.items() if need]
        if self.gpus:
            # A share never spans two GPUs.
            fitting.append(has.get("GPU", 0) * int(1 / self.gpus + 1e-6))
        return int(min(fitting))

    def nodes(self) -> list[dict[str, Any]]:
        return [node for node in ray.nodes() if self.slots_on(node)]

    def slots(self) -> int:
        return sum(map(self.slots_on, self.nodes()))

    def room(self) -> float:
        """The bytes that a trial may take, however full its node is."""
        shares = (node["Resources"]["memory"] / self.slots_on(node) for node in self.nodes())
        return min(shares, default=self.memory)


def needs_of(plans: list[Plan], cpus: int, gpus: float) -> Needs:
    """Refuses a request that no node can meet, for which Ray would wait for ever."""
    if not (nodes := Needs(cpus, gpus, 0).nodes()):
        offers = {
            f"{node['Resources'].get('CPU', 0):g} and {node['Resources'].get('GPU', 0):g}"
            for node in ray.nodes()
            if node["Alive"]
        }
        raise InputError(
            f"no node has {Needs(cpus, gpus, 0)} for a trial. Their cores and GPUs are "
            f"{'; '.join(sorted(offers))}. Lower --cpus-per-trial or --gpus-per-trial."
        )
    largest = max((plan.footprint().total_bytes for plan in plans), default=0)
    most = max(node["Resources"]["memory"] for node in nodes)
    return Needs(cpus, gpus, int(min(largest, most)))


def version_check(engines: set[str]) -> Callable[[], str]:
    """A function that says how its machine's packages differ from those here, if they do.

    It is sent whole, because it must also run where qrltui is missing, or is another version.
    """
    names = ["qrltui", "keras", "gymnasium", *sorted(engines)]

    def versions() -> dict[str, str]:
        import hashlib
        from importlib import metadata, util

        found = {name: next(iter(metadata.distributions(name=name)), None) for name in names}
        known = {name: one.version if one else "missing" for name, one in found.items()}
        if known["qrltui"] != "missing":
            # Checkouts of many commits share a version number.
            digest = hashlib.sha256()
            spec = util.find_spec("qrltui")
            top = Path(spec.origin).parent if spec and spec.origin else Path("/nowhere")
            for folder in (top, top / "agents", top / "envs"):
                for path in sorted(folder.rglob("*.py")):
                    if path.relative_to(folder).parts[0] not in ("agents", "envs"):
                        digest.update(path.read_bytes())
            known["qrltui"] += f" (source {digest.hexdigest()[:8]})"
        return known

    ours = versions()

    def mismatch() -> str:
        differing = [(name, one) for name, one in versions().items() if one != ours[name]]
        return "; ".join(f"{name} is {one} there and {ours[name]} here" for name, one in differing)

    return mismatch


def check_nodes(needs: Needs, plans: list[Plan], mismatch: Callable[[], str]) -> None:
    """Refuse unless every node has our versions, and can make the environments and devices."""
    if found := _first_problem(needs, mismatch):
        raise InputError(f"{found}. Install the same versions on every node.")
    distinct = {repr((plan.config.env, plan.config.simulator)): plan for plan in plans}.values()
    luggage = luggage_for([plan.config for plan in distinct])
    stored = [(plan.config.as_choices(), plan.task) for plan in distinct]
    if found := _first_problem(needs, _try_out, stored, Luggage(luggage.modules), str(Path.cwd())):
        raise InputError(
            f"{found} Of your own files, a node gets only the modules and packages that making "
            "the environment imports from its folder. Install the rest there."
        )


def _first_problem(needs: Needs, question: Callable[..., str], *arguments: Any) -> str:
    # A process that has imported a user's module is not used again.
    task = ray.remote(num_cpus=0, max_calls=int(bool(arguments)))(question)
    answers = {
        f"{node['NodeManagerHostname']} ({node['NodeManagerAddress']})": task.options(
            scheduling_strategy=NodeAffinitySchedulingStrategy(node["NodeID"], soft=False)
        ).remote(*arguments)
        for node in needs.nodes()
    }
    for name, answer in answers.items():
        try:
            problem = ray.get(answer, timeout=_SECONDS_TO_ANSWER)
        except ray.exceptions.RayTaskError as error:
            problem = f"{type(error.cause).__name__}: {error.cause}."
        except RayError:
            # A node that has just been lost trains nothing, and a slow one is checked when it does.
            continue
        if problem:
            return f"on the node {name}, {problem}"
    return ""


def _try_out(stored: list[tuple[Choices, Task]], luggage: Luggage, home: str) -> str:
    go_home(home)
    with scratch_folder() as folder:
        luggage.unpack(folder)
        try:
            for choices, task in stored:
                lend(named_code(choices))
                plan = Plan.of(validate(choices), task)
                check_simulator(plan.blueprint)
                if resolve_env(plan.config.env, task)[1].parts != task.parts:
                    return f"'{plan.config.env.id}' gives other observations."
        except InputError as error:
            return f"{str(error).rstrip('.')}."
    return ""
