"""The shipped agents: a weights file for each of the standard presets."""

from pathlib import Path

from fox_agents.trained import TrainedAgent
from fox_agents.value_policy import solved_form
from fox_agents.weights import load_weights
from fox_envs import FoxError, Rules, load_rules

_FOLDER = Path(__file__).parent


def pretrained_presets() -> list[str]:
    return sorted(path.stem for path in _FOLDER.glob("*.safetensors"))


def pretrained_preset(rules: Rules) -> str | None:
    fitting = (name for name in pretrained_presets() if load_rules(name) == solved_form(rules))
    return next(fitting, None)


def pretrained_file(rules: Rules) -> Path:
    if (preset := pretrained_preset(rules)) is None:
        presets = ", ".join(pretrained_presets())
        raise FoxError(f"there is no pretrained agent for these rules, only for {presets}")
    return _FOLDER / f"{preset}.safetensors"


def load_pretrained(rules: Rules) -> TrainedAgent:
    agent = load_weights(pretrained_file(rules))
    agent.name, agent.rules = "pretrained", rules
    return agent
