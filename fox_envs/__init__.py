"""Outfoxed! and Fleeting Foxes as Gymnasium and PettingZoo environments.

Importing this package registers the environments. Its public surface is `__all__`.
"""

from fox_envs.adapters.multi_agent_vector_env import MultiAgentVectorEnv
from fox_envs.adapters.observe_mask import ObserveMask
from fox_envs.calls import Reply
from fox_envs.catalog import FAMILIES, load_rules, preset_names, register_game
from fox_envs.errors import FoxError, IllegalActionError, RulesError
from fox_envs.families import family
from fox_envs.policy import Decisions, Policy
from fox_envs.settings.rules import Rules
from fox_envs.state import Dealer, State
from fox_envs.states import States
from fox_envs.text.policy import TextPolicy
from fox_envs.text.scoring import score_reply

__all__ = [
    "Dealer",
    "Decisions",
    "FoxError",
    "IllegalActionError",
    "MultiAgentVectorEnv",
    "ObserveMask",
    "Policy",
    "Reply",
    "Rules",
    "RulesError",
    "State",
    "States",
    "TextPolicy",
    "family",
    "load_rules",
    "preset_names",
    "score_reply",
]

register_game(
    "outfoxed",
    "fox_envs.games.outfoxed.game:Outfoxed",
    gymnasium_id="fox/Outfoxed-v0",
    pettingzoo_id="fox/outfoxed-v0",
)
register_game(
    "fleeting-foxes",
    "fox_envs.games.fleeting_foxes.game:FleetingFoxes",
    gymnasium_id="fox/FleetingFoxes-v0",
    pettingzoo_id="fox/fleeting_foxes-v0",
)
FAMILIES["race-tracks"] = "fox_envs.games.fleeting_foxes.family:draw"
FAMILIES["outfoxed-boards"] = "fox_envs.games.outfoxed.family:draw"
