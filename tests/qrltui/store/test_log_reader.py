"""Seeded property tests: however a log is cut up, rewound or saved again, its rows are the same."""

import codecs
import csv
import io

import numpy as np
import pytest

from qrltui import InputError
from qrltui.drawing.curves import Curves, Framing
from qrltui.store import logs
from qrltui.store.logs import EPISODE_COLUMNS, LogReader, LogWriter
from qrltui.store.run import Run

HEADER = ",".join(EPISODE_COLUMNS).encode() + b"\n"
seeded = pytest.mark.parametrize("seed", range(12))


@pytest.fixture
def path(tmp_path):
    return tmp_path / "episodes.csv"


@pytest.fixture
def rng(seed, monkeypatch):
    generator = np.random.default_rng(seed)
    monkeypatch.setattr(logs, "BLOCK_BYTES", int(generator.integers(100, 600)))
    return generator


def lines(rng, count):
    returns = rng.normal(size=count) * 10.0 ** rng.integers(-9, 9, count)
    return [
        f"{rng.integers(4)},{i},{7 * i},{value:.12g},7,{rng.random():.6f}\n".encode()
        for i, value in enumerate(returns)
    ]


def by_csv_module(text):
    whole = text[: text.rfind(b"\n") + 1].decode("utf-8-sig")
    return [list(map(float, row)) for row in list(filter(None, csv.reader(io.StringIO(whole))))[1:]]


def follow(reader, seen):
    is_anew, rows = reader.read_new()
    return ([] if is_anew else seen) + np.column_stack(list(rows.values())).tolist()


@seeded
def test_any_chunking_of_a_log_as_people_save_it(path, rng, seed):
    saved = [HEADER.upper() if seed % 5 == 0 else HEADER, *lines(rng, 60)]
    if seed % 4 == 0:
        saved = [b'"' + line[:-1].replace(b",", b'","') + b'"\n' for line in saved]
    text = b"".join(b"\n" * int(rng.random() < 0.2) + line for line in saved)
    text = codecs.BOM_UTF8 * (seed % 3 == 0) + text.replace(b"\n", b"\r\n" if seed % 2 else b"\n")
    reader, seen = LogReader(path, EPISODE_COLUMNS), []
    for end in [0, 2, *sorted(rng.integers(2, len(text), 25)), len(text)]:
        path.write_bytes(text[:end])
        seen = follow(reader, seen)
        assert seen == by_csv_module(text[:end])
    assert len(seen) == 60


@seeded
def test_any_series_of_rewinds(path, rng):
    reader, seen, kept = LogReader(path, EPISODE_COLUMNS), [], []
    for _ in range(20):
        kept = kept[: rng.integers(len(kept) + 1)] + lines(rng, rng.integers(30))
        torn = lines(rng, 1)[0][: rng.integers(10)] + b"\0" * rng.integers(50)
        path.write_bytes(text := HEADER + b"".join(kept) + torn)
        seen = follow(reader, seen)
        assert seen == by_csv_module(text)


@seeded
def test_any_bytes_are_read_or_refused_by_name(path, rng):
    for _ in range(30):
        text = bytearray(HEADER + b"".join(lines(rng, 10)))
        for place in rng.integers(len(text), size=rng.integers(1, 4)):
            text[place] = rng.choice([rng.integers(256), *b'\0\n\r,"#en'])
        path.write_bytes(text)
        try:
            rows = LogReader(path, EPISODE_COLUMNS).read_new()[1]
        except InputError as error:
            assert f"{path} is damaged" in str(error)
        else:
            assert len(rows["seed"]) >= 7 and np.isfinite(rows["step"]).all()


@pytest.mark.parametrize(
    "text", [b"nan,0,1,2,3,4\n", b"0,1\n", b"\0" * 50 + b"0,0,1,2,3,4\n", b"1" * 3_000_000]
)
def test_what_is_no_row(path, text):
    path.write_bytes(HEADER + text)
    with pytest.raises(InputError, match="damaged"):
        LogReader(path, EPISODE_COLUMNS).read_new()


def test_a_long_curve_keeps_its_shape_in_bounded_memory(path):
    # Short episodes and then long ones, so that most steps lie in few of the rows.
    lengths = np.r_[np.ones(59_000, int), np.full(1000, 500)]
    episode, step = np.arange(len(lengths)), lengths.cumsum()
    columns = 0 * step, episode, step, np.sqrt(episode), lengths, step / 1000
    log, curves = LogWriter(path, EPISODE_COLUMNS), Curves.of_returns(Run(path.parent, "run"))
    for rows in np.split(episode, 20):
        log.append({name: own[rows] for name, own in zip(EPISODE_COLUMNS, columns, strict=True)})
        curves.refresh()
    assert len(curves._tracks[0].counts) < 5000
    for axis, x in (("step", step), ("episode", episode)):
        series = curves.series("return", Framing(axis, 100))
        ends = np.searchsorted(x, series.x, side="right")
        starts = np.minimum(ends - 100, np.r_[0, ends[:-1]]).clip(0)
        exact = [np.sqrt(episode[a:b]).mean() for a, b in zip(starts, ends, strict=True)]
        np.testing.assert_allclose(series.y, exact, atol=1.5)
        assert series.x[-1] == x[-1]


@seeded
def test_some_columns_are_read_as_among_all(path, rng):
    path.write_bytes(text := HEADER + b"".join(lines(rng, 40)))
    rows = LogReader(path, EPISODE_COLUMNS, ("return", "seed")).read_new()[1]
    assert np.transpose([rows["return"], rows["seed"]]).tolist() == [
        [row[3], row[0]] for row in by_csv_module(text)
    ]


@pytest.mark.parametrize(
    "row", [b"0,1,7,5,7\n", b"0,1,7,0,2,14,5,7,0.2\n", b"0,1,7,5,7\n0,0,2,14,5,7,0.2\n"]
)
def test_a_row_of_another_length_is_damage_whatever_is_read(path, row):
    path.write_bytes(HEADER + b"0,0,7,5,7,0.1\n" + row)
    with pytest.raises(InputError, match="6 values"):
        LogReader(path, EPISODE_COLUMNS, ("seed",)).read_new()
