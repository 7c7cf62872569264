"""Circuit building as a Gymnasium environment. Its rules are in `builder_rules`."""

from functools import reduce
from typing import Any

import gymnasium
import numpy as np
from gymnasium import spaces

from .builder_rules import GATE_COST, Building
from .errors import InputError
from .target import USUAL_TARGET, ghz

_ROUNDING = 1e-6


class BuilderEnv(gymnasium.Env[np.ndarray, int]):
    """`info` holds the fidelity."""

    metadata: dict[str, Any] = {"render_modes": ["ansi"], "render_fps": 2}  # noqa: RUF012

    def __init__(
        self,
        target: str = USUAL_TARGET,
        noise: float = 0.0,
        fidelity: float = 0.95,
        render_mode: str | None = None,
    ) -> None:
        self.render_mode, self._noise = render_mode, noise
        self._rules = rules = Building(target, noise, fidelity)
        self.action_names, self.hidden_size = rules.action_names, rules.state_size
        self.action_space = spaces.Discrete(len(rules.gates))  # type: ignore[assignment]
        self.observation_space = spaces.Box(-1, 1, rules.spread.shape)
        if (at_start := rules.fidelities([])[0]) > fidelity - _ROUNDING:
            reason = (
                f"|{'0' * rules.qubits}> already has fidelity {at_start:.4g} with it, and "
                f"env.fidelity is {fidelity:g}. Use another target, or raise env.fidelity."
            )
            raise InputError(reason, "env.target")
        if (highest := _highest_fidelity(rules.target, noise)) <= fidelity:
            reason = (
                f"with {noise:g}, no state is read with a fidelity above {highest:.4g}, and "
                f"env.fidelity is {fidelity:g}. Lower one of them."
            )
            raise InputError(reason, "env.noise")

    def best_return(self, max_steps: int) -> float | None:
        """Known for a GHZ state without noise, which takes one H and n − 1 CNOTs."""
        qubits = self._rules.qubits
        is_ghz = abs(np.vdot(ghz(qubits), self._rules.target)) > 1 - _ROUNDING
        is_known = is_ghz and not self._noise and not 0 < max_steps < qubits
        return round(1 - GATE_COST * qubits, 10) if is_known else None

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[np.ndarray, dict[str, Any]]:
        super().reset(seed=seed)
        self._state = self._rules.reset(np.zeros((self._rules.state_size, 1)))
        self._circuit: list[str] = []
        return self._observe(), self._info()

    def step(self, action: int) -> tuple[np.ndarray, float, bool, bool, dict[str, Any]]:
        if not self.action_space.contains(action):
            raise ValueError(f"{action!r} is not an action of {self.action_space}")
        self._state, reward, is_reached = self._rules.step(self._state, np.array([action]))
        self._circuit.append(self.action_names[action])
        return self._observe(), reward.item(), is_reached.item(), False, self._info()

    def render(self) -> Any:
        words = [*self._circuit, f"fidelity {self._info()['fidelity']:z.3f}"]
        return " ".join(words) if self.render_mode == "ansi" else None

    def _observe(self) -> np.ndarray:
        return self._rules.observe(self._state)[:, 0].astype(np.float32)

    def _info(self) -> dict[str, Any]:
        return {"fidelity": self._rules.fidelity(self._state).item()}


def _highest_fidelity(target: np.ndarray, noise: float) -> float:
    """The largest eigenvalue of |target⟩⟨target| after the flips of reading: a bound on every F."""
    indices = np.arange(len(target))
    chances = reduce(np.kron, [np.array([1 - noise, noise])] * (len(target).bit_length() - 1))
    flipped = target[indices[:, None] ^ indices]
    return float(np.linalg.eigvalsh((flipped * chances) @ flipped.conj().T)[-1])
