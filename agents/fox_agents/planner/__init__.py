"""The `planner` agent of Outfoxed!."""

from fox_agents.planner.policy import Planner

__all__ = ["Planner"]
