"""Agents for the fox-envs games. None of them needs torch. The public surface is `__all__`."""

from fox_agents.network import Network
from fox_agents.registry import agent_names, load_agent
from fox_agents.weights import load_weights, save_weights

__all__ = ["Network", "agent_names", "load_agent", "load_weights", "save_weights"]
