"""The shipped agent, `champion`: a weights file for each preset."""

from pathlib import Path

from fox_agents.game_agents import game_agents
from fox_agents.trained.agent import TrainedAgent
from fox_agents.value_policy import solved_form
from fox_agents.weights import load_weights
from fox_envs import FoxError, Rules
from fox_envs.catalog import equal_preset
from fox_envs.settings.rules import observing

CHAMPION = "champion"


def _files(rules: Rules) -> dict[str, Path]:
    folder = game_agents(rules).champions
    return {path.stem: path for path in folder.glob("*.safetensors")} if folder else {}


def has_champion(rules: Rules) -> bool:
    return equal_preset(solved_form(rules)) in _files(rules)


def champion_file(rules: Rules) -> Path:
    files = _files(rules)
    if (preset := equal_preset(solved_form(rules))) is None or preset not in files:
        others = f", only for {', '.join(sorted(files))}" if files else ""
        raise FoxError(f"there is no {CHAMPION} agent for these rules{others}")
    return files[preset]


def load_champion(rules: Rules) -> TrainedAgent:
    agent = load_weights(champion_file(rules))
    # It takes any `max_turns` without a warning, but must go on observing as it learnt to.
    agent.name, agent.rules = CHAMPION, observing(rules, agent.rules.observe_rules)
    return agent
