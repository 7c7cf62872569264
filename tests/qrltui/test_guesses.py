"""What a newcomer types is understood, or answered with what to type."""

import pytest
from typer.testing import CliRunner

from qrltui.cli import app
from qrltui.config import validate
from qrltui.envs.errors import InputError


def invoke(line):
    return CliRunner().invoke(app, line.split(), catch_exceptions=False)


@pytest.mark.parametrize(
    ("line", "hint"),
    [
        ("train cartpole", "Did you mean 'cartpole-qubit'"),
        ("train night/5", "give its folder: runs/NAME"),
        ("train cartpole-qubit --qubits 4", "--latent N"),
        ("train cartpole-qubit --qubits=4", "--latent N"),
        ("train cartpole-qubit --set lr=0.1", "Did you mean 'learner.learning_rate'"),
    ],
)
def test_a_guess_is_answered_with_what_to_type(line, hint, runs_dir):
    with pytest.raises(InputError, match=hint):
        invoke(line)


@pytest.mark.parametrize("command", ["", "train"])
def test_help_is_taken_as_a_command(command):
    result = invoke(f"help {command}")
    assert (result.exit_code, result.stdout) == (0, invoke(f"{command} --help").stdout)


def test_a_file_may_abbreviate_a_count():
    assert validate({"run.steps": "100k"}).run.steps == 100_000
    with pytest.raises(InputError, match=r"run\.steps"):
        validate({"run.steps": "lotsk"})
