import pytest

from qrltui.sources import combine

ROOM = {"env.id": "MiniGrid-Empty-8x8-v0"}


@pytest.mark.parametrize(
    ("source", "overrides", "is_standardized"),
    [
        (None, ROOM, True),
        ("cartpole-qubit", ROOM, True),
        ("minigrid-reservoir", ROOM, True),
        ("minigrid-mps", {"learner.type": "ppo"}, True),
        (None, ROOM | {"env.standardize": False}, False),
        (None, ROOM | {"learner.type": "evolution"}, False),
        ("paper/liu-minigrid", {}, False),
        ("paper/liu-minigrid", ROOM, False),
        ("minigrid-reservoir", {"env.id": "Acrobot-v1"}, False),
    ],
)
def test_gradient_learners_standardize_minigrid(source, overrides, is_standardized):
    assert combine(source, overrides).get("env.standardize", False) is is_standardized


@pytest.mark.parametrize(("line", "expected"), [("", True), ("standardize = false", False)])
def test_a_file_gets_the_default_unless_it_chooses(tmp_path, line, expected):
    (path := tmp_path / "own.toml").write_text(f'[env]\nid = "{ROOM["env.id"]}"\n{line}')
    assert combine(path, {})["env.standardize"] is expected
