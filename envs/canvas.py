"""A grid of styled characters. It stands in the lowest layer because every drawing uses it."""

from itertools import groupby

import numpy as np
from rich.style import StyleType
from rich.text import Span, Text

DOTS_ACROSS, DOTS_DOWN = 2, 4
BRAILLE = 0x2800
_BRAILLE_BITS = np.array([[1, 8], [2, 16], [4, 32], [64, 128]])


class Canvas:
    """Positions are (x, y) from the top left. What falls outside is left out."""

    def __init__(self, width: int, height: int) -> None:
        self.width, self.height = max(width, 0), max(height, 0)
        self.characters = [[" "] * self.width for _ in range(self.height)]
        self.styles: list[list[StyleType]] = [[""] * self.width for _ in range(self.height)]

    def write(self, x: int, y: int, text: str, style: StyleType = "") -> None:
        start, end = max(x, 0), min(x + len(text), self.width)
        if 0 <= y < self.height and start < end:
            self.characters[y][start:end] = text[start - x : end - x]
            self.styles[y][start:end] = [style] * (end - start)

    def fill(self, x: int, y: int, width: int, height: int, mark: str, style: StyleType) -> None:
        for row in range(y, y + height):
            self.write(x, row, mark * width, style)

    def box(self, x: int, y: int, width: int, height: int, style: StyleType) -> None:
        self.write(x, y, f"╭{'─' * (width - 2)}╮", style)
        self.write(x, y + height - 1, f"╰{'─' * (width - 2)}╯", style)
        for side in (x, x + width - 1):
            self.fill(side, y + 1, 1, height - 2, "│", style)

    def text(self) -> Text:
        spans, start = [], 0
        for styles in self.styles:
            for style, run in groupby(styles):
                end = start + len(list(run))
                spans += [Span(start, end, style)] if style else []
                start = end
            start += 1
        plain = "\n".join(map("".join, self.characters))
        return Text(plain, no_wrap=True, overflow="crop", spans=spans)


def stacked(*blocks: Text) -> Text:
    return Text("\n", no_wrap=True, overflow="crop").join(blocks)


def side_by_side(*blocks: Text, gap: int = 2) -> Text:
    columns = [block.split(allow_blank=True) for block in blocks]
    lines = [Text() for _ in range(max(map(len, columns)))]
    edge = 0
    for column in columns:
        for line, piece in zip(lines, column, strict=False):
            line.pad_right(edge - line.cell_len)
            line.append_text(piece)
        edge += max(piece.cell_len for piece in column) + gap
    return stacked(*lines)


def centred(block: Text, width: int, height: int = 0) -> Text:
    lines = block.split(allow_blank=True)
    margin = max(0, (width - max(line.cell_len for line in lines)) // 2)
    for line in lines:
        line.pad_left(margin)
    return stacked(*[Text()] * ((height - len(lines)) // 2), *lines)


def joined(x: np.ndarray, y: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Points no more than 1 apart along the path through (x, y). A NaN breaks the path."""
    lengths = np.nan_to_num(np.ceil(np.maximum(abs(np.diff(x)), abs(np.diff(y))))).astype(int)
    segment = np.repeat(np.arange(len(lengths)), lengths)
    share = (np.arange(len(segment)) - (np.cumsum(lengths) - lengths)[segment]) / lengths[segment]
    between = [along[segment] + share * np.diff(along)[segment] for along in (x, y)]
    return np.concatenate([x, between[0]]), np.concatenate([y, between[1]])


def braille(x: np.ndarray, y: np.ndarray, width: int, height: int) -> list[tuple[int, int, str]]:
    """(column, row, character) of the cells that show the dots (x, y) on width × height cells."""
    dots = np.zeros((height * DOTS_DOWN, width * DOTS_ACROSS), bool)
    x, y = np.round(x), np.round(y)
    inside = (x >= 0) & (x < dots.shape[1]) & (y >= 0) & (y < dots.shape[0])
    dots[y[inside].astype(int), x[inside].astype(int)] = True
    cells = dots.reshape(height, DOTS_DOWN, width, DOTS_ACROSS)
    codes = (cells * _BRAILLE_BITS[:, None, :]).sum(axis=(1, 3))
    return [(c, r, chr(BRAILLE + codes[r, c])) for r, c in np.argwhere(codes).tolist()]
