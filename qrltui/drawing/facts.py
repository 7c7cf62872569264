"""Everything that is known about a run, to scroll through."""

from itertools import groupby

from rich.text import Text

from ..config import format_value
from ..envs.canvas import side_by_side, stacked
from ..plan import Plan
from ..store.status import Status
from ..text import counted, format_return
from .look import wrapped
from .pipeline import pipeline
from .status import notices

_MOST_SEEDS = 64


def run_facts(plan: Plan, status: Status, width: int) -> Text:
    blocks = [wrapped(notice, width) for notice in notices(status)]
    blocks += [pipeline(plan, width), Text(), Text("Seeds", "bold")]
    for seed in status.seeds[:_MOST_SEEDS]:
        line = Text.assemble((f"  {seed.seed:<12}", "dim"), f"{format_return(seed.mean_return):>7}")
        line.append(f"  after {counted(seed.episodes, 'episode')}", "dim")
        if seed.diverged_at is not None:
            line.append(f", diverged at step {seed.diverged_at:,}", "yellow")
        blocks.append(line.append(f", kept norm {seed.kept_norm:.4f}" if seed.kept_norm else ""))
    if len(status.seeds) > _MOST_SEEDS:
        blocks.append(Text(f"  and {len(status.seeds) - _MOST_SEEDS:,} more", "dim"))
    if status.device:
        versions = ", ".join(f"{name} {version}" for name, version in status.versions.items())
        blocks += [
            Text(),
            wrapped(
                Text(f"{status.engine} on {status.device}. {status.device_reason} {versions}"),
                width,
            ),
        ]
    settings = [entry for entry in plan.config.as_choices().items() if plan.config.uses(entry[0])]
    for section, entries in groupby(settings, lambda entry: entry[0].rpartition(".")[0]):
        blocks += [Text(), Text(section, "bold")]
        for key, value in entries:
            name, shown = Text(f"  {key.rpartition('.')[2]:<21}", "dim"), Text(format_value(value))
            fits = shown.cell_len <= width - 24
            blocks.append(
                Text.assemble(name, " ", shown)
                if fits
                else side_by_side(name, wrapped(shown, width - 24), gap=1)
            )
    return stacked(*blocks)
