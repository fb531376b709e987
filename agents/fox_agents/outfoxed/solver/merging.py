"""Which positions play on alike, by the same reasoning as `knowledge` and `routes`."""

import numpy as np

from fox_envs.arrays import Records
from fox_envs.engine.records import NONE
from fox_envs.games.outfoxed.records import MAX_SUSPECTS, Phase
from fox_envs.games.outfoxed.rules import OutfoxedRules


def merge_alike(rules: OutfoxedRules, records: Records) -> None:
    """Overwrite all that cannot matter. What is left is a key, and no longer a position."""
    seats = (records["player"][:, None] + np.arange(rules.players)) % rules.players
    records["hat"][:, : rules.players] = np.take_along_axis(records["hat"], seats, axis=1)
    records["player"] = 0
    records["answered"] = np.bitwise_count(records["answered"])
    records["worn"] = records["apart"] = records["found"] = 0
    records["marker"][records["phase"] != Phase.ANSWER.value] = NONE
    # Which blanks lie face down matters only if an action can name them.
    if not (rules.accuse_unseen or rules.from_memory):
        blanks = np.bitwise_count(records["face_down"] & ~records["possible"]).astype(np.int64)
        records["face_down"] = records["face_down"] & records["possible"] | blanks << MAX_SUSPECTS
