import gzip

import pytest

from qrltui.analysis.curves import csv_curves
from qrltui.envs.errors import InputError

PLAIN = "seed,episode,return,length\n0,0,-1.5,10\n0,1,1234.25,1200\n3,0,0.125,7\n"
EUROPEAN = PLAIN.replace(",", ";").replace(".", ",")
SAME = {
    "plain": PLAIN,
    "excel": "\ufeffMy results;;;\r\n;;;\r\n" + EUROPEAN.replace("\n", "\r\n") + ";;;\r\n",
    "title with a column's name": "Return\n" + PLAIN,
    "sep line": "sep=;\n" + EUROPEAN,
    "tabs": PLAIN.replace(",", "\t"),
    "old mac": PLAIN.replace("\n", "\r"),
    "quoted commas": 'seed,episode,return,length\n0,0,"-1,5",10\n0,1,"1234,25",1200\n3,0,"0,125",7',
    "thousands": PLAIN.replace("1234.25", '"1,234.25"').replace("1200", '"1,200"'),
    "european thousands": EUROPEAN.replace("1234", "1.234").replace("1200", "1.200"),
    "spaces and minus": EUROPEAN.replace("1234", "1\u202f234").replace("-", "−"),
    "shuffled": ",L, Return ,Episode,SEED\na,7,0.125,0,3\nb,1200,1234.25,1,0\nc,10,-1.5,0.0,0\n",
    "joined": PLAIN.replace("3,0,0", "seed,episode,return,length\n3,0,0"),
}


@pytest.mark.parametrize("text", SAME.values(), ids=SAME)
@pytest.mark.parametrize("name", ["a.csv", "a.csv.gz"])
def test_every_way_of_saving_gives_the_same_curves(tmp_path, name, text):
    path = tmp_path / name
    path.write_bytes(gzip.compress(text.encode()) if name.endswith("gz") else text.encode())
    curves = csv_curves(path)
    read = [(seed.seed, seed.returns.tolist(), seed.steps.tolist()) for seed in curves.seeds]
    assert read == [(0, [-1.5, 1234.25], [10, 1210]), (3, [0.125], [7])]
    assert (curves.name, curves.notes) == ("a", ())


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"", "empty"),
        (b"seed,loss\n0,1\n", "no 'return' column"),
        (b"seed,return\n", "no episodes"),
        (b"seed,return\n0,1\n0,\n", "line 3: the return ''"),
        (b"seed,return\n0,nan\n", "line 2.*finite"),
        (b"seed,return\n0,1\nTotal,1\n", "line 3: the seed 'Total'"),
        (b"seed,return\n0.5,1\n", "whole number"),
        (b"seed,return\n0,1,5\n", "line 2.*decimal commas"),
        (b"seed,return\n0\n", "line 2: it has 1 cell"),
        (b"seed;return\n0;1,234\n", "thousands separator"),
        (b"seed;return\n0;1,5\n0;2.5\n", "line 3.*decimal mark"),
        (b"episode,return\n0,1\n0,2\n", "line 3.*twice"),
        (b"return,return\n0,1\n", "two return columns"),
        (PLAIN.encode("utf-16"), "UTF-8"),
    ],
)
def test_what_cannot_be_read_for_sure_is_refused_with_its_place(tmp_path, content, message):
    (tmp_path / "a.csv").write_bytes(content)
    with pytest.raises(InputError, match=f"a.csv.*{message}"):
        csv_curves(tmp_path / "a.csv")


def test_half_a_gzip_file_is_refused(tmp_path):
    (tmp_path / "a.csv.gz").write_bytes(gzip.compress(PLAIN.encode())[:-10])
    with pytest.raises(InputError, match="gzip"):
        csv_curves(tmp_path / "a.csv.gz")


def test_a_lone_column_is_one_seed_without_steps(tmp_path):
    (tmp_path / "a.csv").write_text("reward\n1.125\n2.250\n")
    (seed,) = csv_curves(tmp_path / "a.csv").seeds
    assert (seed.returns.tolist(), seed.steps) == ([1.125, 2.25], None)
