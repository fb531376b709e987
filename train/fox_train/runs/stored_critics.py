"""A run's stored agents, with what its recipe says of their values."""

import copy
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from fox_agents import Network, ValuePolicy
from fox_agents.trained.agent import TrainedAgent
from fox_agents.weights import weights_files
from fox_envs import Policy
from fox_envs.settings.files import read_mapping
from fox_train.runs import run_folder
from fox_train.runs.agent_names import is_stored


def _with_recipes_critic(agent: Policy, folder: Path) -> Policy:
    """A copy that knows what its file may not say: the run's `gamma`, and that it is a DQN."""
    recipe_file = folder / run_folder.RECIPE_FILE
    # A value network's win chances know no discount.
    may_ask = isinstance(agent, TrainedAgent) and not isinstance(agent, ValuePolicy)
    if not (may_ask and recipe_file.is_file()):
        return agent
    recipe, told = read_mapping(recipe_file), copy.copy(agent)
    if told.discount == 1:
        told.discount = _gamma_in(recipe)
    if isinstance(told, Network) and told.q_values is None and recipe.get("algorithm") == "dqn":
        told.q_values = not told.value_layers
    return told


def _gamma_in(recipe: Mapping[str, Any]) -> float:
    """A file's numbers are text, and in a Tracker's settings `gamma` may be anything at all."""
    settings = recipe.get("settings")
    try:
        gamma = float((settings if isinstance(settings, dict) else recipe).get("gamma", 1))
    except (TypeError, ValueError):
        return 1.0
    return gamma if 0 <= gamma <= 1 else 1.0


def as_its_run_knows_it(agent: Policy) -> Policy:
    """With what the recipe says, if it was loaded from a run's folder or from a file in one."""
    if not is_stored(agent):
        return agent
    path = Path(agent.name).absolute()
    if path.is_dir():
        return _with_recipes_critic(agent, path)
    if path in weights_files(path.parent):
        return _with_recipes_critic(agent, path.parent)
    if path in run_folder.past_agents(path.parent.parent).values():
        return _with_recipes_critic(agent, path.parent.parent)
    return agent
