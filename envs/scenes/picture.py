"""Images as text."""

import math

import numpy as np
from rich.color import Color
from rich.style import Style
from rich.text import Text

from ..canvas import Canvas

_SHADES = " .:-=+*#%@"


def picture(image: np.ndarray, width: int, height: int, plain: bool) -> Text:
    """An image (rows, columns, channels) with values in [0, 1], as large as fits."""
    image = np.clip(np.nan_to_num(image), 0, 1)
    if image.shape[2] != 3:
        image = image.mean(axis=2, keepdims=True).repeat(3, axis=2)
    scale = min(width / image.shape[1], 2 * height / image.shape[0])
    scale = math.floor(scale) or scale
    columns = max(1, round(image.shape[1] * scale))
    rows = max(1, math.ceil(image.shape[0] * scale / 2 - 1e-9))
    canvas = Canvas(columns, rows)
    if plain:
        levels = _resized(image, rows, columns).mean(axis=2) * (len(_SHADES) - 1)
        for y, row in enumerate(levels.round().astype(int)):
            canvas.write(0, y, "".join(_SHADES[level] for level in row))
        return canvas.text()
    # Few distinct colours keep the terminal's output short.
    pixels = ((_resized(image, 2 * rows, columns) * 31).round() * 255 / 31).astype(int)
    pairs, which = np.unique(
        np.dstack([pixels[::2], pixels[1::2]]).reshape(-1, 6), axis=0, return_inverse=True
    )
    styles = [
        Style(color=Color.from_rgb(*pair[:3]), bgcolor=Color.from_rgb(*pair[3:]))
        for pair in pairs.tolist()
    ]
    for (y, x), index in np.ndenumerate(which.reshape(rows, columns)):
        canvas.write(x, y, "▀", styles[index])
    return canvas.text()


def _resized(image: np.ndarray, rows: int, columns: int) -> np.ndarray:
    """Each new pixel is the mean of the old ones that it covers."""
    for axis, size in enumerate((rows, columns)):
        starts = np.arange(size) * image.shape[axis] // size
        counts = np.maximum(np.diff(starts, append=image.shape[axis]), 1)
        image = np.add.reduceat(image, starts, axis) / np.expand_dims(counts, (1 - axis, 2))
    return image
