"""The kinds of mistake in Outfoxed!."""

from fox_agents.mistake_kinds import MistakeKinds
from fox_envs import Decisions
from fox_envs.arrays import Bools, Ints
from fox_envs.games.outfoxed.records import FIRST_ACCUSATION, REVEAL, SEARCH, Phase

_MEANINGS = {
    "poor route": "It moved its hat to a worse space than it could reach.",
    "searched, not revealed": "It threw for paws where turning up cards was better.",
    "revealed, not searched": "It threw for eyes where looking for a clue was better.",
    "accused too soon": "It named a suspect where another throw was better.",
    "accused too late": "It threw again where naming a suspect was better.",
    "wrong suspect": "It was time to accuse, and it named someone whom the clues rule out.",
    "misjudged card": "From memory, it kept a card that should go, or removed one to keep.",
}


def _fits(decisions: Decisions, chosen: Ints, best: Ints) -> dict[str, Bools]:
    phase = decisions.records["phase"]
    starts_turn = phase == Phase.CHOOSE.value
    accused = starts_turn & (chosen >= FIRST_ACCUSATION)
    should_accuse = starts_turn & (best >= FIRST_ACCUSATION)
    return {
        "poor route": phase == Phase.MOVE.value,
        "searched, not revealed": (chosen == SEARCH) & (best == REVEAL),
        "revealed, not searched": (chosen == REVEAL) & (best == SEARCH),
        "accused too soon": accused & ~should_accuse,
        "accused too late": should_accuse & ~accused,
        "wrong suspect": accused & should_accuse,
        "misjudged card": phase == Phase.JUDGE.value,
    }


MISTAKES = MistakeKinds(_MEANINGS, _fits)
