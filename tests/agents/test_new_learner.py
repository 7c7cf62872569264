"""The manual's new learner, added to a copy of the package as the manual says."""

import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import qrltui

TRIAL = """
import json, sys
import qrltui
from qrltui.config import SETTINGS, validate
from qrltui.tui.monitor_layout import MEANINGS, TITLES, tab_rows

found = {"loads_keras": "keras" in sys.modules, "ppo_uses": validate({}).uses("calm.weight")}
tiny = {"circuit.backend": "classical", "learner.num_envs": 1, "learner.rollout_steps": 4}
own = {"learner.type": "calm", "calm.weight": 0.5, "run.engine": sys.argv[1]}
run = qrltui.train(tiny | own, steps=8)
rows = tab_rows("Losses", True, run.plan)
print(json.dumps(found | {
    "help": SETTINGS["calm.weight"].help,
    "stored": run.config.value("calm.weight"),
    "logged": run.metrics()["penalty"].tolist(),
    "panes": {TITLES[name]: MEANINGS[name] for _, row in rows for name in row},
}))
"""


def test_a_learner_is_one_file_and_one_entry(request, tmp_path, runs_dir, on_engine):
    page = (request.config.rootpath / "docs" / "learners.md").read_text()
    code, entry = re.findall(r"```python\n(.*?)```", page, re.DOTALL)
    copy = shutil.copytree(Path(qrltui.__file__).parent, tmp_path / "qrltui")
    (copy / "agents/learners/calm.py").write_text(code)
    catalog = copy / "agents/learners/catalog.py"
    listed = catalog.read_text().replace("_EVOLUTION)", "_EVOLUTION, _CALM)")
    catalog.write_text(listed.replace("\nMETHODS =", f"\n{entry}\nMETHODS ="))

    done = subprocess.run(
        [sys.executable, "-P", "-c", TRIAL, on_engine[1]],
        env=os.environ | {"PYTHONPATH": str(tmp_path)},
        capture_output=True,
        text=True,
        timeout=600,
    )
    assert done.returncode == 0, done.stderr
    found = json.loads(done.stdout)
    assert not found["loads_keras"] and not found["ppo_uses"]
    assert (found["help"], found["stored"]) == ("The weight of the squared outputs.", 0.5)
    assert min(found["logged"]) > 0
    assert found["panes"]["Penalty"] == "The weighted squared outputs."
