"""What it takes to draw an agent at play. All of it comes from a plan, so none of a run's code."""

from ..envs.art import Art
from ..plan import Plan


class AgentArt(Art):
    """The environment's art, with the blueprint that says what the agent's numbers stand for."""

    def __init__(self, plan: Plan) -> None:
        super().__init__(plan.config.env, plan.task)
        self.blueprint = plan.blueprint
