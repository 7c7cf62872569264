"""Circuit building against PennyLane, and the ways in which people write a target."""

import numpy as np
import pennylane as qml
import pytest
from gymnasium.utils.env_checker import check_env

from qrltui.agents import engine
from qrltui.envs import BUILDER
from qrltui.envs.art import Art
from qrltui.envs.errors import InputError
from qrltui.envs.making import make_env
from qrltui.envs.resolving import resolve_env
from qrltui.envs.settings import EnvSettings
from qrltui.envs.steppers import make_stepper
from qrltui.envs.target import as_kets, read_target

engine.allow_dtype("float64")


def resolve(**chosen):
    return resolve_env(EnvSettings(id=BUILDER, **chosen))


def by_pennylane(actions, target, noise):
    """(observation, fidelity)."""
    n = len(target).bit_length() - 1

    @qml.qnode(qml.device("default.mixed" if noise else "default.qubit", wires=n))
    def circuit():
        for qubit, kind in (divmod(int(action), 6) for action in actions):
            if kind == 5:
                gate = qml.CNOT([qubit, (qubit + 1) % n])
            else:
                gate = (
                    [qml.X, qml.Y, qml.Z, qml.H][kind - 1](qubit)
                    if kind
                    else qml.RZ(np.pi / 4, qubit)
                )
            for wire in gate.wires if noise else ():
                qml.DepolarizingChannel(noise, wire)
        for wire in range(n) if noise else ():
            qml.BitFlip(noise, wire)
        seen = [qml.expval(pauli(wire)) for wire in range(n) for pauli in (qml.X, qml.Y, qml.Z)]
        return *seen, qml.density_matrix(range(n))

    *seen, density = circuit()
    return np.array(seen), (target.conj() @ density @ target).real


@pytest.mark.parametrize(("qubits", "noise"), [(1, 0), (2, 0), (2, 0.01), (3, 0.005), (4, 0)])
def test_random_circuits_agree_with_pennylane(qubits, noise):
    generator = np.random.default_rng(qubits)
    target = generator.normal(size=(2**qubits, 2)) @ [1, 1j]
    target /= np.linalg.norm(target)
    settings, task = resolve(target=list(target), noise=noise)
    env = make_env(settings)
    env.reset()
    # Turn every qubit off its axes, so that each later gate shows; then try every action.
    actions = [6 * qubit + kind for qubit in range(qubits) for kind in (4, 0, 4, 0)]
    actions += [*generator.permutation(task.num_actions), *generator.permutation(task.num_actions)]
    for count, action in enumerate(actions, 1):
        seen, *_, info = env.step(action)
        if (len(actions) - count) % 7 == 0:
            observation, fidelity = by_pennylane(actions[:count], target, noise)
            np.testing.assert_allclose(seen, observation, atol=1e-6)
            assert info["fidelity"] == pytest.approx(fidelity, abs=1e-9)


@pytest.mark.tensorflow
@pytest.mark.parametrize("dtype", ["float32", "float64"])
def test_the_compiled_builder_plays_as_the_python_one(dtype):
    settings, task = resolve(target="ghz", noise=0.001)
    stepper, env = make_stepper(settings, task, dtype), make_env(settings)
    actions = np.random.default_rng(0).integers(18, size=(12, 2, 3), dtype=np.int32)
    actions[:3, 1, 2] = 4, 5, 11

    @engine.compiled
    def step(state, action):
        state, reward, terminated = stepper.step(state, action, None)
        return state, stepper.observe(state), reward, terminated

    state, steps = engine.compiled(stepper.reset)(np.zeros((2, 64, 3), dtype)), []
    for action in actions:
        state, *outcome = step(state, action)
        steps.append(engine.to_numpy(outcome))
    assert [one.dtype for one in steps[0]] == [dtype, dtype, bool] and steps[2][2][1, 2]
    for seed, column in np.ndindex(2, 3):
        env.reset()
        for action, ours in zip(actions[:, seed, column], steps, strict=True):
            for one, other in zip(ours, env.step(action), strict=False):
                np.testing.assert_allclose(one[seed, ..., column], other, atol=1e-6)


@pytest.mark.parametrize(
    ("target", "actions", "best"),
    [("", [4, 5], 0.98), ("GHZ", [4, 5, 11], 0.97), ("ghz6", [4, 5, 11, 17, 23, 29], 0.94)],
)
def test_known_returns(target, actions, best):
    settings, task = resolve(target=target)
    assert (task.stepping, task.max_steps, task.best_return) == ("physics", 20, best)
    env = make_env(settings)
    check_env(env.unwrapped, skip_render_check=True)
    env.reset()
    _, rewards, ended, *_ = zip(*map(env.step, actions), strict=True)
    assert sum(rewards) == pytest.approx(best) and ended.index(True) == len(actions) - 1
    env.reset()
    _, rewards, _, cut_off, _ = zip(*map(env.step, [3] * 20), strict=True)
    assert sum(rewards) == pytest.approx(-0.2) and cut_off[-1]


