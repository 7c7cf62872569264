"""A run's text is never code in what is exported."""

import ast
import json

import pytest

import qrltui
from qrltui.store.runs import Runs

TEXT = 'x\'"""\nINJECTED = 1\rINJECTED\u2028\x1b*/'


@pytest.mark.parametrize(
    ("backend", "formats"), [("qubit", ["qasm2", "qasm3"]), ("qumode", ["blackbird"])]
)
def test_names_stay_in_strings_and_comments(make_run, backend, formats):
    path = make_run(f"circuit.backend={backend}").path
    task = json.loads((path / "task.json").read_text())
    (path / "task.json").write_text(json.dumps(task | {"action_names": [TEXT, "right"]}))
    run = Runs().find(path.rename(path.with_name(TEXT.rstrip("/"))))
    files = qrltui.export(run, "out/", ["script", *formats]).files

    nodes = list(ast.walk(ast.parse(files["script"][0].read_text())))
    assert TEXT in [node.value for node in nodes if isinstance(node, ast.Constant)]
    assert "INJECTED" not in [node.id for node in nodes if isinstance(node, ast.Name)]
    for name in formats:
        lines = [line for line in files[name][0].read_text().splitlines() if "INJECTED" in line]
        assert len(lines) == 2
        assert all(line.startswith(("// ", "# ")) and line.isprintable() for line in lines)
