"""The `mcts` agent, for any game."""

from fox_agents.mcts.policy import MCTS

__all__ = ["MCTS"]
