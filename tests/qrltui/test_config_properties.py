"""What holds for any choices, tried on seeded random ones."""

import datetime
import math
import random
from contextlib import suppress

import pytest

from qrltui.config import (
    SETTINGS,
    format_value,
    parse_assignments,
    read_toml,
    validate,
)
from qrltui.envs.errors import InputError
from qrltui.plan import make_plan
from qrltui.sources import combine, load_source, presets
from qrltui.sweeps.axes import parse_axes

KEYS = [
    *SETTINGS,
    *("env.kwargs.a", "env.kwargs.a.b", "autoencoder.parts.cue", "autoencoder.parts.cue.latent"),
    *("", ".", "env", "run.seeds.more"),
]
NUMBERS = [0, 1, 2, 3, 7, -1, 0.5, 1e-300, 64, 2**31, 10**30, 1e308, math.inf, math.nan]
TEXTS = ["", " ", "a", "3", "é\0", "S.T", "[", '"', "1,5", "a\nb", "\udcff", "9" * 5000, "~nobody"]
OTHERS = [True, False, None, datetime.date(2020, 1, 1), b"a"]
PIECES = [
    *"[]{}\"'=,.:#-\n\\ 019ek",
    "true",
    "nan",
    "log:",
    "int:",
    "uniform:",
    "1e999",
    "9" * 4400,
]


def anything(rng, depth=2):
    kind = rng.randrange(6 if depth else 4)
    if kind < 4:
        return rng.choice([NUMBERS, NUMBERS, TEXTS, OTHERS][kind])
    items = [anything(rng, depth - 1) for _ in range(rng.randrange(3))]
    return items if kind == 4 else dict(zip(("a", "type"), items, strict=False))


def allowed(rng, known):
    """A value within the setting's own range, which may still not suit the other settings."""
    kind = type(known.default)
    if known.options or kind is bool:
        return rng.choice(known.options or (False, True))
    if kind is tuple:
        return [rng.randint(1, 9) for _ in range(rng.randint(1, 3))]
    if kind not in (int, float):
        return known.default
    ends = {name: getattr(one, name) for one in known.field.metadata for name in one.__slots__}
    low = ends.get("ge", ends.get("gt", 0))
    high = ends.get("le", ends.get("lt", 10**6))
    if kind is float:
        return low + (high - low) * rng.uniform(1e-9, 1) ** rng.choice([1, 8]) + 1e-12
    return rng.randint(low, min(high, low + rng.choice([3, 10, 10**15])))


def some_allowed(rng, count):
    return {known.key: allowed(rng, known) for known in rng.sample([*SETTINGS.values()], count)}


def stored(config, folder):
    (folder / "config.toml").write_text(config.as_toml(), encoding="utf-8")
    return read_toml(folder / "config.toml")


@pytest.mark.parametrize("seed", range(3))
def test_a_config_survives_a_file_and_a_command_line(seed, tmp_path):
    rng = random.Random(seed)
    for _ in range(20):
        choices = some_allowed(rng, 40) | {"env.target": rng.choice(["a\\b", "é'\"", "[1]", "#"])}
        config = validate(choices)
        assert all(
            config.as_choices()[key] == choices[key] for key in choices if choices[key] != {}
        )
        assert validate(stored(config, tmp_path)).as_choices() == config.as_choices()
        typed = [f"{key}={format_value(value)}" for key, value in choices.items()]
        assert validate(parse_assignments(typed)).as_choices() == config.as_choices()


@pytest.mark.parametrize("seed", range(3))
def test_any_values_give_a_config_that_can_be_stored_or_a_refusal(seed, tmp_path):
    rng, accepted = random.Random(seed), 0
    for _ in range(1000):
        choices = {key: anything(rng) for key in rng.sample(KEYS, rng.choice([1, 1, 2]))}
        try:
            config = validate(choices)
        except InputError as error:
            assert len(str(error)) < 1000
            continue
        accepted += 1
        if any(key.startswith(("env.", "autoencoder.parts")) for key in choices):
            assert validate(stored(config, tmp_path)).as_choices() == config.as_choices()
    assert accepted > 30


@pytest.mark.parametrize("seed", range(3))
def test_any_text_gives_a_config_or_a_refusal(seed, tmp_path):
    rng = random.Random(seed)
    for _ in range(150):
        key, text = rng.choice(KEYS), "".join(rng.choices(PIECES, k=rng.randrange(6)))
        (tmp_path / "a.toml").write_text(f"{key} = {text}")
        with suppress(InputError):
            validate(load_source(tmp_path / "a.toml"))
        with suppress(InputError):
            validate(parse_assignments([f"{key}={text}"]))
        with suppress(InputError):
            parse_axes([f"{key}={text}"])[0].draw(rng.random())


@pytest.mark.parametrize("seed", range(3))
def test_a_changed_preset_is_refused_or_gives_a_plan_that_its_file_gives_again(seed, tmp_path):
    rng, accepted = random.Random(seed), 0
    names = [name for name in presets() if "minigrid" not in name and "/" not in name]
    for _ in range(40):
        changes = some_allowed(rng, 2)
        if rng.random() < 0.3:
            changes[rng.choice(KEYS)] = anything(rng)
        try:
            config = make_plan(combine(rng.choice(names), changes)).config
        except InputError:
            continue
        accepted += 1
        assert make_plan(stored(config, tmp_path)).config.as_choices() == config.as_choices()
    assert accepted > 3
