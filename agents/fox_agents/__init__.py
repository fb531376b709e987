"""Agents and solvers for the fox-envs games, without torch. The public surface is `__all__`."""

from fox_agents.mcts import MCTS
from fox_agents.network import Network
from fox_agents.q_table import QTable
from fox_agents.registry import agent_names, load_agent
from fox_agents.solvers.resources import TooLargeError
from fox_agents.solvers.solution import Solution
from fox_agents.solving import exact_value, exploitability, solve, solve_equilibrium
from fox_agents.state_ids import StateIds
from fox_agents.value_policy import ValuePolicy
from fox_agents.values import CaseValues, RaceValues
from fox_agents.weights import load_weights, save_weights

__all__ = [
    "MCTS",
    "CaseValues",
    "Network",
    "QTable",
    "RaceValues",
    "Solution",
    "StateIds",
    "TooLargeError",
    "ValuePolicy",
    "agent_names",
    "exact_value",
    "exploitability",
    "load_agent",
    "load_weights",
    "save_weights",
    "solve",
    "solve_equilibrium",
]
