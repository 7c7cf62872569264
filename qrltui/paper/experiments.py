"""The paper's three experiments, and the forms in which they can be run."""

from dataclasses import dataclass

from ..analysis.comparison import Recipe
from ..config import Choices
from ..sources import load_source


@dataclass(frozen=True)
class Experiment:
    claim: str
    recipe: Recipe
    panels: dict[str, tuple[str, ...]]
    """The variants that are compared with each other. A variant is paper/<figure>-<variant>."""


_FIG5_TASKS = ("cartpole-qubit", "cartpole-qumode", "maze-qubit", "maze-qumode")
_FIG7_CONTROLS = {
    "qumode-l1": 519,
    "qumode-l3": 731,
    "qumode-l6": 974,
    "qubit-l1": 517,
    "qubit-l3": 556,
    "qubit-l5": 609,
}
EXPERIMENTS = {
    "fig5": Experiment(
        "Joint training reaches 90% of the optimum, and a frozen autoencoder does not.",
        Recipe(window=100, threshold=0.9),
        {task: (f"{task}-joint", f"{task}-frozen") for task in _FIG5_TASKS},
    ),
    "fig6": Experiment(
        "One layer never learns, two only with the large autoencoder, three with both.",
        Recipe(window=50, threshold=0.95),
        {"cartpole": tuple(f"{size}-l{n}" for size in ("small", "large") for n in (1, 2, 3))},
    ),
    "fig7": Experiment(
        "Photonic agents need fewer episodes than a CNN of the same size.",
        Recipe(window=100, threshold=0.995),
        {row: (f"maze-{row}", f"maze-cnn-{size}") for row, size in _FIG7_CONTROLS.items()},
    ),
}


def variant_choices(figure: str, variant: str, quick: bool, corrected: bool) -> Choices:
    choices = load_source(f"paper/{figure}-{variant}")
    if corrected:
        choices |= _corrections(choices)
    return choices | _shortcuts(figure, choices) if quick else choices


def _corrections(choices: Choices) -> Choices:
    """Solid walls, an output scale, a converged cutoff and a properly pretrained control."""
    corrections: Choices = {
        "env.solid_walls": True,
        "circuit.output_scale": True,
        "circuit.fixed_cutoff": False,
        "circuit.norm_weight": 1.0,
        "pretrain.divide_by": 1.0,
        "pretrain.schedule": "fast",
        "pretrain.epochs": 200,
    }
    if not _is_maze(choices):
        # A sigmoid cannot rebuild CartPole's negative values, however long it is pretrained.
        corrections["autoencoder.output_activation"] = "linear"
    return corrections


def _shortcuts(figure: str, choices: Choices) -> Choices:
    return {"run.seeds": 3}


def _is_maze(choices: Choices) -> bool:
    return bool(choices["env.id"] != "CartPole-v1")
