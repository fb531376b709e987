"""Outfoxed! in words: its rules, and what each move does. From memory, no answer is told twice."""

from collections.abc import Iterator

from fox_envs.engine.records import NONE, Ending
from fox_envs.engine.words import counted, listed
from fox_envs.games.outfoxed.board import DEN, FOXHOLE, PATH, Board
from fox_envs.games.outfoxed.records import (
    CARDS_A_REVEAL,
    DICE,
    MISS,
    ROLLS,
    Loss,
    OutfoxedState,
    Phase,
)
from fox_envs.games.outfoxed.rules import OutfoxedRules
from fox_envs.games.outfoxed.view import members

DETECTIVE = (
    "follows a script, and forgets no clue. If just one suspect fits the clues and may be accused, "
    "it accuses them. Otherwise it searches if several fit and it may, or else reveals if it may, "
    "or else accuses the first face-up suspect. It moves as near as it can to the nearest unused "
    "paw space, and breaks ties in reading order. Asked about a card, it keeps one that fits"
)
KEY_TO_SCENE = (
    "The numbered stops on the fox's path are where misses will put it. From the stop marked 2, "
    "two more misses let it escape.",
    "The gold spaces with a letter are the paw spaces that still hold a clue.",
    "When the game is over, the thief's card turns gold.",
)


