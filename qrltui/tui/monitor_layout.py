"""The monitor's panes: what each means, and where it goes on each tab."""

from ..agents.learners.catalog import DRAWN_METRICS
from ..drawing.curves import METRIC_TITLES, drawn_metrics
from ..drawing.policy_map import MAPPED
from ..drawing.views import VIEWS
from ..plan import Plan
from .board import Rows
from .curve_page import CURVE_MEANING

TITLES = METRIC_TITLES | {name: title for name, (title, _) in VIEWS.items()}
TITLES |= {"curve": "Return", "play": "Playing now", "circuit": "Circuit"}
TITLES |= {"facts": "Run", "log": "Log", "search": "Search"}
MEANINGS = {name: metric.meaning for name, metric in DRAWN_METRICS.items()} | {
    "curve": CURVE_MEANING,
    "play": (
        "The most recent training episode, so the agent explores. The bars are its actions' "
        "probabilities, values (DQN) or scores (evolution). A continuous action is ● between its "
        "bounds, and its mean ○. CartPole's lean is drawn 2.5 times as large as it is."
    ),
    "circuit": (
        "Latent values z enter through the encoding gates, and the readouts at the end give the "
        "outputs. A quantum critic runs the same gates with weights of its own. Depth is the "
        "longest chain of gates."
    ),
    "reconstruction": (
        "An observation, and what the decoder rebuilds from its latent values alone. What is "
        "missing on the right is what the encoder has dropped."
    ),
    "latent": (
        "Observations at their latent values, coloured by the preferred action. More than two "
        "values are projected onto their first two principal components, PC1 and PC2. An agent "
        "with memory sees each as the first of an episode. Of a team, this is the first actor."
    ),
    "policy": (
        "For each cell, the preferred move and its value: the critic's, or for DQN the highest "
        "action value. Cells that the agent no longer visits are not trained, so they may point "
        "anywhere."
    ),
    "search": (
        "Evolution: each candidate's mean training return against its entanglers; none beats one "
        "on the front in both. Otherwise the structure weights: each operation's chance, or each "
        "candidate's factor in the sum. The circuit shown is the one that is ahead."
    ),
    "facts": "The agent, each seed's score, and every setting that its learner uses.",
    "log": "The end of worker.log.",
}
TABS = ("Overview", "Losses", "Inside", "Circuit", "Details")


def tab_rows(tab: str, is_large: bool, plan: Plan | None) -> Rows:
    """A small screen gets fewer panes, not smaller ones."""
    metrics = drawn_metrics(plan) if plan else []
    absent = set() if plan and plan.config.env.id in MAPPED else {"policy"}
    if plan and not plan.blueprint.has_autoencoder:
        absent.add("reconstruction")
    exploring = {name: 9 for name in metrics if DRAWN_METRICS[name].explores}
    half = (len(metrics) + 1) // 2
    # Until the plan has been read, the return stands in for the metrics.
    losses = (metrics[:half] or ["curve"], metrics[half:])
    inside = {"reconstruction": 1, "latent": 1, "policy": 1}
    rows: dict[str, Rows] = {
        "Overview": [(11, {"curve": 11, "play": 9}), (9, {"circuit": 11} | exploring)],
        "Losses": [(1, dict.fromkeys(row, 1)) for row in losses],
        "Inside": [(11, {"reconstruction": 9, "policy": 11}), (9, {"latent": 1})],
        "Circuit": [(1, {"circuit": 1})],
        "Details": [(13, {"facts": 1}), (7, {"log": 1})],
    }
    if absent:
        rows["Inside"] = [(1, inside)]
    if is_large:
        rows["Overview"] = [
            (13, {"curve": 2, "play": 1}),
            (8, dict.fromkeys(metrics, 1)),
            (11, inside),
            (9, {"circuit": 1}),
        ]
        rows["Details"] = [(1, {"facts": 3, "log": 2})]
    if plan and plan.blueprint.structure:
        last = {"search": 1, "circuit": 1} if is_large else {"search": 1}
        rows["Overview"] = [*rows["Overview"][:-1], (11, last)]
        rows["Circuit"] = [(1, {"search": 1}), (1, {"circuit": 1})]
    return [
        (height, {name: width for name, width in row.items() if name not in absent})
        for height, row in rows[tab]
    ]
