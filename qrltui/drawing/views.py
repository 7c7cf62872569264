"""Views into an agent: its reconstructions, its latent space and its policy map.

`row` picks one of `views.seeds`.
"""

from collections.abc import Callable

import numpy as np
from rich.text import Text

from ..envs.art import Art, picture
from ..envs.canvas import centred, side_by_side, stacked
from ..envs.observations import Part
from ..envs.task import Task
from ..store.recordings import Views
from .agent_art import AgentArt
from .bars import signed_bar
from .chart import Series, chart
from .look import Look
from .policy_map import policy_map


def reconstruction(
    art: Art, views: Views, row: int, width: int, height: int, look: Look, sample: int = 0
) -> Text:
    """One observation beside what the decoder rebuilds from its latent values."""
    seen, rebuilt = views.observations[row], views.reconstructions[row]
    if not len(seen):
        return centred(Text("This agent has no decoder", "dim"), width, height)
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
    """Each observation at its latent values, in the colour of the action that it prefers.

    Of a team, this shows the first actor.
    """
    own = views.latents[row, :, : views.latents.shape[2] // art.task.actors]
    latents = np.nan_to_num(own.astype(float), posinf=0, neginf=0)
    if not latents.size:
        return centred(Text("This agent has no latent values", "dim"), width, height)
    latents, distinct = np.unique(latents, axis=0, return_index=True)
    outputs, values = views.outputs[row, distinct], views.values[row, distinct]
    if latents.shape[1] == 1 and np.isnan(values).all():
        x, y, label = latents[:, 0], outputs[:, 0], f"{art.task.action_names[0]} by z0"
    elif latents.shape[1] == 1:
        x, y, label = latents[:, 0], values, "value by z0"
    elif latents.shape[1] == 2:
        x, y, label = latents[:, 0], latents[:, 1], "z1 by z0"
    else:
        (x, y), label = _principal_plane(latents), "PC2 by PC1"
    names, groups = _preferences(art.task, outputs)
    series = [Series(x[groups == at], y[groups == at], name) for at, name in enumerate(names)]
    return chart(series, width, height, look, x_label=label, scatter=True)


def _preferences(task: Task, outputs: np.ndarray) -> tuple[list[str], np.ndarray]:
    """Named groups, and each row's: its action, or a third of the first dimension's range."""
    if not task.is_continuous:
        names = list(task.own_action_names)
        return names, outputs[:, : len(names)].argmax(axis=1)
    edges = np.linspace(*task.action_bounds[0], 4)[1:3]
    names = [f"{task.action_names[0]} < {edges[0]:.2g}", "between", f"> {edges[1]:.2g}"]
    return names, np.digitize(outputs[:, 0], edges)


def _principal_plane(points: np.ndarray) -> np.ndarray:
    offsets = points - points.mean(axis=0)
    directions = np.linalg.svd(offsets, full_matrices=False)[2][:2]
    # A direction's sign is arbitrary; fixing it keeps the picture from flipping between updates.
    directions *= np.where(directions.sum(axis=1, keepdims=True) < 0, -1, 1)
    return np.pad(directions @ offsets.T, ((0, 2 - len(directions)), (0, 0)))


VIEWS: dict[str, tuple[str, Callable[[AgentArt, Views, int, int, int, Look], Text]]] = {
    "reconstruction": ("Reconstruction", reconstruction),
    "latent": ("Latent space", latent_space),
    "policy": ("Policy and value", policy_map),
}
