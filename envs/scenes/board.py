"""Boards of square cells."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np
from rich.text import Text

from ..canvas import Canvas


class Tile(NamedTuple):
    mark: str
    colour: str
    is_block: bool = True
    """In colour, a solid block takes the mark's place."""


PLAYER_TILE = Tile("@", "red")


def board(
    cells: np.ndarray, tiles: Mapping[str, Tile], width: int, height: int, plain: bool
) -> Text:
    """`cells` (rows, columns) holds keys of `tiles`, as large as fits. Anything else is floor."""
    rows, columns = cells.shape
    tall = max(1, min(height // rows, width // (2 * columns)))
    wide = 2 * tall if 2 * columns <= width else 1
    edge = int(rows * tall + 2 <= height and columns * wide + 2 <= width)
    canvas = Canvas(columns * wide + 2 * edge, rows * tall + 2 * edge)
    if edge:
        canvas.box(0, 0, canvas.width, canvas.height, "bright_black")
    for (row, column), symbol in np.ndenumerate(cells):
        x, y = edge + column * wide, edge + row * tall
        if tile := tiles.get(symbol):
            mark = "█" if tile.is_block and not plain else tile.mark
            canvas.fill(x, y, wide, tall, mark, tile.colour)
        else:
            canvas.write(x + (wide - 1) // 2, y + (tall - 1) // 2, "·", "bright_black")
    return canvas.text()
