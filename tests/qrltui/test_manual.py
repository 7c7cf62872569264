"""The manual is true: its examples run, its commands exist, and its links lead somewhere."""

import os
import re
import shlex
import subprocess
import sys
from itertools import pairwise
from pathlib import Path

import pytest
from typer.main import get_command
from typer.testing import CliRunner

from qrltui.agents.learners.catalog import METHODS
from qrltui.cli import app
from qrltui.config import find_setting

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted((ROOT / "docs").glob("*.md"))]


def blocks(page, language=r"\w*"):
    found = re.findall(r"^```(\w*)\n(.*?)^```$", page.read_text(), re.DOTALL | re.MULTILINE)
    return [text for kind, text in found if re.fullmatch(language, kind)]


def commands(text):
    """The words after each `qrltui`, up to the comment that two spaces or a # set off."""
    lines = re.findall(r"^qrltui (\S.*)", re.sub(r" *\\\n +", " ", text), re.MULTILINE)
    return [shlex.split(line.split("  ")[0], comments=True) for line in lines]


def run(words):
    result = CliRunner().invoke(app, words, catch_exceptions=False)
    assert result.exit_code == 0, result.output


@pytest.fixture
def here(runs_dir, tmp_path, monkeypatch):
    """Commands run in this process, so what they do to its variables is undone."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "-1")
    monkeypatch.setattr(sys, "path", sys.path.copy())


def test_the_tutorial_runs_with_fewer_steps(here, on_engine, capsys):
    page = ROOT / "docs" / "tutorial.md"
    short = ["--steps", "4000", "--set", "env.max_steps=30", "--seeds", "2", *on_engine]
    for words in commands("".join(blocks(page, "sh"))):
        run(words + short * (words[0] in ("train", "sweep")))
    assert all(Path(name).stat().st_size for name in ("curves.pdf", "table.tex", "hybrid.qasm"))
    exec(*blocks(page, "python"))
    assert capsys.readouterr().out.strip() in ("0", "1")


@pytest.mark.parametrize("example", sorted((ROOT / "examples").glob("*.py")), ids=lambda p: p.stem)
def test_each_example_trains_as_its_docstring_says(here, on_engine, monkeypatch, example):
    docstring = example.read_text().split('"""')[1]
    monkeypatch.chdir(example.parent if "In this folder" in docstring else ROOT)
    (words,) = commands(docstring[docstring.index("qrltui train") :])
    run([*words, "--steps", "1", *on_engine])


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)
def test_the_commands_flags_and_settings_that_a_page_shows_exist(page):
    known = get_command(app).commands
    for name, *words in commands("".join(blocks(page))) if page.stem != "commands" else ():
        flags = {flag for one in known[name].params for flag in one.opts + one.secondary_opts}
        assert {word for word in words if re.match(r"--?[a-z]", word)} <= flags
        for flag, value in pairwise(words):
            if flag in ("--set", "--vary"):
                find_setting(value.partition("=")[0])


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)
def test_links_lead_somewhere(page):
    for target, anchor in re.findall(r"\]\((?!http)([^)#\s]*)#?([^)\s]*)\)", page.read_text()):
        path = page.parent / target if target else page
        assert path.exists(), target
        if anchor:
            titles = re.findall(r"^#+ (.*)", path.read_text(), re.MULTILINE)
            anchors = [re.sub(r"[^\w -]", "", title).lower().replace(" ", "-") for title in titles]
            assert anchor in anchors, f"{target}#{anchor}"


def test_the_readme_names_every_page():
    readme = PAGES[0].read_text()
    assert [page.name for page in PAGES[2:] if f"(docs/{page.name})" not in readme] == []


def test_the_glossary_has_every_learners_metrics():
    glossary = (ROOT / "docs" / "metrics.md").read_text()
    names = {metric.name for method in METHODS.values() for metric in method.metrics}
    assert [name for name in names if f"`{name}`" not in glossary] == []


def test_the_generated_pages_are_current(tmp_path):
    python = os.environ | {"PYTHON": sys.executable}
    subprocess.run([ROOT / "scripts" / "references", tmp_path], env=python, check=True)
    for name in ("settings.md", "commands.md"):
        assert (tmp_path / name).read_text() == (ROOT / "docs" / name).read_text(), name
