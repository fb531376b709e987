"""The shipped agents: a weights file for each of the standard presets."""

from pathlib import Path

from fox_agents.kits import kit_for
from fox_agents.trained.agent import TrainedAgent
from fox_agents.value_policy import solved_form
from fox_agents.weights import load_weights
from fox_envs import FoxError, Rules
from fox_envs.catalog import equal_preset


def _files(rules: Rules) -> dict[str, Path]:
    folder = kit_for(rules).pretrained
    return {path.stem: path for path in folder.glob("*.safetensors")} if folder else {}


def pretrained_preset(rules: Rules) -> str | None:
    return preset if (preset := equal_preset(solved_form(rules))) in _files(rules) else None


def pretrained_file(rules: Rules) -> Path:
    if (preset := pretrained_preset(rules)) is None:
        others = f", only for {', '.join(sorted(files))}" if (files := _files(rules)) else ""
        raise FoxError(f"there is no pretrained agent for these rules{others}")
    return _files(rules)[preset]


def load_pretrained(rules: Rules) -> TrainedAgent:
    agent = load_weights(pretrained_file(rules))
    agent.name, agent.rules = "pretrained", rules
    return agent