def rules_in_words(rules: OutfoxedRules) -> Iterator[str]:
    yield (
        f"One of {len(rules.suspects)} suspects is the thief, and the {rules.players} players win "
        "or lose together."
    )
    yield (
        f"On your turn, choose paws or eyes, and try to make {DICE} dice all show that "
        f"within {ROLLS} rolls."
    )
    yield (
        "With paws, move your hat up to that many steps. "
        "Each paw space gives one clue: whether the thief wears some item."
    )
    yield f"With eyes, turn up {CARDS_A_REVEAL} suspects' cards."
    if rules.from_memory:
        yield (
            "A clue is shown only once. It puts out the face-up suspects who do not fit it, "
            "but you must judge from memory whether to keep each card that turns up later."
        )
    else:
        yield "A face-up suspect who does not fit the clues is out."
    misses = -(-rules.track_length // rules.fox_steps)
    yield (
        f"If the dice do not match, the fox runs {rules.fox_steps} of its {rules.track_length} "
        f"steps, so it escapes after {counted(misses, 'miss', 'misses')}."
    )
    whom = "any suspect who is not out, even unseen" if rules.accuse_unseen else "a face-up suspect"
    yield f"Instead of throwing you may accuse {whom}, which ends the game."
    yield "When one card is left, that suspect is accused for you."


def rules_for_people(rules: OutfoxedRules) -> Iterator[str]:
    opening, *rest = rules_in_words(rules)
    losses = ["you accuse anyone else", "the fox escapes first"]
    losses += ["you remove the thief's card"] * rules.from_memory
    yield opening
    yield (
        "You all win if you accuse the thief. "
        f"You all lose {listed((f'if {loss}' for loss in losses), 'or')}."
    )
    yield from rest


def notes_for_readers(rules: OutfoxedRules) -> Iterator[str]:
    faces = (face if isinstance(face, str) else counted(face, "paw") for face in rules.die)
    yield f"The faces of each die are {listed(faces)}. A die that matches is not rolled again."
    yield "The players take turns in the order of their numbers."
    yield (
        "Each suspect was equally likely to be the thief, and the cards are shuffled. A hat that "
        "ends its move on an unused paw space uses it up, and its clue is about an item that is "
        "drawn at random from those not yet asked about."
    )
    yield (
        "On the board, a small letter is a paw space, - is one whose clue is used, S is the start "
        "and a digit is that player's hat. A step goes up, down, left or right, over any square. "
        "Squares that share a letter are one space."
    )
    if set(rules.board) & {DEN, PATH, FOXHOLE}:
        yield f"The fox's path is {PATH}, from {DEN} to {FOXHOLE}, and X marks the fox on it."


class Teller:
    """Tells the one move that leads from `before` to `after`."""

    def __init__(
        self, rules: OutfoxedRules, board: Board, before: OutfoxedState, after: OutfoxedState
    ) -> None:
        self._rules, self._board, self._before, self._after = rules, board, before, after
        self._player = f"Player {before.player}"

    def tell(self, move: int) -> Iterator[str]:
        before, after = self._before, self._after
        match before.phase:
            case Phase.CHOOSE:
                yield self._choice()
            case Phase.SEARCH_THROW | Phase.REVEAL_THROW:
                yield self._throw(move)
            case Phase.MOVE:
                yield self._walk()
            case Phase.MARKER:
                yield f"The clue there is about the {self._rules.items[move]}."
            case Phase.ANSWER:
                yield self._answer(is_worn=move == 1)
            case Phase.OPENING_CARD | Phase.CARD:
                yield from self._card(move)
            case Phase.JUDGE:
                card = members(before.just_turned)[0]
                verb = "keeps" if after.face_up >> card & 1 else "removes"
                yield f"{self._player} {verb} the card of {self._name(card)}."
        yield from self._ending()

    def _choice(self) -> str:
        if self._after.phase == Phase.SEARCH_THROW:
            return f"{self._player} throws for paws, to search for a clue."
        if self._after.phase == Phase.REVEAL_THROW:
            return f"{self._player} throws for eyes, to turn up suspects."
        return f"{self._player} accuses {self._name(self._after.accused)}."

    def _throw(self, outcome: int) -> str:
        if outcome == MISS:
            left = self._rules.track_length - self._after.fox
            fate = f"has {left} to go" if left else "escapes"
            return f"No match: the fox runs {self._after.fox - self._before.fox} and {fate}."
        if self._before.phase == Phase.SEARCH_THROW:
            return f"A match, with {outcome} paws."
        return "A match: all eyes."

    def _walk(self) -> str:
        seat = self._before.player
        space = int(self._after.hat[seat])
        name, is_used = self._board.space_name(space), self._after.phase != Phase.MARKER
        if space == self._before.hat[seat]:
            return f"{self._player} stays put."
        gone = ", whose clue is used" if is_used and space in self._board.paw_spaces else ""
        return f"{self._player} moves to {name}{gone}."

    def _answer(self, is_worn: bool) -> str:
        item = self._rules.items[self._before.marker]
        answer = f"The thief wears {'the' if is_worn else 'no'} {item}"
        out = [self._name(card) for card in members(self._before.face_up & ~self._after.face_up)]
        if not out:
            return f"{answer}."
        return f"{answer}, so {listed(out)} {'is' if len(out) == 1 else 'are'} out."

    def _card(self, suspect: int) -> Iterator[str]:
        before, after = self._before, self._after
        name, wears = self._rules.suspects[suspect]
        yield f"{name} turns up, wearing {listed(wears) if wears else 'none of the items'}."
        if self._rules.from_memory or after.just_turned or not before.answered:
            return
        for card in members(before.just_turned | 1 << suspect):
            yield self._verdict(card)

    def _verdict(self, card: int) -> str:
        name, wears = self._rules.suspects[card]
        for number in members(self._before.answered):
            item, is_worn = self._rules.items[number], bool(self._before.worn >> number & 1)
            if is_worn != (item in wears):
                return f"The thief wears {'the' if is_worn else 'no'} {item}, so {name} is out."
        return f"{name} fits every clue so far, and stays."

    def _ending(self) -> Iterator[str]:
        after = self._after
        if self._before.phase == Phase.THIEF:
            if after.accused == NONE:
                (last,) = members(after.face_up | after.face_down)
                yield f"It is the card of {self._name(last)}."
            yield thief_was(self._rules, after.thief)
        elif after.phase == Phase.THIEF and after.accused == NONE:
            yield "Only one card is left."
        if after.ending == Ending.TRUNCATION:
            yield f"The game stops after {counted(self._rules.max_turns, 'turn')}, unsolved."
        elif after.ending == Loss.NO_CARD_LEFT:
            yield "No card is left, so everyone loses."
        elif after.ending != Ending.NOT_YET:
            yield f"Everyone {'wins' if after.ending == Ending.WIN else 'loses'}."

    def _name(self, suspect: int) -> str:
        return self._rules.suspects[suspect].name


def thief_was(rules: OutfoxedRules, thief: int) -> str:
    return f"The thief was {rules.suspects[thief].name}."


def way_to(board: Board, state: OutfoxedState, space: int) -> str:
    if space == state.hat[state.player]:
        return "Stay put"
    words = f"Go to {board.space_name(space)}"
    if space not in board.paw_spaces:
        return words
    is_unused = state.unused >> board.paw_spaces.index(space) & 1
    return f"{words}, for a clue" if is_unused else f"{words} (used)"


def outfits(rules: OutfoxedRules, state: OutfoxedState) -> Iterator[str]:
    in_the_game = members(state.face_up | state.face_down)
    for card, (name, wears) in enumerate(rules.suspects):
        yield f"{name}{'' if card in in_the_game else ' (out)'}: {', '.join(wears) or 'nothing'}"
