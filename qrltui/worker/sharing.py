"""Which runs train in one compiled call, and which calls on which GPU."""

from ..gpus import Gpu
from ..placement import wants_gpu
from .journal import Journal

Call = list[Journal]


def sharing_a_call(journals: list[Journal]) -> list[Call]:
    """Group the runs that differ only in plain numbers and are equally far, as memory allows."""
    calls: list[Call] = []
    open_calls: dict[str, Call] = {}
    for journal in journals:
        plan, config = journal.plan, journal.plan.config
        key = repr((plan.shape, journal.saved_position()))
        members = open_calls.get(key, [])
        together = plan.footprint(seeds=(len(members) + 1) * config.run.seeds)
        fits = together.total_bytes <= plan.memory_limit and together.rows == plan.footprint().rows
        # Each run on a device has its own count, budget and failures.
        if not (members and fits) or config.simulator.is_external:
            members = open_calls[key] = []
            calls.append(members)
        members.append(journal)
    return calls


def seeds_of(call: Call) -> int:
    return len(call) * call[0].plan.config.run.seeds


def memory_of(call: Call) -> int:
    return call[0].plan.footprint(seeds=seeds_of(call)).total_bytes


def is_for_gpu(call: Call) -> bool:
    return wants_gpu(call[0].plan, seeds_of(call))


def deal(calls: list[Call], gpus: list[Gpu]) -> dict[Gpu, list[Call]]:
    """A share of the calls for each GPU, the freest first. Empty unless several get one.

    While a GPU would stand idle, the largest call is halved. The first share also has the calls
    that train on the CPU.
    """
    dealt = [call for call in calls if is_for_gpu(call)]
    smallest = min((memory_of(call[:1]) for call in dealt), default=0)
    gpus = [gpu for gpu in gpus if gpu.free is None or gpu.free >= smallest]
    while len(dealt) < len(gpus) and (halvable := [call for call in dealt if _can_halve(call)]):
        largest = max(halvable, key=seeds_of)
        dealt.remove(largest)
        dealt += [largest[: len(largest) // 2], largest[len(largest) // 2 :]]
    gpus = sorted(gpus, key=lambda gpu: -(gpu.free or 0))[: len(dealt)]
    if len(gpus) < 2:
        return {}
    shares = {gpu: dealt[number :: len(gpus)] for number, gpu in enumerate(gpus)}
    shares[gpus[0]] += [call for call in calls if not is_for_gpu(call)]
    return shares


def _can_halve(call: Call) -> bool:
    return len(call) > 1 and is_for_gpu(call[: len(call) // 2])
