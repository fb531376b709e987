"""The `cautious` baseline of Outfoxed!."""

import numpy as np

from fox_envs import Decisions, Rules
from fox_envs.arrays import Ints
from fox_envs.games.outfoxed.game import Outfoxed
from fox_envs.games.outfoxed.records import FIRST_ACCUSATION, REVEAL, SEARCH
from fox_envs.scripted import RandomPolicy


class Cautious(RandomPolicy):
    """Random, but it accuses when it is sure, and otherwise only when nothing else is legal."""

    name = identity = "cautious"
    manner = (
        "forgets no clue, and accuses the one suspect who fits them as soon as it may. Otherwise "
        "it picks among the legal moves at random, leaving out accusations unless there is no other"
    )
    reads_state = True
    thread_safe = True

    def check(self, rules: Rules) -> None:
        Outfoxed.of(rules)

    def choices(self, decisions: Decisions) -> Ints:
        choices = decisions.masks.copy()
        suspects = len(decisions.game.rules.suspects)
        accusations = choices[:, FIRST_ACCUSATION : FIRST_ACCUSATION + suspects]
        possible = decisions.records["possible"]
        # If one suspect is possible, this is their number.
        thief = np.bitwise_count(possible - 1)
        sure = np.flatnonzero(np.bitwise_count(possible) == 1)
        sure = sure[accusations[sure, thief[sure]] == 1]

        accusations[choices[:, SEARCH] + choices[:, REVEAL] > 0] = 0
        choices[sure] = 0
        accusations[sure, thief[sure]] = 1
        return choices
