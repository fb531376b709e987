"""The kinds of mistake that a player of a game would recognise."""

from collections.abc import Callable, Mapping
from typing import NamedTuple

import numpy as np

from fox_envs import Decisions, FoxError
from fox_envs.arrays import Bools, Ints


class MistakeKinds(NamedTuple):
    #: What each kind is called, and a line on it.
    meanings: Mapping[str, str]
    #: From decisions, the actions chosen and the better ones: the rows that fit each kind.
    fits: Callable[[Decisions, Ints, Ints], Mapping[str, Bools]]

    def of(self, decisions: Decisions, chosen: Ints, best: Ints) -> Ints:
        """For each row, the place of the first kind that it fits."""
        fits = self.fits(decisions, chosen, best)
        places = np.select([fits[name] for name in self.meanings], range(len(self.meanings)), -1)
        if (places < 0).any():
            raise FoxError(f"a mistake in {decisions.rules.game} fits none of the game's kinds")
        return places


_ANY = "any mistake"
UNSORTED = MistakeKinds(
    {_ANY: "This game names no kinds of mistake."},
    lambda decisions, chosen, best: {_ANY: chosen != best},
)
