"""The builder's rows, generated from the config."""

import math
from dataclasses import dataclass
from itertools import groupby

from rich.text import Text

from ..agents.settings import PartSettings
from ..config import SETTINGS, Setting, find_setting, format_value
from ..drawing.look import fitted, wrapped
from ..envs.catalogue import BUILT_IN
from .draft import NAME, Draft

SOURCE, ADVANCED, TRAIN = "source", "advanced", "train"
MAIN = {
    "env.id": "Environment",
    "learner.type": "Learner",
    "autoencoder.type": "Autoencoder",
    "autoencoder.latent": "Latent size",
    "circuit.backend": "Backend",
    "circuit.layers": "Layers",
    "memory.type": "Memory",
    "search.type": "Search",
    "autoencoder.c_ae": "c_AE",
    "run.seeds": "Seeds",
    "run.steps": "Steps",
}
_HELP = {
    SOURCE: "A preset, a TOML file or an earlier run. The rows below change it.",
    NAME: "The run's folder. A / puts it in a group.",
    ADVANCED: "Every other setting that this learner uses.",
    TRAIN: "Training runs in the background, and goes on if the workbench is closed.",
}
_PARTS = "autoencoder.parts"
_LADDER = (1, 2, 5)


@dataclass(frozen=True)
class Field:
    key: str
    label: str

    @property
    def setting(self) -> Setting | None:
        return None if self.key in _HELP else find_setting(self.key)

    @property
    def help(self) -> str:
        return self.setting.help if self.setting else _HELP[self.key]

    @property
    def options(self) -> tuple[str, ...]:
        if self.key == "env.id":
            return tuple(BUILT_IN)
        if self.setting and isinstance(self.setting.default, bool):
            return ("true", "false")
        return self.setting.options if self.setting else ()

    def label_width(self, width: int) -> int:
        is_main = self.key in MAIN or self.key in _HELP
        return min(13 if is_main else max(len(self.label) + 1, 21), max(width - 6, 1))


def form_rows(draft: Draft, show_advanced: bool, width: int) -> list[Field | Text]:
    """The fields, with the draft's problem under the one that it is about."""
    rows: list[Field | Text] = [Field(SOURCE, "Start from"), Field(NAME, "Name")]
    rows += [Field(key, label) for key, label in MAIN.items() if _is_shown(draft, key)]
    rows += [Field(TRAIN, "Train"), Field(ADVANCED, "Advanced")]
    if show_advanced:
        for section, keys in groupby(_advanced_keys(draft), lambda key: key.rpartition(".")[0]):
            rows += [Text(), Text(section, "bold magenta")]
            rows += [Field(key, key.rpartition(".")[2]) for key in keys]
    if draft.problem:
        field = problem_field(draft, rows)
        is_own = field.key == draft.problem.key
        reason = draft.problem.reason if is_own else str(draft.problem)
        after = rows.index(field) + 1
        rows[after:after] = wrapped(Text(reason, "red"), width).split()
    return rows


def problem_field(draft: Draft, rows: list[Field | Text]) -> Field:
    """The field that the draft's problem is about, or else the Train row."""
    fields = {row.key: row for row in rows if isinstance(row, Field)}
    return fields.get(str(draft.problem and draft.problem.key), fields[TRAIN])


def _advanced_keys(draft: Draft) -> list[str]:
    keys = [key for key in SETTINGS if key not in MAIN and key != _PARTS]
    parts = draft.plan.config.autoencoder.parts if draft.plan else {}
    own = [f"{_PARTS}.{part}.{name}" for part in parts for name in PartSettings.model_fields]
    end = max(at for at, key in enumerate(keys) if key.startswith("autoencoder.")) + 1
    return [key for key in keys[:end] + own + keys[end:] if _is_shown(draft, key)]


def _is_shown(draft: Draft, key: str) -> bool:
    return draft.learner.uses(key) or (draft.problem is not None and draft.problem.key == key)


def draw_field(draft: Draft, field: Field, width: int, show_advanced: bool) -> Text:
    if field.key == TRAIN:
        if draft.problem:
            return Text("Train: blocked", "dim")
        return Text.assemble((" Train ", "bold reverse green"), ("  or press t", "dim"))
    if field.key == ADVANCED:
        return Text(f"{'−' if show_advanced else '+'} Advanced")
    is_wrong = draft.problem is not None and draft.problem.key == field.key
    label = fitted(Text(field.label, "red" if is_wrong else "dim"), field.label_width(width))
    if field.key == SOURCE:
        return Text.assemble(label, draft.origin, (" ▾", "dim"))
    value = draft.value(field.key)
    shown = f"{value:,}" if type(value) is int else format_value(value)
    is_changed = draft.is_changed(field.key)
    style = "bold red" if is_wrong else "bold yellow" if is_changed else ""
    line = Text.assemble(label, (" ".join(shown.split()), style))
    is_derived = field.key == NAME or (field.setting is not None and field.setting.is_derived)
    is_automatic = is_derived and not is_changed and field.key not in draft.choices
    marks = " ▾" * (len(field.options) > 2) + " *" * is_changed
    if is_automatic and line.cell_len + len(marks) + 5 <= width:
        marks += " auto"
    return line.append(marks if shown else marks.lstrip(), "dim")


def stepped(draft: Draft, field: Field, by: int) -> str | None:
    """The text of the next value up or down, for a field that has such an order."""
    value = draft.value(field.key) if field.setting else None
    if options := field.options:
        now = format_value(value)
        return options[(options.index(now) + by) % len(options) if now in options else 0]
    if field.setting is None or type(value) not in (int, float) or not math.isfinite(value or 0):
        return None
    assert value is not None
    is_whole = isinstance(field.setting.default, int)
    if is_whole and value < 1000:
        return str(max(0, round(value) + by))
    if value <= 0:
        return "0.001" if by > 0 else None
    power = math.floor(math.log10(value))
    rungs = [float(f"{rung}e{p}") for p in range(power - 1, power + 2) for rung in _LADDER]
    rung = min(r for r in rungs if r > value) if by > 0 else max(r for r in rungs if r < value)
    return format_value(round(rung) if is_whole else rung)
