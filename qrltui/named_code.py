"""The code that choices name, so that people can be asked before work begins.

Forgetting to ask is safe: `envs.trust` refuses at the import itself.
"""

from .agents.devices import options
from .config import Choices, nest
from .envs.making import env_code, plain_id
from .envs.trust import Code, function_code


def named_code(choices: Choices) -> set[Code]:
    """All that training `choices` would run."""
    return played_code(choices) | device_code(choices)


def device_code(choices: Choices) -> set[Code]:
    name, given = (str(choices.get(f"simulator.{key}", "")) for key in ("name", "options"))
    return options.device_code(name, given)


def played_code(choices: Choices) -> set[Code]:
    """All that planning or playing `choices` would run."""
    env_id, folder = (str(choices.get(f"env.{key}", "")) for key in ("id", "module_folder"))
    given = nest({key: one for key, one in choices.items() if key.startswith("env.kwargs.")})
    found = env_code(plain_id(env_id), folder, given["env"]["kwargs"] if given else {})
    if function := choices.get("circuit.custom"):
        found.add(function_code(str(function)))
    return found
