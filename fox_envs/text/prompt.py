"""The whole of what a player knows, as one text."""

import itertools
import string
from collections.abc import Iterable, Iterator, Mapping, Sequence

from fox_envs.engine.records import first_record
from fox_envs.engine.words import listed
from fox_envs.settings.rules import Rules
from fox_envs.state import State
from fox_envs.text.move_names import listed_moves

#: No prompt is longer: the oldest events go first.
MAX_CHARACTERS = 200_000
_ASKING = (
    "Choose the move with the best chance of winning. End your reply with a line of the form "
    '"Answer: N", where N is the number of that move, and write nothing after it.'
)
_UNREAD = "Your last reply did not end with the answer line of a legal move."
_CUT = "(Earlier events are left out.)"
# For the story's heading, and for asking again.
_SPARE = 200


def prompt(
    state: State,
    seat: int,
    others: Mapping[int, str] | None,
    story: Sequence[str],
    events: int | None,
) -> str:
    """`others` is as a row of `Decisions.others`. Of the story, it shows the last `events`."""
    game, record = state.game, first_record(state.record)
    title = game.title or game.rules.game
    opening = [
        f"The game is {title}, and you are player {seat}.",
        _section("Rules", [*game.rules_in_words(), *game.notes_for_readers()]),
    ]
    if others is not None:
        opening.append(_section("The other players", _who_plays(others)))
    closing = [
        _section("The table now", [str(state)]),
        *itertools.starmap(_section, game.known_to_readers(record).items()),
    ]
    if moves := listed_moves(state):
        lines = (f"{number}. {name}" for number, (_, name) in moves.items())
        closing += [_section("Legal moves", lines), _ASKING]
    room = MAX_CHARACTERS - sum(map(len, [*opening, *closing])) - _SPARE
    told = _latest(story, len(story) if events is None else events, room)
    so_far = [_section("The story so far", [_CUT] * (len(told) < len(story)) + told)] * bool(told)
    return "\n\n".join([*opening, *so_far, *closing])


def asking_again(text: str) -> str:
    """The prompt that follows an unreadable reply to this one."""
    if text.endswith(_ASKING):
        return f"{text.removesuffix(_ASKING)}{_UNREAD} {_ASKING}"
    return f"{text}\n\n{_UNREAD}"


def characters(rule_sets: Iterable[Rules], manners: Iterable[str]) -> str:
    """All that prompts may hold. Only the rules' names and the manners go beyond ASCII."""
    found = {*string.printable}.union(*(str(rules.to_dict()) for rules in rule_sets), *manners)
    return "".join(sorted(found))


def _who_plays(others: Mapping[int, str]) -> Iterator[str]:
    if not others:
        yield "You choose their moves too, when their turns come."
    for manner in dict.fromkeys(others.values()):
        seats = [seat for seat in others if others[seat] == manner]
        who = f"Player {seats[0]}" if len(seats) == 1 else f"Each of players {listed(seats)}"
        yield f"{who} {manner or 'chooses for itself, in a way that is not known'}."


def _section(heading: str, lines: Iterable[str]) -> str:
    return "\n".join([f"{heading}:", *lines])


def _latest(story: Sequence[str], most: int, room: int) -> list[str]:
    sizes = itertools.accumulate(len(event) + 1 for event in reversed(story))
    kept = min(most, sum(size <= room for size in sizes))
    return list(story[len(story) - kept :])
