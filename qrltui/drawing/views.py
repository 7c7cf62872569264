"""Views into an agent: its reconstructions, its latent space and its policy on the maze.

`row` picks one of `views.seeds`.
"""

from collections.abc import Callable

import numpy as np
from rich.text import Text

from ..envs.art import Art, picture
from ..envs.canvas import Canvas, centred, side_by_side, stacked
from ..envs.layout import TARGET, WALL
from ..envs.maze import MazeEnv
from ..envs.observations import Part
from ..store.recordings import Views
from .axes import Axis
from .bars import signed_bar
from .chart import Series, chart
from .look import FAINT, Look, fitted

_ARROWS = "↑↓←→"


def reconstruction(
    art: Art, views: Views, row: int, width: int, height: int, look: Look, sample: int = 0
) -> Text:
    """One observation beside what the decoder rebuilds from its latent values."""
    seen, rebuilt = views.observations[row], views.reconstructions[row]
    if not len(seen):
        return centred(Text("This agent has no autoencoder", "dim"), width, height)
    sample %= len(seen)
    tables = [
        _paired_values(art, part, seen, rebuilt, sample, width)
        for part in art.task.parts
        if part.kind != "image"
    ]
    room = height - sum(len(table.split()) for table in tables)
    images = [part for part in art.task.parts if part.kind == "image"]
    pair, half = (seen[sample], rebuilt[sample]), (width - 2) // 2
    scenes = []
    for part in images:
        # Dark pictures, such as the maze's, are brightened alike.
        brightest = max(1.25 * float(seen[:, part.span].max()), 1e-6)
        tall = max(room // len(images) - 1, 2)
        shown = [flat[part.span].reshape(part.shape) / brightest for flat in pair]
        scenes.append(_captioned([picture(one, half, tall, look.is_plain) for one in shown]))
    if art.is_cartpole and room >= 6 and half >= 12:
        scenes.append(_captioned([art.frame(flat, half, room - 2, look.is_plain) for flat in pair]))
        scenes.append(Text())
    return centred(stacked(*(centred(one, width) for one in scenes), *tables), width, height)


def _captioned(pair: list[Text]) -> Text:
    captions = (Text("seen", "cyan"), Text("rebuilt", "magenta"))
    width = pair[0].split()[0].cell_len
    return side_by_side(*map(stacked, (centred(one, width) for one in captions), pair))


def _paired_values(
    art: Art, part: Part, seen: np.ndarray, rebuilt: np.ndarray, sample: int, width: int
) -> Text:
    names = art.value_names(part)[:64]
    side = max(map(len, names)) + 1
    half = (width - side) // 2
    lines = [
        Text.assemble(
            " " * side, ("seen".center(half), "cyan"), ("rebuilt".center(half), "magenta")
        )
    ]
    for index, name in enumerate(names, part.start):
        reach = 1.0 if part.is_unit else max(float(np.abs(seen[:, index]).max()), 1e-3)
        line = Text.assemble((name.ljust(side), "dim"))
        for values, colour in ((seen, "cyan"), (rebuilt, "magenta")):
            value = values[sample, index]
            line.append(f"{value:+6.2f} " if abs(value) < 100 else f"{value:+6.0f} ")
            line.append_text(signed_bar(value / reach, half - 8, colour)).append(" ")
        lines.append(line)
    return stacked(*lines)


def latent_space(art: Art, views: Views, row: int, width: int, height: int, look: Look) -> Text:
    """Each observation at its latent values, in the colour of its likeliest action."""
    latents = np.nan_to_num(views.latents[row].astype(float), posinf=0, neginf=0)
    if not latents.size:
        return centred(Text("This agent has no latent values", "dim"), width, height)
    latents, distinct = np.unique(latents, axis=0, return_index=True)
    if latents.shape[1] == 1:
        x, y, label = latents[:, 0], views.values[row, distinct], "value by z0"
    elif latents.shape[1] == 2:
        x, y, label = latents[:, 0], latents[:, 1], "z1 by z0"
    else:
        (x, y), label = _principal_plane(latents), "PC2 by PC1"
    actions = views.probabilities[row, distinct].argmax(axis=1)
    series = [
        Series(x[actions == action], y[actions == action], name)
        for action, name in enumerate(art.task.action_names)
    ]
    return chart(series, width, height, look, x_label=label, scatter=True)


def _principal_plane(points: np.ndarray) -> np.ndarray:
    offsets = points - points.mean(axis=0)
    directions = np.linalg.svd(offsets, full_matrices=False)[2][:2]
    # A direction's sign is arbitrary; fixing it keeps the picture from flipping between updates.
    directions *= np.where(directions.sum(axis=1, keepdims=True) < 0, -1, 1)
    return np.pad(directions @ offsets.T, ((0, 2 - len(directions)), (0, 0)))


def policy_map(art: Art, views: Views, row: int, width: int, height: int, look: Look) -> Text:
    """The maze with the likeliest move and the critic's value in each cell; one for each cue."""
    maze = art.maze
    if maze is None:
        return centred(Text("Only a maze has a policy map", "dim"), width, height)
    cues = maze.states[-1][1] + 1
    if cues == 1:
        return centred(_map(maze, 0, views, row, width, height, look), width, height)
    is_wide = width // cues >= 5 * maze.layout.width or height // cues <= maze.layout.height
    size = ((width + 2) // cues - 2, height - 1) if is_wide else (width, height // cues - 1)
    maps = [
        stacked(Text(f"cue {cue}", "dim"), _map(maze, cue, views, row, *size, look))
        for cue in range(cues)
    ]
    return centred(side_by_side(*maps) if is_wide else stacked(*maps), width, height)


def _map(
    maze: MazeEnv, cue: int, views: Views, row: int, width: int, height: int, look: Look
) -> Text:
    layout = maze.layout
    wide = max(1, min(8, width // layout.width))
    tall = max(1, min(height // layout.height, wide // 2))
    canvas = Canvas(wide * layout.width, tall * layout.height)
    values = views.values[row]
    strengths = np.nan_to_num(Axis.around(values).place(values))
    for state, ((x, y), own_cue) in enumerate(maze.states):
        if own_cue != cue:
            continue
        tint = look.tint("cyan", 0.02 + 0.38 * round(strengths[state], 1))
        ground = f"on {tint}" if tint else ""
        if layout.rows[y][x] == WALL:
            ground = f"on {FAINT}"
        arrow = _ARROWS[views.probabilities[row, state].argmax()]
        value = _brief(values[state], wide - 1 if tall > 1 else wide - 2)
        lines = [arrow, value] if tall > 1 else [arrow + value if wide >= 5 else arrow]
        canvas.fill(x * wide, y * tall, wide, tall, " ", ground)
        for down, line in enumerate(lines, y * tall + (tall - len(lines)) // 2):
            shown = fitted(Text(line.center(wide) if tall > 1 else line), wide).plain
            canvas.write(x * wide, down, shown, ground)
            if arrow in shown:
                canvas.write(x * wide + shown.index(arrow), down, arrow, f"bold {ground}")
    open_cells = {cell for cell, _ in maze.states}
    for x, y in set(layout.cells(WALL)) - open_cells:
        canvas.fill(x * wide, y * tall, wide, tall, "▒", "dim")
    for x, y in layout.cells(TARGET):
        canvas.fill(x * wide, y * tall, wide, tall, " ", "reverse blue")
        canvas.write(
            x * wide + (wide - 1) // 2, y * tall + (tall - 1) // 2, "T", "bold reverse blue"
        )
    return canvas.text()


def _brief(value: float, room: int) -> str:
    """`value` with as many decimals, up to 2, as `room` allows."""
    forms = (f"{value:z.{decimals}f}" for decimals in (2, 1, 0))
    short = [f.replace("0.", ".", 1) if f.startswith(("0.", "-0.")) else f for f in forms]
    return next((form for form in short if len(form) <= room), short[-1])


VIEWS: dict[str, tuple[str, Callable[[Art, Views, int, int, int, Look], Text]]] = {
    "reconstruction": ("Reconstruction", reconstruction),
    "latent": ("Latent space", latent_space),
    "policy": ("Policy and value", policy_map),
}
