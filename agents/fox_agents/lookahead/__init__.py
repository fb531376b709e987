"""The `lookahead` baseline of Fleeting Foxes."""

from fox_agents.lookahead.policy import Lookahead

__all__ = ["Lookahead"]
