import json
import shlex
import sys

import pytest

from qrltui.cli import main
from qrltui.config import SETTINGS, format_value, parse_assignments, parse_value, validate
from qrltui.envs.errors import InputError
from qrltui.plan import essential_choices, make_plan
from qrltui.sources import combine, command_line, load_source, presets


@pytest.fixture
def command(runs_dir, tmp_path, monkeypatch, capsys):
    """Runs the command in this process: its exit status, output and errors."""
    monkeypatch.chdir(tmp_path)

    def run(line):
        monkeypatch.setattr(sys, "argv", ["qrltui", *shlex.split(line)])
        with pytest.raises(SystemExit) as ending:
            main()
        return ending.value.code, *capsys.readouterr()

    return run


@pytest.fixture
def resolved(command):
    def resolve(words):
        status, output, errors = command(f"train {words} --dry-run --json")
        assert status == 0, errors
        return json.loads(output)["config"]

    return resolve


@pytest.mark.parametrize("name", presets())
def test_every_preset_resolves_and_its_config_stands_alone(name, tmp_path):
    config = make_plan(load_source(name)).config
    (tmp_path / "config.toml").write_text(config.as_toml())
    for choices in (load_source(tmp_path / "config.toml"), essential_choices(config)):
        assert make_plan(choices).config.as_choices() == config.as_choices()


@pytest.mark.parametrize("backend", ["qubit", "qumode"])
def test_shipped_agents_are_small_and_start_cold(backend):
    cartpole, maze = (make_plan(load_source(f"{env}-{backend}")) for env in ("cartpole", "maze"))
    assert cartpole.blueprint.parameters["encoder"] < 100
    assert cartpole.blueprint.circuit.wires == 2
    assert maze.blueprint.agent_parameters < 1000
    assert (cartpole.task.best_return, maze.task.best_return) == (500, 0.94)
    for chosen in (cartpole.config.autoencoder, maze.config.autoencoder):
        assert chosen.mode == "joint" and chosen.c_ae > 0


def test_set_beats_flags_and_flags_beat_the_file(resolved, tmp_path):
    (tmp_path / "a.toml").write_text("[circuit]\nlayers = 7\n[run]\nseeds = 2\nseed = 4\n")
    config = resolved("a.toml --set circuit.layers=9 --layers 8 --seeds 3")
    assert (config["circuit"]["layers"], config["run"]["seeds"], config["run"]["seed"]) == (9, 3, 4)


def test_another_environment_drops_the_presets_shapes(resolved):
    config = resolved("maze-qubit --env Acrobot-v1")
    assert (config["autoencoder"]["type"], config["autoencoder"]["latent"]) == ("dense", 3)
    assert (config["env"]["max_steps"], config["env"]["layout"]) == (500, "")


def test_another_backend_takes_that_backends_preset(resolved):
    assert resolved("maze-qubit --backend qumode") == resolved("maze-qumode")


def test_a_file_saved_on_windows_with_a_layout_beside_it(resolved, tmp_path):
    (tmp_path / "study").mkdir()
    (tmp_path / "study" / "room.txt").write_text("S..\n#.T\n")
    text = '\ufeff[env]\r\nid = "qrltui/Maze-v0"\r\nlayout = "room.txt"\r\n'
    (tmp_path / "study" / "a.toml").write_bytes(text.encode())
    assert resolved("study/a.toml")["env"]["layout"] == "S../#.T"


@pytest.mark.parametrize("typed", ["150000", "150_000", "150,000", "1.5e5", "150k", "0.15M"])
def test_steps_as_people_type_them(typed):
    assert validate({"run.steps": parse_value("run.steps", typed)}).run.steps == 150_000


def test_every_default_survives_being_typed():
    for key, known in SETTINGS.items():
        typed = validate({key: parse_value(key, format_value(known.default))})
        assert typed.as_choices() == validate({}).as_choices()
        assert known.help


def test_the_equivalent_command_line(resolved):
    overrides = {"circuit.layers": 2, "critic.hidden": [5, 6], "env.layout": "S.#/..T"}
    line = command_line("maze-qubit", overrides).removeprefix("qrltui train")
    assert resolved(line) == make_plan(combine("maze-qubit", overrides)).summary()["config"]


