"""The one typed config. Files, flags, forms and the reference page all come from it.

Choices are what a user has asked for: a flat dict by dotted key, such as {"circuit.layers": 3}.
Whatever they leave unset takes its default, or follows from the environment (see `plan`).
"""

import re
import reprlib
import tomllib
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from decimal import Decimal
from functools import cached_property
from pathlib import Path
from typing import Any, Literal, get_args, get_origin

import tomli_w
from pydantic import ValidationError
from pydantic.fields import FieldInfo

from .agents.learners.catalog import METHODS
from .agents.settings import DECIDING_SETTINGS, AgentSettings, PartSettings
from .envs.errors import InputError, did_you_mean
from .envs.minigrid import check_level_keywords, is_minigrid
from .envs.settings import Section, setting
from .envs.text_files import read_text_file

FORMAT = 1
LARGEST_FILE = 4_000_000
Choices = dict[str, Any]


class RunSettings(Section):
    seeds: int = setting(1, "Agents to train side by side, each from its own seed.", ge=1, le=2**16)
    seed: int = setting(0, "The first seed; the others count up from it.", ge=0, le=2**31 - 1)
    steps: int = setting(
        100_000, "Environment steps for each seed, rounded up to a whole update.", ge=1, le=10**12
    )
    episodes: int = setting(
        0,
        "End sooner, once every seed has played this many episodes; 0 never does.",
        ge=0,
        le=10**9,
    )
    engine: Literal["tensorflow", "jax"] = setting(
        "tensorflow", "What compiles the step. Unset: tensorflow if it is installed.", derived=True
    )
    device: Literal["auto", "cpu", "gpu"] = setting(
        "auto", "auto takes a GPU if there is one and the run is large enough to gain from it."
    )
    precision: Literal["float32", "float64"] = setting("float32", "Of all arithmetic.")
    memory_gb: float = setting(
        0.0, "The most memory that training may plan on; 0 is 80% of the machine's.", ge=0
    )
    tensorboard: bool = setting(
        False, "Write TensorBoard events while training, into the run's folder tensorboard."
    )

    @property
    def seed_list(self) -> list[int]:
        return list(range(self.seed, self.seed + self.seeds))


class Config(AgentSettings):
    run: RunSettings = RunSettings()

    def as_choices(self) -> Choices:
        return flatten(self.model_dump(mode="json"))

    def as_toml(self) -> str:
        return choices_toml(self.as_choices())


@dataclass(frozen=True)
class Setting:
    key: str
    field: FieldInfo

    @property
    def help(self) -> str:
        return self.field.description or ""

    @property
    def is_derived(self) -> bool:
        extra: Any = self.field.json_schema_extra
        return bool(extra["derived"])

    @property
    def default(self) -> Any:
        return self.field.default

    @cached_property
    def options(self) -> tuple[str, ...]:
        """The words that the value must be one of, if there is such a list."""
        kind = self.field.annotation
        literals = [kind] if get_origin(kind) is Literal else get_args(kind)
        return tuple(w for one in literals if get_origin(one) is Literal for w in get_args(one))

    @property
    def allowed(self) -> str:
        """What the value may be, in words."""
        if self.options:
            return ", ".join(self.options)
        kinds = {bool: "true, false", int: "a whole number", float: "a number", str: "text"}
        kinds |= {tuple: "a list of numbers", dict: "a table"}
        signs = {"ge": "≥", "gt": ">", "le": "≤", "lt": "<"}
        bounds = [
            f"{sign} {getattr(limit, name):,}"
            for limit in self.field.metadata
            for name, sign in signs.items()
            if hasattr(limit, name)
        ]
        return " ".join([kinds[type(self.default)], " and ".join(bounds)]).strip()

    def parse(self, text: str) -> Any:
        """The value that someone means by typing `text`. Validation comes later."""
        text, kind = text.strip(), type(self.default)
        if self.options:
            spellings = {option.lower(): option for option in self.options}
            return spellings.get(text.strip("\"'").lower(), text)
        if kind is str:
            return text[1:-1] if re.fullmatch(r"\".*\"|'.*'", text, re.DOTALL) else text
        if kind is tuple:
            # No size begins with 0, so the comma of 1,024 can only group its digits.
            text = re.sub(r"(?<=\d),(?=0\d\d\b)", "", text)
            return [_toml_value(size) for size in re.findall(r"[^\s,\[\]()]+", text)]
        if kind is int and re.fullmatch(r"\d{1,3}(,\d{3}){1,9}", text):
            return int(text.replace(",", ""))
        if kind is int and re.fullmatch(r"\d{1,30}(\.\d+)?[kKM]", text):
            return float(Decimal(text[:-1]) * (1_000_000 if text[-1] == "M" else 1000))
        return _toml_value(text)


