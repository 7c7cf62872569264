"""The monitor's panes: what each means, and where it goes on each tab."""

from ..drawing.curves import METRIC_TITLES
from ..drawing.views import VIEWS
from .board import Rows
from .curve_page import CURVE_MEANING

TITLES = METRIC_TITLES | {name: title for name, (title, _) in VIEWS.items()}
TITLES |= {"curve": "Return", "play": "Playing now", "circuit": "Circuit"}
TITLES |= {"facts": "Run", "log": "Log"}
MEANINGS = {
    "ppo_loss": (
        "The clipped surrogate with the entropy bonus, negated. It hovers near 0 even while the "
        "agent improves, because each update is measured against the policy before it."
    ),
    "ae_loss": (
        "How far reconstructions are from observations. It may rise while the policy pulls the "
        "latent space towards what matters for acting; c_AE sets the balance."
    ),
    "critic_loss": ("The squared error of the value estimates. It often rises as returns grow."),
    "entropy": (
        "How undecided the policy is, from ln(actions) down to 0. An early fall to 0 ends "
        "exploration."
    ),
    "kl": ("How far one update moves the policy. Spikes above about 0.05 suggest too high a rate."),
    "kept_norm": (
        "The share of the photonic state that lies under the cutoff. Below 0.99, results "
        "describe the truncation and not the circuit."
    ),
    "curve": CURVE_MEANING,
    "play": (
        "The most recent training episode, so its actions are sampled. The bars are the policy's "
        "probabilities. CartPole's lean is drawn 2.5 times as large as it is."
    ),
    "circuit": (
        "The policy. Latent values z enter through the encoding gates, and each action's "
        "readout comes from one wire. Depth is the longest chain of gates."
    ),
    "reconstruction": (
        "An observation, and what the decoder rebuilds from its latent values alone. What is "
        "missing on the right is what the encoder has dropped."
    ),
    "latent": (
        "Observations at their latent values, coloured by the likeliest action. More than two "
        "values are projected onto their first two principal components, PC1 and PC2."
    ),
    "policy": (
        "For each cell, the likeliest move and the critic's value. Cells that the agent no "
        "longer visits are not trained, so they may point anywhere."
    ),
    "facts": "The agent, each seed's score, and every setting.",
    "log": "The end of worker.log.",
}
TABS = ("Overview", "Losses", "Inside", "Circuit", "Details")


def tab_rows(tab: str, is_large: bool, absent: set[str]) -> Rows:
    """A small screen gets fewer panes, not smaller ones."""
    metrics = [name for name in METRIC_TITLES if name not in absent]
    inside = {"reconstruction": 1, "latent": 1, "policy": 1}
    rows: dict[str, Rows] = {
        "Overview": [(11, {"curve": 11, "play": 9}), (9, {"circuit": 11, "entropy": 9})],
        "Losses": [(1, dict.fromkeys(half, 1)) for half in (metrics[:3], metrics[3:])],
        "Inside": [(11, {"reconstruction": 9, "policy": 11}), (9, {"latent": 1})],
        "Circuit": [(1, {"circuit": 1})],
        "Details": [(13, {"facts": 1}), (7, {"log": 1})],
    }
    if "policy" in absent:
        rows["Inside"] = [(1, {"reconstruction": 1, "latent": 1})]
    if is_large:
        rows["Overview"] = [
            (13, {"curve": 2, "play": 1}),
            (8, dict.fromkeys(metrics, 1)),
            (11, inside),
            (9, {"circuit": 1}),
        ]
        rows["Details"] = [(1, {"facts": 3, "log": 2})]
    return [
        (height, {name: width for name, width in row.items() if name not in absent})
        for height, row in rows[tab]
    ]
