"""Damaged and hostile run folders. Nothing here trains."""

import io
import json
import os
import shutil
import zipfile
from contextlib import suppress
from pathlib import Path

import numpy as np
import pytest

import qrltui
from qrltui import InputError, control
from qrltui.plan import make_plan
from qrltui.store import archives
from qrltui.store.files import load_arrays, save_arrays
from qrltui.store.recordings import load_episodes, load_views
from qrltui.store.runs import Runs
from qrltui.store.searches import Search
from qrltui.tui.feed import RunFeed

SEARCH = "82aa34d/search"
MORE = {"run.steps": 999, "run.engine": os.environ["KERAS_BACKEND"]}
FILES = [
    *("config.toml", "task.json", "status.json", "episodes.csv", "metrics.csv", "worker.log"),
    *("checkpoints/latest.npz", "checkpoints/best.npz", "recordings/now.npz", "views.npz"),
    *("search.npz", "winners/0.toml", "lock"),
]


def flipped(data, place, bit=1):
    return data[:place] + bytes([data[place] ^ bit]) + data[place + 1 :]


def rewritten(change):
    return lambda path: path.write_bytes(change(path.read_bytes() or b"ab"))


def replaced(make):
    return lambda path: (path.unlink(), make(path))


HARMS = {
    "empty": rewritten(lambda data: b""),
    "halved": rewritten(lambda data: data[: len(data) // 2]),
    "zeroed": rewritten(lambda data: bytes(len(data))),
    "flipped": rewritten(lambda data: flipped(data, len(data) // 2, 128)),
    "missing": Path.unlink,
    "pipe": replaced(os.mkfifo),
    "endless": replaced(lambda path: path.symlink_to("/dev/zero")),
}


def resume(run):
    control.resumed_job(run, MORE).lock.close()


@pytest.mark.parametrize("name", FILES)
def test_any_harm_to_any_file_is_survived_and_hides_no_other_run(copied, command, name):
    copied(SEARCH, "study/sound")
    for harm in HARMS.values():
        run = copied(SEARCH, "study/hurt")
        harm(run.path / name)
        listed = {row["name"]: row["state"] for row in json.loads(command("list", "--json"))}
        assert listed.keys() == {"study/hurt", "study/sound"}
        compared = json.loads(command("compare", "study", "--window", 8, "--json"))
        assert compared["runs"][-1]["name"] == "study/sound"
        if name in ("config.toml", "task.json", "episodes.csv"):
            assert any("study/hurt" in note for note in compared["notes"])
        assert "study/sound" in json.loads(command("overlay", "study", "--json"))["runs"]
        RunFeed(run).refresh()
        for verb in (
            lambda run: command("show", run.name),
            lambda run: command("replay", run.name, "--recorded", "last"),
            lambda run: qrltui.load(run),
            resume,
        ):
            with suppress(InputError):
                verb(run)
        Runs().delete(run)


@pytest.mark.parametrize(
    "change",
    [{"mean_return": float("nan")}, {"created": 1e300}, {"steps": 10**400}, {"cutoff": 10**9}],
)
def test_a_status_that_could_not_be_printed_is_damaged(copied, command, change):
    path = copied().path / "status.json"
    path.write_text(json.dumps(json.loads(path.read_text()) | change))
    assert json.loads(command("list", "--json"))[0]["state"] == "damaged"


@pytest.mark.parametrize("name", ["status.json", "config.toml", "task.json"])
def test_a_huge_file_is_not_read(copied, command, name):
    os.truncate(copied().path / name, 10**11)
    with pytest.raises(InputError, match=f"{name} is damaged .it is larger than"):
        command("show", "run")


@pytest.mark.parametrize(
    ("part", "change"),
    [
        ({"shape": [10**6, 10**6]}, {}),
        ({"shape": [-4]}, {}),
        ({"start": 10**9}, {}),
        ({"kind": "image"}, {}),
        ({}, {"num_states": 10**12}),
        ({}, {"hidden_size": 10**12}),
        ({}, {"stepping": "table", "num_states": 9}),
        ({}, {"action_names": []}),
        ({}, {"agents": ["a", "b", "c"]}),
        ({}, {"parts": []}),
    ],
)
def test_a_task_of_impossible_sizes_is_refused(copied, part, change):
    path = copied().path / "task.json"
    task = json.loads(path.read_text())
    task["parts"][0] |= part
    path.write_text(json.dumps(task | change))
    with pytest.raises(InputError, match=r"task\.json is damaged"):
        resume(Runs().find("run"))


@pytest.mark.parametrize(
    ("descr", "shape", "data"),
    [
        ("<f8", (10**12,), b"12345678"),
        ("<f8", (10**12, 0), b""),
        ("<U0", (10**12,), b""),
        ("<f8", (-1,), b""),
        ("<f8", (1,), bytes(16)),
        ("|V8", (1,), bytes(8)),
        ("<c8", (1,), bytes(8)),
    ],
)
def test_an_array_is_checked_by_its_header(tmp_path, descr, shape, data):
    header, facts = io.BytesIO(), {"descr": descr, "fortran_order": False, "shape": shape}
    np.lib.format.write_array_header_1_0(header, facts)
    with zipfile.ZipFile(tmp_path / "a.npz", "w") as archive:
        archive.writestr("a.npy", header.getvalue() + data)
    with pytest.raises(InputError, match=r"damaged \('a\.npy' (does not hold|holds neither)"):
        load_arrays(tmp_path / "a.npz")


def test_a_zip_bomb_is_not_unpacked(tmp_path, monkeypatch):
    monkeypatch.setattr(archives, "MOST_UNPACKED", 10**6)
    save_arrays(tmp_path / "a.npz", dict.fromkeys("abc", np.zeros(10**5)), compress=True)
    with pytest.raises(InputError, match=r"would take more than 1\.0 MB"):
        load_arrays(tmp_path / "a.npz")


def test_no_flipped_bit_gives_other_weights(copied):
    run, random = copied(), np.random.default_rng(0)
    path = run.checkpoint_path()
    data, whole, refused = path.read_bytes(), load_arrays(path), 0
    for place in random.integers(len(data), size=300):
        path.write_bytes(flipped(data, place, 1 << random.integers(8)))
        try:
            arrays = load_arrays(path)
        except InputError:
            refused += 1
        else:
            np.testing.assert_equal(arrays, {name: whole[name] for name in arrays})
    assert refused > 150


READERS = {
    "recordings/now.npz": lambda run: load_episodes(run.recording_path(), run.plan.task),
    "views.npz": lambda run: load_views(run.views_path, run.plan.task),
    "search.npz": Search.load,
    "checkpoints/latest.npz": resume,
}
# The trainer checks the state that only it knows, and no viewer reads a search's breeding.
UNREAD = ("training/inner", "training/start", "training/search", "genomes", "parents")


@pytest.mark.parametrize("name", READERS)
def test_each_array_must_have_its_shape_and_kind(copied, name):
    run = copied(SEARCH)
    whole = load_arrays(run.path / name)
    for key, array in whole.items():
        other_kind = np.zeros(array.shape, float if array.dtype.kind == "U" else "U1")
        for wrong in () if key.startswith(UNREAD) else (array[None, None], other_kind):
            save_arrays(run.path / name, whole | {key: wrong})
            with pytest.raises(InputError, match=r"damaged|no longer fits"):
                READERS[name](run)


def test_an_autoencoder_must_have_its_shapes(tmp_path):
    whole = load_arrays(Path(__file__).with_name("released") / "82aa34d/autoencoder.npz")
    for key, array in [*whole.items(), ("autoencoder", None)]:
        wrong = np.array("[]") if array is None else array[None]
        save_arrays(tmp_path / "a.npz", whole | {key: wrong})
        with pytest.raises(InputError, match="damaged"):
            make_plan({"autoencoder.pretrained": str(tmp_path / "a.npz")})


LINKED = ["episodes.csv", "metrics.csv", "worker.log", "checkpoints", "recordings", "tensorboard"]


@pytest.mark.parametrize("name", [*LINKED, "tensorboard/seed-0", "checkpoints/best.npz"])
def test_no_link_is_written_through_or_deleted_through(copied, contents, tmp_path, name):
    run, outside = copied(), tmp_path / "outside"
    outside.mkdir()
    (run.path / name).symlink_to(shutil.move(run.path / name, outside))
    before = contents(outside)
    with pytest.raises(InputError, match="is a link"):
        resume(run)
    Runs().delete(run)
    assert contents(outside) == before and before


def test_links_named_as_the_lock_or_a_partial_file_are_cleared(copied, tmp_path):
    run = copied()
    (run.path / "lock").unlink()
    for name in ("lock", ".status.json.partial", ".views.npz.partial"):
        (run.path / name).symlink_to(tmp_path / "outside")
    resume(run)
    assert not (tmp_path / "outside").exists() and not list(run.path.glob(".*"))


def test_a_linked_log_is_not_shown(copied, tmp_path):
    run = copied()
    (tmp_path / "secret").write_text("secret")
    run.log_path.unlink()
    run.log_path.symlink_to(tmp_path / "secret")
    feed = RunFeed(run)
    feed.refresh()
    assert feed.log == "" and "is a link" in feed.problems["log"]


def test_a_groups_links_neither_hide_runs_nor_add_any(copied, runs_dir):
    copied(name="mine")
    copied(name="theirs/run")
    (runs_dir / "theirs/up").symlink_to("..")
    (runs_dir / "theirs/circle").symlink_to("circle")
    assert [run.name for run in Runs()] == ["mine", "theirs/run"]


def test_abandoned_drafts_are_cleared_and_never_listed(copied, runs_dir):
    copied(name="run")
    old, recent = runs_dir / ".qrltui/draft-old", runs_dir / ".qrltui/draft-recent"
    for draft in (old, recent):
        shutil.copytree(runs_dir / "run", draft)
    os.utime(old, (0, 0))
    os.utime(recent)  # A copy has the age of the checkout.
    control.new_job(Runs(), make_plan({}), "new").lock.close()
    assert [run.name for run in Runs()] == ["new", "run"]
    assert (old.exists(), recent.exists()) == (False, True)


def test_a_run_without_status_and_checkpoints_does_not_start_over(copied):
    run = copied()
    (run.path / "status.json").write_text("")
    shutil.rmtree(run.path / "checkpoints")
    with pytest.raises(InputError, match=r"latest\.npz is missing"):
        resume(run)