SETTINGS: dict[str, Setting] = {
    f"{name}.{key}": Setting(f"{name}.{key}", field)
    for name, section in Config.model_fields.items()
    for key, field in type(section.default).model_fields.items()
}


def plain_key(typed: str) -> str:
    """In lower case, but for the names of a user's own keywords and parts."""
    own = re.fullmatch(r"(?is)(.*?env\.kwargs\.)(.*)()", typed)
    own = own or re.fullmatch(r"(?is)(.*?autoencoder\.parts\.)([^.]*)(.*)", typed)
    return (own[1].lower() + own[2] + own[3].lower() if own else typed.lower()).strip()


# What other tools call a setting, where no spelling comes close.
_OTHER_NAMES = {"lr": ["learner.learning_rate"], "qubits": ["autoencoder.latent"]}


def find_setting(key: str) -> Setting | None:
    """None for an entry of `env.kwargs`, which may hold anything. An unknown key is refused."""
    if key.startswith("env.kwargs."):
        return None
    if in_part := re.fullmatch(r"autoencoder\.parts\.[^.]+\.(.+)", key):
        if in_part[1] in PartSettings.model_fields:
            return Setting(key, PartSettings.model_fields[in_part[1]])
        raise InputError(f"a part has only {', '.join(PartSettings.model_fields)}.", key)
    if key not in SETTINGS:
        namesakes = [known for known in SETTINGS if known.partition(".")[2] == key.split(".")[-1]]
        namesakes = namesakes or _OTHER_NAMES.get(key.split(".")[-1], [])
        hint = f" Did you mean '{' or '.join(namesakes)}'?" if namesakes else ""
        hint = hint or did_you_mean(key, SETTINGS)
        raise InputError(f"there is no such setting.{hint} `qrltui settings` lists them.", key)
    return SETTINGS[key]


def parse_value(key: str, text: str) -> Any:
    if known := find_setting(key):
        return known.parse(text)
    if text.strip() == "None":
        raise InputError('a run cannot store None. Leave it out, or write "None" for text.', key)
    return _toml_value(text.strip())


def parse_assignments(assignments: list[str]) -> Choices:
    """Choices from texts of the form KEY=VALUE."""
    choices: Choices = {}
    for assignment in assignments:
        key, equals, text = assignment.partition("=")
        if not equals:
            raise InputError(
                f"'{assignment}' has no value. Write KEY=VALUE, as in circuit.layers=3."
            )
        choices |= flatten({plain_key(key): parse_value(plain_key(key), text)})
    return choices


def format_value(value: Any) -> str:
    """The inverse of `parse_value`."""
    if isinstance(value, list | tuple):
        return f"[{', '.join(_toml_text(item) for item in value)}]"
    return value if isinstance(value, str) else _toml_text(value)


def _toml_text(value: Any) -> str:
    if isinstance(value, dict):
        return f"{{{', '.join(f'{key} = {_toml_text(item)}' for key, item in value.items())}}}"
    if isinstance(value, list | tuple):
        return format_value(value)
    return tomli_w.dumps({"v": value}).removeprefix("v = ").strip()


def _toml_value(text: str) -> Any:
    """Also True, False, .5 and 5., which TOML lacks. What is no value is text."""
    if re.fullmatch(r"[+-]?(\.[0-9]+|[0-9]+\.)([eE][+-]?[0-9]+)?", text):
        return float(text)
    try:
        return tomllib.loads(f"v = {text.lower() if text in ('True', 'False') else text}")["v"]
    except (ValueError, RecursionError):
        return text


def flatten(nested: Mapping[str, Any]) -> Choices:
    def entries(prefix: str, table: Mapping[str, Any]) -> Iterator[tuple[str, Any]]:
        for key, value in table.items():
            if isinstance(value, Mapping) and not prefix.lower().startswith("env.kwargs."):
                yield from entries(f"{prefix}{key}.", value)
            else:
                yield prefix + key, value

    return dict(entries("", nested))