@pytest.mark.parametrize(
    ("text", "amplitudes"),
    [
        ("1, 0, 0, -1", [1, 0, 0, -1]),
        ("[1 0 0 −1]", [1, 0, 0, -1]),
        ("(1, 0.5 + 0.5j)", [1, 0.5 + 0.5j]),
        ("(1+i)/2, (1-i)/2", [1 + 1j, 1 - 1j]),
        ("1e300, -1e300i", [1, -1j]),
        ("1/√2, exp(i*pi/4)/sqrt(2)", [1, (1 + 1j) / 2**0.5]),
        ("|01> + |10>", [0, 1, 1, 0]),
        ("(|00⟩ - i|11⟩)/√2", [1, 0, 0, -1j]),
        ("0.6|1> + (0.4+0.4i)|0> + 0.1*|1>", [0.4 + 0.4j, 0.7]),
        ("|1>(|0> + |1>)", [0, 0, 1, 1]),
    ],
)
def test_targets_as_people_type_them(text, amplitudes):
    expected = np.divide(amplitudes, np.linalg.norm(amplitudes))
    settings, _ = resolve(target=text)
    np.testing.assert_allclose(read_target(settings.target), expected, atol=1e-11)
    assert resolve_env(settings)[0] == settings
    assert abs(np.vdot(read_target(as_kets(expected)), expected)) > 0.9999


@pytest.mark.parametrize(("name", "save"), [("state.npy", np.save), ("state", np.savetxt)])
def test_a_file_is_copied_into_the_settings(tmp_path, name, save):
    for amplitudes, stored in (([0, 3, -4j, 0], "0, 0.6, -0.8i, 0"), ([0, 2], "0, 1")):
        save(tmp_path / name, amplitudes)
        assert resolve(target=str(tmp_path / name))[0].target == stored


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("1, 0, 1", "power of two of amplitudes, not 3"),
        ("0.5+0.5j", "not 1"),
        ("0, 0", "are zero"),
        ("|0> - |0>", "are zero"),
        ("1, nan", "not finite"),
        ("1, 1/0", "not finite"),
        ("ghz7", "at most 6 qubits"),
        ("ghz1", "2 qubits or more"),
        (f"|{'1' * 99}>", "at most 6 qubits"),
        ("1," * 128, "at most 6 qubits"),
        ("|0> + |11>", "differ in their number of qubits"),
        ("|02>", "cannot read"),
        ("1, x", "cannot read 'x'"),
        ("1,,1,0", "cannot read ''"),
        ("1 0\n0 1", "cannot read '1 0'"),
        ("bel", "Did you mean 'bell'"),
        ("absent.npy", "no state or file"),
        ("1, 0, 0, 0.1", r"\|00> already has fidelity 0.99"),
    ],
    ids=lambda text: text[:12],
)
def test_a_bad_target_is_refused(text, said):
    with pytest.raises(InputError, match=f"env.target: .*{said}"):
        resolve(target=text)


@pytest.mark.parametrize(
    ("array", "said"), [(np.eye(2), "no vector"), (np.array([{}, {}]), "array of numbers")]
)
def test_a_bad_array_is_refused(tmp_path, array, said):
    np.save(tmp_path / "state.npy", array)
    with pytest.raises(InputError, match=said):
        resolve(target=str(tmp_path / "state.npy"))


def test_noise_that_hides_every_success_is_refused():
    # A Bell state is read as itself if neither qubit flips, or both: 0.9² + 0.1².
    with pytest.raises(InputError, match=r"env\.noise: .* above 0\.82,"):
        resolve(noise=0.1)
    assert resolve(noise=0.1, fidelity=0.6)[1].best_return is None
    with pytest.raises(InputError, match=r"env\.noise: 'CartPole-v1' has no such"):
        resolve_env(EnvSettings(noise=0.1))


def test_the_scene_shows_the_circuit_growing():
    art = Art(*resolve())

    def rows(actions, width):
        seen = np.zeros((len(actions) + 1, 6))
        frame = art.frame_after(seen, np.array(actions), width, 6, True)
        return [row.rstrip() for row in frame.plain.split("\n")]

    assert rows([4, 5], 20) == [
        "q0 ──H───●──────────",
        "         │",
        "q1 ──────X──────────",
        "F   .25 1.0",
        "F 1.000 ████████████",
        "target |00⟩ + |11⟩",
    ]
    assert rows([1] * 8 + [0, 11], 13)[:3] == ["q0 …─RZ──X───", "   …     │", "q1 …─────●───"]
