"""Imports run one way. Those inside functions and for type checking count too."""

import ast
from collections.abc import Iterator
from graphlib import TopologicalSorter
from importlib.util import resolve_name
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
# From the top. Whatever is not named is the application.
LAYERS = ("__main__", "cli", "tui", "application", "agents", "envs")
# Each pair has one import back: a pretrained file's shape, Ray's driver, `qrltui.trust(SWEEP)`.
AS_ONE = {"plan": "store", "cluster": "sweeps", "trusting": "sweeps"}


def imports_of(path: Path) -> Iterator[str]:
    folders = path.relative_to(ROOT).parts[:-1]
    package = ".".join(folders if folders[0] == "qrltui" else ("qrltui", *folders))
    for node in ast.walk(ast.parse(path.read_text())):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            module = resolve_name("." * node.level + (node.module or ""), package)
            yield from (f"{module}.{alias.name}" for alias in node.names)


@pytest.fixture(scope="module")
def uses() -> dict[str, set[str]]:
    """For each module or package directly in qrltui, the others that it imports."""
    found: dict[str, set[str]] = {}
    for top in ("qrltui", "agents", "envs"):
        for path in (ROOT / top).rglob("*.py"):
            part = Path(path.relative_to(ROOT / top).parts[0]).stem if top == "qrltui" else top
            names = {name.split(".")[1] for name in imports_of(path) if name.startswith("qrltui.")}
            found.setdefault(part, set()).update(names - {part, "__version__"})
    return found


def test_no_layer_imports_one_above_it(uses):
    def depth(part):
        return LAYERS.index(part if part in LAYERS else "application")

    assert {"tui", "store", "agents", "envs"} <= uses["cli"]
    assert not [(part, used) for part in uses for used in uses[part] if depth(used) < depth(part)]


def test_the_parts_of_the_application_form_no_cycle(uses):
    order = TopologicalSorter()
    for part, used in uses.items():
        own = AS_ONE.get(part, part)
        order.add(own, *({AS_ONE.get(one, one) for one in used} - {own}))
    order.prepare()
