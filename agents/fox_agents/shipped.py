"""The shipped agents: under each name, a weights file for each of some presets."""

from pathlib import Path

from fox_agents.kits import kit_for
from fox_agents.trained.agent import TrainedAgent
from fox_agents.value_policy import solved_form
from fox_agents.weights import load_weights
from fox_envs import FoxError, Rules
from fox_envs.catalog import equal_preset

SHIPPED = ("pretrained", "champion")


def _files(name: str, rules: Rules) -> dict[str, Path]:
    folder = kit_for(rules).shipped
    return {path.stem: path for path in folder.glob(f"{name}/*.safetensors")} if folder else {}


def is_shipped(name: str, rules: Rules) -> bool:
    return equal_preset(solved_form(rules)) in _files(name, rules)


def shipped_file(name: str, rules: Rules) -> Path:
    files = _files(name, rules)
    if (preset := equal_preset(solved_form(rules))) is None or preset not in files:
        others = f", only for {', '.join(sorted(files))}" if files else ""
        raise FoxError(f"there is no {name} agent for these rules{others}")
    return files[preset]


def load_shipped(name: str, rules: Rules) -> TrainedAgent:
    agent = load_weights(shipped_file(name, rules))
    agent.name, agent.rules = name, rules
    return agent
