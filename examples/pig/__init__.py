"""Pig, the folk dice game, as a third game on the engine. Importing it registers it."""

from fox_agents.game_agents import register_agents
from fox_envs.catalog import register_game

register_game("pig", "pig.game:Pig", gymnasium_id="fox/Pig-v0", pettingzoo_id="fox/pig-v0")
register_agents("pig", "pig.agents:AGENTS")
