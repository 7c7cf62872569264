import pytest

from qrltui.envs.errors import InputError
from qrltui.store.files import check_destination


@pytest.mark.parametrize(
    ("name", "overwrite", "reason"),
    [
        ("new.doc", True, "names no format"),
        ("nowhere/new.csv", True, "there is no folder"),
        ("x" * 300 + "/new.csv", True, "there is no folder"),
        ("folder.csv", True, "is a folder"),
        ("old.csv", False, "already exists"),
        ("dangling.csv", False, "already exists"),
    ],
    ids=lambda value: str(value)[-20:],
)
def test_a_destination_is_refused_with_the_cause(tmp_path, name, overwrite, reason):
    (tmp_path / "folder.csv").mkdir()
    (tmp_path / "old.csv").touch()
    (tmp_path / "dangling.csv").symlink_to("gone")
    check_destination(tmp_path / "new.CSV", [".csv"])
    check_destination(tmp_path / "old.csv", [".csv"], overwrite=True)
    with pytest.raises(InputError, match=reason):
        check_destination(tmp_path / name, [".csv"], overwrite)
