import shlex
import tomllib

import pytest
from packaging.requirements import Requirement

from qrltui.envs import extras
from qrltui.envs.errors import InputError


def test_each_extras_line_installs_what_the_project_declares(request):
    project = tomllib.loads((request.config.rootpath / "pyproject.toml").read_text())["project"]
    for extra, declared in project["optional-dependencies"].items():
        words = shlex.split(extras.install_line(extra).partition("pip install ")[2])
        wanted = {Requirement(line.partition(";")[0]) for line in declared}
        assert set(map(Requirement, words)) == wanted


def test_a_missing_extra_is_refused_with_its_line(monkeypatch):
    monkeypatch.setattr(extras, "find_spec", lambda _: None)
    with pytest.raises(InputError, match=r"jax is not installed.*pip install 'jax"):
        extras.require_extra("jax", "jax")
