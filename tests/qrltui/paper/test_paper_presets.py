import re

import pytest

from qrltui.config import SETTINGS, Config
from qrltui.paper.experiments import EXPERIMENTS
from qrltui.paper.their_config import read_choices
from qrltui.plan import make_plan
from qrltui.sources import load_source, presets

PAPER = [name for name in presets() if name.startswith("paper/fig")]
FOLDERS = {
    "fig5-cartpole-qubit-joint": "CP_Qubit-3L-ColdAELowParam",
    "fig5-cartpole-qubit-frozen": "CP_Qubit-3L-HotAELowParam-noEncTrain",
    "fig5-cartpole-qumode-joint": "CartPole-AE-4-tf-function-reup-l6-v2",
    "fig5-cartpole-qumode-frozen": "CartPole-Pre-AE-4-tf-function-reup-lr-piece3-no-enc-training",
    "fig5-maze-qubit-joint": "Maze-AE-6-qubit-l5",
    "fig5-maze-qubit-frozen": "Maze-AE-6-Pre-qubit-l5-no-enc",
    "fig5-maze-qumode-joint": "Maze-AE-6-tf-function-piquasso-low-gpu-v2",
    "fig5-maze-qumode-frozen": "Maze-Pre-AE-6-tf-function-piquasso-gpu-no-enc-train-v2",
    **{f"fig6-small-l{n}": f"cp-h0-L{n}" for n in (1, 2, 3)},
    **{f"fig6-large-l{n}": f"cp-h8-L{n}" for n in (1, 2, 3)},
    "fig7-maze-qumode-l3": "Maze-AE-6-piquasso-low-4-l3",
    "fig7-maze-qumode-l6": "Maze-AE-6-piquasso-low-4-l6",
    "fig7-maze-cnn-731": "Maze-CNN-CAE-V3-L3-qumode",
    "fig7-maze-cnn-974": "Maze-CNN-CAE-V3-L6-qumode",
}
PARAMETERS = {
    "fig5-maze-qubit-joint": 1414 + 2057 + 90,
    "fig6-small-l1": 10 + 12 + 6,
    "fig6-large-l3": 58 + 60 + 18,
    **{f"fig7-maze-qumode-l{n}": size for n, size in ((1, 487), (3, 675), (6, 957))},
    **{f"fig7-maze-qubit-l{n}": size for n, size in ((1, 491), (3, 539), (5, 587))},
    **{f"fig7-maze-cnn-{size}": size for size in (519, 731, 974, 517, 556, 609)},
}


def plan(choices):
    return make_plan(choices | {"run.memory_gb": 1000})


@pytest.mark.parametrize("name", FOLDERS)
def test_a_preset_is_what_the_authors_config_says(published, name):
    theirs = read_choices(published / "experiments" / FOLDERS[name] / "config.json")
    ours = load_source(f"paper/{name}")
    length = {key: ours[key] for key in ("run.episodes", "run.steps")}
    wanted, found = (plan(one).config.as_choices() for one in (theirs | length, ours))
    assert found == wanted


@pytest.mark.parametrize("name", PARAMETERS)
def test_parameter_counts_are_the_papers(name):
    assert plan(load_source(f"paper/{name}")).blueprint.agent_parameters == PARAMETERS[name]


def test_the_experiments_use_every_paper_preset():
    variants = [
        f"paper/{figure}-{name}"
        for figure, experiment in EXPERIMENTS.items()
        for names in experiment.panels.values()
        for name in names
    ]
    assert sorted(variants) == sorted(PAPER)


@pytest.mark.parametrize("name", PAPER)
def test_no_learning_setting_is_left_to_the_defaults(name):
    needed = {key for key in SETTINGS if re.match(r"(learner|critic|pretrain)\.", key)}
    assert set(filter(Config().uses, needed)) - load_source(name).keys() <= {"critic.image_side"}
