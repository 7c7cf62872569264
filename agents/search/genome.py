"""Genomes: sequences of the genes of `genome_space`. A decoded genome has no zeros."""

import re
from collections.abc import Iterable, Sequence

from qrltui.envs.errors import InputError

from ..circuits.circuit import Circuit
from .space import ENCODING, ENTANGLER, GENES, NOTHING, TRAINED, genome_space

MOST_GENES = 30
_KEY = "circuit.genome"


def decode(genes: Iterable[int]) -> tuple[int, ...]:
    """The blocks up to the first 0 that follows each of 1, 2 and 3. Earlier zeros are dropped."""
    blocks: list[int] = []
    for gene in map(int, genes):
        if gene != NOTHING:
            blocks.append(gene)
        elif set(blocks) == {TRAINED, ENCODING, ENTANGLER}:
            break
    return tuple(blocks)


def genome_layout(genes: Sequence[int]) -> tuple[int, ...]:
    """The layout that these genes stand for: decoded, and padded to the same length with zeros."""
    blocks = decode(genes)
    return blocks + (NOTHING,) * (len(genes) - len(blocks))


def parse_genome(text: str) -> tuple[int, ...]:
    """The decoded genome of a text such as 1-3-2-0, "1 3 2", "[1, 3, 2]" or 132."""
    codes = re.sub(r"[\s,\[\]()–−\ufeff-]", "", text)
    for code in codes:
        if code not in map(str, GENES):
            known = "1 (rotations), 2 (encoding), 3 (entangler) and 0 (end)"
            raise InputError(f"'{code}' is an unknown code. Use {known}, as in 1-3-2-0.", _KEY)
    genome = decode(map(int, codes))
    if ENCODING not in genome:
        raise InputError("there is no encoding block, so nothing is observed. Add a 2.", _KEY)
    if len(genome) > MOST_GENES:
        reason = f"it is too long, with {len(genome)} blocks. Use at most {MOST_GENES}."
        raise InputError(reason, _KEY)
    return genome


def genome_text(genome: Iterable[int]) -> str:
    """Such as 1-3-2-0: the decoded blocks, and the 0 that stands for the closing rotations."""
    return "-".join(map(str, (*decode(genome), NOTHING)))


def genome_circuit(genome: Iterable[int], wires: int) -> Circuit:
    """The ordinary circuit, in which each encoding block reads the next upload."""
    layout = (*decode(genome), NOTHING)
    return genome_space(wires, len(layout)).compact(layout)
