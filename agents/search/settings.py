"""The settings of an architecture search."""

from typing import Literal

from qrltui.envs.settings import Section, setting

# The settings that each kind of search reads.
SEARCH_SETTINGS = {
    kind: tuple(f"search.{name}" for name in names)
    for kind, names in {
        "none": (),
        "evolution": ("steps", "population", "generations", "genes"),
        "sampled": ("steps", "rate", "layouts", "slots", "pool"),
        "weighted": ("steps", "rate"),
    }.items()
}


class SearchSettings(Section):
    type: Literal["none", "evolution", "sampled", "weighted"] = setting(
        "none", "How to search for the circuit. The rest of the run trains the winner afresh."
    )
    steps: int = setting(
        0,
        "Steps that the search takes, of all its candidates together. Unset: half of run.steps.",
        derived=True,
        ge=0,
        le=10**12,
    )
    population: int = setting(6, "Evolution: candidates in each generation.", ge=2, le=256)
    generations: int = setting(3, "Evolution: generations.", ge=1, le=1000)
    genes: int = setting(10, "Evolution: the most blocks in a circuit.", ge=4, le=30)
    rate: float = setting(
        1.0, "A factor on the learning rate, for the structure weights.", per_seed=True, ge=0
    )
    layouts: int = setting(4, "Sampled: layouts drawn for each update.", ge=2, le=64)
    slots: int = setting(4, "Sampled: operations in each layer.", ge=1, le=16)
    pool: Literal["small", "large"] = setting(
        "small", "Sampled: large adds CZ, and rotations of two qubits, to the operations."
    )
