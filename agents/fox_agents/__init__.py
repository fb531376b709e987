"""Agents and solvers for the fox-envs games, without torch. The public surface is `__all__`."""

from fox_agents.advantage_wrapper import PayAdvantage
from fox_agents.chat_model import ChatModel
from fox_agents.fleeting_foxes.values.agent import RaceValues
from fox_agents.game_agents import register_agents
from fox_agents.mcts.policy import MCTS
from fox_agents.mdp.table import MDP
from fox_agents.outfoxed.values.agent import OutfoxedValues
from fox_agents.own_values import values_of
from fox_agents.pool import Pool
from fox_agents.registry import agent_names, load_agent
from fox_agents.solvers.resources import TooLargeError
from fox_agents.solvers.solution import Solution
from fox_agents.solving import as_mdp, exact_value, exploitability, solve, solve_equilibrium
from fox_agents.trained.network import Network
from fox_agents.trained.onnx_agent import OnnxAgent
from fox_agents.trained.q_table import QTable
from fox_agents.trained.state_ids import StateIds
from fox_agents.trained.substitutes import with_substitutes
from fox_agents.value_policy import ValuePolicy
from fox_agents.value_wrapper import AddActionValues
from fox_agents.weights import load_weights, save_weights

__all__ = [
    "MCTS",
    "MDP",
    "AddActionValues",
    "ChatModel",
    "Network",
    "OnnxAgent",
    "OutfoxedValues",
    "PayAdvantage",
    "Pool",
    "QTable",
    "RaceValues",
    "Solution",
    "StateIds",
    "TooLargeError",
    "ValuePolicy",
    "agent_names",
    "as_mdp",
    "exact_value",
    "exploitability",
    "load_agent",
    "load_weights",
    "save_weights",
    "solve",
    "solve_equilibrium",
    "values_of",
    "with_substitutes",
]

register_agents("outfoxed", "fox_agents.outfoxed.agents:AGENTS")
register_agents("fleeting-foxes", "fox_agents.fleeting_foxes.agents:AGENTS")