@pytest.mark.parametrize(
    ("words", "said"),
    [
        ("cartpole-qbit", "Did you mean 'cartpole-qubit'"),
        ("absent.toml", "cannot read absent.toml"),
        ("broken.toml", "line 1"),
        ("future.toml", "Upgrade qrltui"),
        ("--set layers=2", "Did you mean 'circuit.layers'"),
        ("--set circuit.layers", "KEY=VALUE"),
        ("--env CartPol-v1", "Did you mean 'CartPole-v1'"),
        ("--env nowhere:Env-v0", "No module named 'nowhere'"),
        ("--env Pendulum-v1 --learner dqn", "are continuous"),
        ("--layers 0", "circuit.layers: 0 is not allowed. Use a whole number ≥ 1"),
        ("--layers 2.5", "circuit.layers: 2.5"),
        ("--layers true", "circuit.layers: True"),
        ("--c-ae nan", "autoencoder.c_ae: nan"),
        ("--c-ae 0,5", "autoencoder.c_ae: '0,5'"),
        ("--backend photon", "Use qubit, qumode, classical"),
        ("--set critic.hidden=[4,0]", "critic.hidden: [4, 0]"),
        ("--set env.random_start=true", "has no such setting"),
        ("--ae conv", "conv needs pictures"),
        ("--ae pca --set autoencoder.mode=joint", "Use hot or frozen"),
        ("--ae none --latent 3", "uncompressed"),
        ("--set autoencoder.pretrained=absent.npz", "absent.npz does not exist"),
        ("--set autoencoder.parts.eye.latent=2", "no part 'eye'"),
        ("maze-qubit --latent 3", "--latent 4 or more"),
        ("maze-qubit --ae none", "Use an autoencoder"),
        ("--latent 38", "amplitudes needs at least"),
        ("--backend qumode --latent 20 --set circuit.cutoff=20", "68,923,264,410 amplitudes"),
        ("--name taken", "already taken"),
        ("--name ../outside", "inside"),
        ("--name ''", "inside"),
    ],
)
def test_bad_input_is_refused_and_nothing_changes(command, runs_dir, tmp_path, words, said):
    (runs_dir / "taken").mkdir(parents=True)
    (tmp_path / "broken.toml").write_text("[circuit\n")
    (tmp_path / "future.toml").write_text("format = 99\n")
    before = set(tmp_path.rglob("*"))
    status, output, errors = command(f"train {words}")
    assert (status, output) == (2, "")
    assert said in errors
    assert set(tmp_path.rglob("*")) == before


def test_the_settings_page_is_current(command, request):
    page = (request.config.rootpath / "docs" / "settings.md").read_text()
    assert command("settings --markdown")[1] in page


def test_an_environment_without_its_version_is_the_newest_and_gets_its_preset():
    config = make_plan(combine(None, {"env.id": "CartPole"})).config
    assert config == make_plan(combine("cartpole-qubit", {})).config


def test_a_module_named_by_its_file_is_refused_with_the_remedy():
    with pytest.raises(InputError, match="mine:Thing-v0"):
        make_plan({"env.id": "mine.py:Thing-v0"})


def test_a_word_in_a_file_may_be_in_any_case():
    assert make_plan({"circuit.backend": "QUMODE"}).config.circuit.backend == "qumode"


def test_keys_may_be_in_any_case_but_a_users_own_names_keep_theirs(tmp_path):
    text = (
        "[Circuit]\rLAYERS = 2\r\r[ENV.Kwargs]\rMass = {A = 1}\r[Autoencoder.Parts.Eye]\rLatent = 3"
    )
    (tmp_path / "A.TOML").write_bytes(text.encode())
    wanted = {"circuit.layers": 2, "env.kwargs.Mass": {"A": 1}, "autoencoder.parts.Eye.latent": 3}
    assert load_source(tmp_path / "A.TOML") == wanted
    typed = ["Circuit.LAYERS=2", "ENV.Kwargs.Mass={A=1}", "Autoencoder.Parts.Eye.Latent=3"]
    assert validate(parse_assignments(typed)) == validate(wanted)


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("[circuit]\nlayers = 2\nLayers = 3", "Layers: it is there twice"),
        ("[circuit]\r\nreupload = True\r\n", "line 2.*'reupload = True'.*lower case"),
        ("[env]\nid = “CartPole-v1”", "line 2.*straight quotes"),
        ("a = " + "[" * 2000, "nested too deeply"),
    ],
    ids=["twice", "capital", "quotes", "deep"],
)
def test_a_slip_in_a_file_is_shown(tmp_path, text, said):
    (tmp_path / "a.toml").write_bytes(text.encode())
    with pytest.raises(InputError, match=said):
        load_source(tmp_path / "a.toml")


def test_a_layout_may_be_a_list_of_rows():
    plan = make_plan({"env.id": "qrltui/Maze-v0", "env.layout": ["s.#", "..t"]})
    assert plan.config.env.layout == "S.#/..T"


def test_a_preset_is_read_without_the_others():
    presets.cache_clear()
    load_source("maze-qubit")
    assert [name for name, one in presets().items() if "_entries" in vars(one)] == ["maze-qubit"]
