"""The whole of what a player knows, as one text."""

import itertools
import string
from collections.abc import Iterable, Sequence

from fox_envs.engine.records import first_record
from fox_envs.settings.rules import Rules
from fox_envs.state import State
from fox_envs.text.move_names import numbered_moves

#: No prompt is longer: the oldest events go first.
MAX_CHARACTERS = 200_000
_ASKING = "Reply with the name or the number of one legal move."
_ASKING_AGAIN = f"Your last reply did not name exactly one legal move. {_ASKING}"
_CUT = "(Earlier events are left out.)"


def prompt(
    state: State, seat: int, story: Sequence[str], events: int | None, again: bool = False
) -> str:
    """Of the story, it shows the last `events`. `again` follows a reply that was unreadable."""
    game, record = state.game, first_record(state.record)
    title = game.title or game.rules.game
    opening = [
        f"The game is {title}, and you are player {seat}.",
        _section("Rules", [*game.rules_in_words(), *game.notes_for_readers()]),
    ]
    closing = [
        _section("The table now", [str(state)]),
        *itertools.starmap(_section, game.known(record).items()),
    ]
    if moves := numbered_moves(state):
        listed = (f"{number}. {name}" for number, (_, name) in moves.items())
        closing += [_section("Legal moves", listed), _ASKING_AGAIN if again else _ASKING]
    room = MAX_CHARACTERS - sum(map(len, [*opening, *closing])) - 100
    told = _latest(story, len(story) if events is None else events, room)
    so_far = [_section("The story so far", [_CUT] * (len(told) < len(story)) + told)] * bool(told)
    return "\n\n".join([*opening, *so_far, *closing])


def characters(rule_sets: Iterable[Rules]) -> str:
    """All that prompts may hold. Only the names in the rules go beyond ASCII."""
    found = {*string.printable}.union(*(str(rules.to_dict()) for rules in rule_sets))
    return "".join(sorted(found))


def _section(heading: str, lines: Iterable[str]) -> str:
    return "\n".join([f"{heading}:", *lines])


def _latest(story: Sequence[str], most: int, room: int) -> list[str]:
    sizes = itertools.accumulate(len(event) + 1 for event in reversed(story))
    kept = min(most, sum(size <= room for size in sizes))
    return list(story[len(story) - kept :])
