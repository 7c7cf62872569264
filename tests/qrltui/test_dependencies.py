import tomllib

from packaging.requirements import Requirement


def test_every_dependency_has_an_upper_bound(request):
    """So that an install without the lock file gets no major version that we have not tried."""
    project = tomllib.loads((request.config.rootpath / "pyproject.toml").read_text())["project"]
    extras = [line for lines in project["optional-dependencies"].values() for line in lines]
    for requirement in map(Requirement, project["dependencies"] + extras):
        assert {"<", "==", "~="} & {one.operator for one in requirement.specifier}, requirement
