"""The paper's three experiments, and the forms in which they can be run."""

from dataclasses import dataclass

from ..analysis.comparison import Recipe
from ..config import Choices
from ..envs.catalogue import MAZES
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
# Raw pictures barely differ from each other, which stalls learning for many episodes.
_CENTRED_PICTURES = {"env.normalize": True}


def variant_choices(figure: str, variant: str, quick: bool, corrected: bool) -> Choices:
    choices = load_source(f"paper/{figure}-{variant}")
    if quick:
        choices |= _shortcuts(choices)
    if corrected:
        choices |= _corrections(choices)
    if (quick or corrected) and figure == "fig5" and _is_maze(choices) and _is_photonic(choices):
        choices |= _bounded_inputs(choices) | ({"run.episodes": 400} if quick else {})
    return choices


def _shortcuts(choices: Choices) -> Choices:
    """The same networks and circuits, with fewer seeds and episodes and cheaper updates.

    Both variants of a panel get the same rates, minibatch and length.
    """
    shortcuts: Choices = {"run.seeds": 3, "run.episodes": 5000}
    if _is_maze(choices):
        shortcuts |= {"run.episodes": 1000, **_CENTRED_PICTURES}
        shortcuts |= {"pretrain.schedule": "fast", "pretrain.epochs": 20}
        shortcuts |= _larger_steps(minibatch=224, rate=2.5e-3)
        shortcuts |= _low_energy(choices) if _is_photonic(choices) else {}
    elif _is_photonic(choices):
        shortcuts |= {"run.episodes": 1200, "circuit.cutoff": 10}
        shortcuts |= _larger_steps(minibatch=128, rate=1e-3)
    return shortcuts


def _larger_steps(minibatch: int, rate: float) -> Choices:
    return {
        "learner.minibatch": minibatch,
        "learner.learning_rate": rate,
        "critic.learning_rate": rate,
    }


def _corrections(choices: Choices) -> Choices:
    """Solid walls, an output scale, a converged cutoff and a properly pretrained control."""
    corrections: Choices = {
        "circuit.output_scale": True,
        "circuit.initial_scale": 4.0,
        "pretrain.divide_by": 1.0,
        "pretrain.schedule": "fast",
        "pretrain.epochs": 60 if _is_maze(choices) else 200,
    }
    if _is_maze(choices):
        corrections |= {"env.solid_walls": True, **_CENTRED_PICTURES}
    else:
        # A sigmoid cannot rebuild CartPole's negative values, however long it is pretrained.
        corrections["autoencoder.output_activation"] = "linear"
    if _is_photonic(choices):
        corrections |= _low_energy(choices) | {"circuit.fixed_cutoff": False}
    return corrections


def _low_energy(choices: Choices) -> Choices:
    """At the runs' energies a small cutoff loses all the norm, and a converged one is too dear."""
    return {
        "circuit.norm_weight": 1.0,
        "circuit.squeezing": 0.0,
        "circuit.input_scale": round(1 / max(choices["circuit.layers"], 3), 3),
        "circuit.cutoff": 6 if _is_maze(choices) else 10,
    }


def _bounded_inputs(choices: Choices) -> Choices:
    """A frozen encoder cannot learn to use less energy, and pretraining leaves its values large.

    All layers together then displace a mode by 0.5 at most, which cutoff 6 holds.
    """
    scale = round(0.5 / choices["circuit.layers"], 3)
    return {"autoencoder.latent_activation": "tanh", "circuit.input_scale": scale}


def _is_maze(choices: Choices) -> bool:
    return choices["env.id"] in MAZES


def _is_photonic(choices: Choices) -> bool:
    return bool(choices["circuit.backend"] == "qumode")
