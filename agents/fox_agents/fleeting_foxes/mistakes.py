"""The kinds of mistake in Fleeting Foxes."""

from typing import NamedTuple

import numpy as np

from fox_agents.mistake_kinds import MistakeKinds
from fox_envs import Decisions
from fox_envs.arrays import Bools, Ints
from fox_envs.engine.records import first_record
from fox_envs.games.fleeting_foxes.play import gaps_after

_MEANINGS = {
    "missed catch": "One of its foxes could have caught the hen with this die.",
    "gave away the catch": "It gave the die to a rival's fox, which caught the hen with it.",
    "ignored the hen": "It moved a safe fox, not one that the hen could pass after its worst die.",
    "gave away a good die": "It moved a rival's fox where one of its own was better.",
    "kept a poor die": "It moved a fox of its own where a rival's was better.",
    "wrong own fox": "It was right to keep the die, but its other fox was better.",
    "wrong rival fox": "It was right to give the die away, but another fox was better.",
}


class _Fox(NamedTuple):
    """The one that an action moves. A neutral fox counts as a rival's."""

    is_own: Bools
    catches: Bools
    #: Whether the hen could pass it this turn, if it got a poor die.
    is_at_risk: Bools


def _fox(decisions: Decisions, actions: Ints) -> _Fox:
    race, records = first_record(decisions.game.tables), decisions.records
    rules = decisions.game.rules
    fox = race.fox_at_place[decisions.seats, actions]
    square, gap = (
        records[name][np.arange(len(fox)), fox].astype(int) for name in ("square", "gap")
    )
    widest = np.max([gaps_after(race, square, gap, pips) for pips in rules.fox_faces], axis=0)
    return _Fox(
        race.owner[fox] == decisions.seats,
        gaps_after(race, square, gap, records["die"]) == 0,
        widest + max(rules.hen_die) > len(rules.track),
    )


def _fits(decisions: Decisions, chosen: Ints, best: Ints) -> dict[str, Bools]:
    moved, better = _fox(decisions, chosen), _fox(decisions, best)
    return {
        "missed catch": better.is_own & better.catches,
        "gave away the catch": ~moved.is_own & moved.catches,
        "ignored the hen": better.is_at_risk & ~moved.is_at_risk,
        "gave away a good die": better.is_own & ~moved.is_own,
        "kept a poor die": moved.is_own & ~better.is_own,
        "wrong own fox": moved.is_own & better.is_own,
        "wrong rival fox": ~moved.is_own & ~better.is_own,
    }


MISTAKES = MistakeKinds(_MEANINGS, _fits)