def nest(choices: Choices) -> dict[str, Any]:
    nested: dict[str, Any] = {}
    for key, value in choices.items():
        *path, last = key.split(".")
        table = nested
        for name in path:
            table = table.setdefault(name, {})
            if not isinstance(table, dict):
                raise InputError(f"'{name}' is given both a value and entries. Drop one.", key)
        if isinstance(table.get(last), dict) and value != {}:
            raise InputError(f"'{last}' is given both a value and entries. Drop one.", key)
        # A copy, since later entries may be put into it.
        table.setdefault(last, dict(value) if isinstance(value, dict) else value)
    return nested


def validate(choices: Choices) -> Config:
    """The config with `choices` applied. Its derived settings are not yet filled in."""
    settings = {key: find_setting(key) for key in choices}
    # In a file as in a flag, a word from a list may be in any letter case, and a count be "100k".
    choices = choices | {
        key: known.parse(choices[key])
        for key, known in settings.items()
        if known
        and isinstance(choices[key], str)
        and (known.options or (type(known.default) is int and choices[key].endswith(("k", "M"))))
    }
    try:
        config = Config.model_validate(nest(choices))
    except ValidationError as error:
        problem = error.errors()[0]
        place = ".".join(map(str, problem["loc"])) + "."
        key = next((key for key in choices if place.startswith(f"{key}.")), place[:-1])
        known = settings.get(key)
        cause = problem["msg"].removeprefix("Value error, ")
        is_about_size = (
            known is None or isinstance(known.default, tuple | dict) or known.default == ""
        )
        remedy = f"Use {known.allowed}." if known and not is_about_size else f"{cause}."
        given = _brief(choices.get(key, problem["input"]))
        raise InputError(f"{given} is not allowed. {remedy}", key) from None
    if is_minigrid(config.env.id.strip().removeprefix("minigrid:")):
        check_level_keywords(config.env.kwargs)
    return config


def _brief(value: Any) -> str:
    shortener = reprlib.Repr()
    shortener.maxstring = shortener.maxother = 80
    return shortener.repr(value)


def learner_defaults(choices: Choices) -> Choices:
    """The chosen learner's own values for settings that are not given."""
    return dict(METHODS[learner_of(choices)].defaults)


def deciding(choices: Choices) -> Config:
    """A config with just the choices that decide which other settings are of any use."""
    return validate({key: value for key, value in choices.items() if key in DECIDING_SETTINGS})


def learner_of(choices: Choices) -> str:
    key = "learner.type"
    return str(validate({key: choices[key]} if key in choices else {}).learner.type)


def read_toml(path: Path) -> Choices:
    """The entries of a config file, with its format number checked and removed."""
    text = read_text_file(path, LARGEST_FILE)
    try:
        # Old Macs end their lines with a carriage return alone.
        typed = flatten(tomllib.loads(text := re.sub(r"\r\n?", "\n", text)))
    except (ValueError, RecursionError) as error:
        raise InputError(f"{path} is not valid TOML: {_toml_fault(error, text)}") from None
    choices: Choices = {}
    for key, value in typed.items():
        if plain_key(key) in choices:
            raise InputError(
                "it is there twice, in different letter case. Drop one.", f"{path}, {key}"
            )
        choices[plain_key(key)] = value
    if (found := choices.pop("format", FORMAT)) != FORMAT:
        remedy = "Upgrade qrltui" if type(found) is int and found > FORMAT else "Correct that line"
        raise InputError(
            f"{path} has format {_brief(found)}; this qrltui reads {FORMAT}. {remedy}."
        )
    return choices


def _toml_fault(error: Exception, text: str) -> str:
    if not isinstance(error, tomllib.TOMLDecodeError):
        return "a value is too long, or nested too deeply. Simplify it."
    place = re.search(r"at line (\d+)", str(error))
    line = text.split("\n")[int(place[1]) - 1] if place else text.rstrip().rpartition("\n")[2]
    return (
        f"{error}, in {_brief(line.strip())}. Text takes straight quotes, a path forward slashes, "
        "a number a decimal point, and true and false lower case."
    )


def choices_toml(choices: Choices) -> str:
    return tomli_w.dumps({"format": FORMAT} | nest(choices))
