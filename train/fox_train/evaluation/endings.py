"""How an evaluation's games end: as the rules say, or by forfeit."""

from typing import Any

from fox_envs.engine.game import Game
from fox_envs.engine.records import Ending

#: A game that was given up never reached an ending, and no other outcome has this code.
FORFEIT = Ending.NOT_YET.value


def ending_names(game: Game[Any]) -> list[str]:
    """By code."""
    return [name or "forfeit" for name in game.ending_names]
