"""The settings in which runs differ."""

from rich.cells import cell_len
from rich.text import Text

from ..config import Config, format_value
from ..envs.canvas import stacked
from .look import colour_of, fitted


def differing_settings(configs: dict[str, Config]) -> dict[str, list[str]]:
    """For each key whose value differs, the value in each config."""
    choices = [config.as_choices() for config in configs.values()]
    keys = dict.fromkeys(key for one in choices for key in one)
    values = {k: [format_value(one[k]) if k in one else "-" for one in choices] for k in keys}
    return {key: row for key, row in values.items() if len(set(row)) > 1}


def differences(configs: dict[str, Config], width: int) -> Text:
    """A column for each run, in the colour of its curve; more runs than fit go on below."""
    rows = differing_settings(configs)
    if not rows:
        return Text("The settings are the same.", "dim")
    names, side = list(configs), min(max(map(len, rows)) + 1, width // 2)
    widest = max(cell_len(text) for row in (names, *rows.values()) for text in row)
    across = max(1, min(len(names), (width - side) // min(widest + 1, 16)))
    room = min(widest + 2, (width - side) // across - 1)
    blocks = []
    for start in range(0, len(names), across):
        shown = range(start, min(start + across, len(names)))
        table = {"": [Text(names[at], f"bold {colour_of(at)}") for at in shown]}
        table |= {key: [Text(row[at]) for at in shown] for key, row in rows.items()}
        lines = [
            Text(" ").join([fitted(Text(key, "dim"), side), *(fitted(c, room) for c in cells)])
            for key, cells in table.items()
        ]
        blocks.append(stacked(*lines))
    return stacked(Text("\n\n").join(blocks))
