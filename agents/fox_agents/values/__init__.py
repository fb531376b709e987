"""Agents that play by a learnt value of positions."""

from fox_agents.values.case import CaseValues
from fox_agents.values.network import LearntValues
from fox_agents.values.race import RaceValues

VALUE_AGENTS: dict[str, type[LearntValues]] = {"outfoxed": CaseValues, "fleeting-foxes": RaceValues}

__all__ = ["VALUE_AGENTS", "CaseValues", "RaceValues"]
