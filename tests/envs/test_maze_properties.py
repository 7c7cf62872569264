"""What holds for any maze, tried on seeded random ones."""

import random

import pytest

from qrltui.envs.errors import InputError
from qrltui.envs.layout import read_layout
from qrltui.envs.maze import MazeEnv

SLIPS = [*'ST#.xß /,;"\t\n\r\0…', "", "\ufeff"]
each_seed = pytest.mark.parametrize("seed", range(3))


def random_rows(rng):
    width, height = rng.randint(1, 7), rng.randint(2, 7)
    cells = ["S", "T", *rng.choices(".#T", (20, 12, 1), k=width * height - 2)]
    rng.shuffle(cells)
    return tuple("".join(cells[at : at + width]) for at in range(0, len(cells), width))


def as_saved(rng, rows):
    between, end = rng.choice(["", " ", "\t", ",", ";", ", "]), rng.choice(["\n", "\r\n", "\r"])
    cell = rng.choice(["{}", '"{}"']) if between else "{}"
    indent, padding = rng.choice(["", "  ", "\xa0"]), between * rng.randrange(3)
    lines = [indent + between.join(map(cell.format, row)) + padding for row in rows]
    lines.insert(rng.randint(0, len(lines)), padding)
    text = end.join(lines).replace("T", rng.choice("TG")).replace("...", rng.choice(["...", "…"]))
    return rng.choice(["", "\ufeff"]) + rng.choice([str, str.lower])(text) + end * rng.randrange(3)


def fewest_moves(rows):
    """By breadth-first search; None if there is no way."""
    free = {(x, y): c for y, row in enumerate(rows) for x, c in enumerate(row) if c != "#"}
    reached = {cell for cell in free if free[cell] == "S"}
    for moves in range(1, len(free)):
        ways = ((0, 1), (1, 0), (0, -1), (-1, 0))
        reached |= {(x + right, y + down) for x, y in reached for right, down in ways} & free.keys()
        if any(free[cell] == "T" for cell in reached):
            return moves
    return None


@each_seed
def test_a_maze_reads_back_however_it_is_saved(seed, tmp_path):
    rng = random.Random(seed)
    for _ in range(100):
        rows, path = random_rows(rng), tmp_path / rng.choice(["a.txt", "room #2.CSV", "#3"])
        path.write_bytes(as_saved(rng, rows).encode())
        layout = read_layout(str(path))
        assert layout.rows == rows
        assert read_layout(str(layout)) == layout


@each_seed
def test_a_maze_is_refused_just_if_it_has_no_way_and_else_pays_for_the_shortest(seed):
    rng = random.Random(seed)
    for _ in range(100):
        rows = random_rows(rng)
        if moves := fewest_moves(rows):
            assert MazeEnv("/".join(rows)).best_return(0) == pytest.approx(1.01 - 0.01 * moves)
        else:
            with pytest.raises(InputError, match="no path"):
                MazeEnv("/".join(rows))


@each_seed
def test_a_maze_with_slips_is_refused_or_is_a_proper_grid(seed, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    rng, accepted = random.Random(seed), 0
    for _ in range(500):
        text = rng.choice("/\n").join(random_rows(rng))
        at = rng.randrange(len(text))
        try:
            rows = read_layout(text[:at] + rng.choice(SLIPS) + text[at + rng.randrange(2) :]).rows
        except InputError as error:
            assert error.key == "env.layout"
            continue
        accepted += 1
        cells = "".join(rows)
        assert len(set(map(len, rows))) == 1 and cells.count("S") == 1
        assert {"T"} <= set(cells) <= set("ST#.")
    assert accepted > 30
