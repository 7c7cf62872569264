"""The stepper of environments whose dynamics are `Rules`."""

from ..rules import Rules
from .stepper import Outcome, PhysicsStepper, Tensor


class RulesStepper(PhysicsStepper):
    def __init__(self, rules: Rules) -> None:
        self._rules = rules
        self.centre, self.spread, self.noise_size = rules.centre, rules.spread, rules.noise_size

    @property
    def state_size(self) -> int:
        return self._rules.state_size

    def observe(self, state: Tensor) -> Tensor:
        return self._rules.observe(state)

    def reset(self, noise: Tensor) -> Tensor:
        return self._rules.reset(noise)

    def step(self, state: Tensor, action: Tensor, elapsed: Tensor, noise: Tensor = None) -> Outcome:
        return self._rules.step(state, action, noise)
