"""The monitor's panes: what each means, and where it goes on each tab."""

from ..drawing.curves import METRIC_TITLES, drawn_metrics
from ..drawing.policy_map import MAPPED
from ..drawing.views import VIEWS
from ..plan import Plan
from .board import Rows
from .curve_page import CURVE_MEANING

TITLES = METRIC_TITLES | {name: title for name, (title, _) in VIEWS.items()}
TITLES |= {"curve": "Return", "play": "Playing now", "circuit": "Circuit"}
TITLES |= {"facts": "Run", "log": "Log", "search": "Search"}
MEANINGS = {
    "ppo_loss": (
        "The clipped surrogate with the entropy bonus, negated. It hovers near 0 even while the "
        "agent improves, because each update is measured against the policy before it."
    ),
    "policy_loss": (
        "Each action's log probability times its advantage, with the entropy bonus, negated. "
        "Its level says little; wild swings suggest too high a rate."
    ),
    "q_loss": (
        "The error of the action values on replayed steps. It jumps whenever the target network "
        "is renewed, and need not fall while the agent improves."
    ),
    "q_value": (
        "The mean value of the replayed actions, in units of reward. A rise past any discounted "
        "return that is possible means that the values diverge."
    ),
    "epsilon": "The chance of a random action in training, which holds the training return down.",
    "staleness": (
        "The RMS distance between a worker's copy and the shared model when its gradient is "
        "applied. It grows with the workers and the rate."
    ),
    "best_fitness": "The mean return of a generation's best member. Luck flatters it.",
    "parent_fitness": "The mean fitness of the best members, which have all the children.",
    "mean_fitness": "The mean return of the whole population, which mutation holds below the best.",
    "diversity": (
        "The RMS spread of the population's weights. It falls towards the mutation's size when "
        "all parents are of one family."
    ),
    "ae_loss": (
        "How far reconstructions are from observations. It may rise while the policy pulls the "
        "latent space towards what matters for acting; c_AE sets the balance."
    ),
    "critic_loss": ("The squared error of the value estimates. It often rises as returns grow."),
    "entropy": (
        "How undecided the policy is, from ln(actions) down to 0; for continuous actions it has "
        "no floor. An early fall ends exploration."
    ),
    "kl": ("How far one update moves the policy. Spikes above about 0.05 suggest too high a rate."),
    "kept_norm": (
        "The share of the photonic state that lies under the cutoff. Below 0.99, results "
        "describe the truncation and not the circuit."
    ),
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
# Each learner reports one of these on how much it explores.
_EXPLORING = ("entropy", "epsilon", "diversity")


def tab_rows(tab: str, is_large: bool, plan: Plan | None) -> Rows:
    """A small screen gets fewer panes, not smaller ones."""
    metrics = drawn_metrics(plan) if plan else []
    absent = set() if plan and plan.config.env.id in MAPPED else {"policy"}
    if plan and not plan.blueprint.has_autoencoder:
        absent.add("reconstruction")
    exploring = {name: 9 for name in metrics if name in _EXPLORING}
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
