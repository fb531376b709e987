"""Playing a game at the terminal."""

import contextlib
import functools
import sys
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from fox_agents.system.terminal import console, printable
from fox_envs import FoxError, Policy
from fox_envs.engine.records import first_record
from fox_envs.text.move_names import action_named, in_words, is_plain_square, numbered_moves
from fox_train.classroom.advice import Advisor, move_values, proviso, review
from fox_train.classroom.match import Match

_HELP = """Type a move's number, or enough words of its name, such as 'fox 2' or 'space h'.
Or: hint, moves, rules, undo, save FILE, help, quit."""
_COMMANDS = ("hint", "moves", "rules", "undo", "save", "help", "quit")
_LISTED = 20
_HINTS = 5


class Terminal:
    """`seats` has None for a person."""

    def __init__(self, match: Match, seats: Sequence[Policy | None]) -> None:
        self._match, self._seats, self._console = match, seats, console()
        self._unread: list[str] = []

    def play(self) -> None:
        match = self._match
        self._say_rules()
        self._say(f"{_HELP}\n")
        if not match.state.is_over:
            names = [printable(each.name) if each else "a person" for each in self._seats]
            self._say(" ".join(f"Player {seat} is {name}." for seat, name in enumerate(names)))
        self._say(match.lines()[-1])
        try:
            while not match.state.is_over:
                if (policy := self._seats[match.state.player]) is not None:
                    self._say(str(match.play(match.choice_of(policy, self._seats))))
                elif not self._take_turn():
                    return
            self._say(f"\n{match.state}")
            self._review()
        finally:
            if "_advisor" in vars(self):
                self._advisor.stop()

    @functools.cached_property
    def _advisor(self) -> Advisor:
        advisor = Advisor(self._match.rules)
        advisor.start_solving()
        advisor.wait(seconds=2)
        return advisor

    def _take_turn(self) -> bool:
        """Ask until the position changes. False if the person leaves."""
        match, state = self._match, self._match.state
        self._say(f"\n{state}\n")
        self._list_moves(every=False)
        while match.state is state:
            try:
                typed = self._read(f"Player {state.player}> ")
            except EOFError:
                return False
            if typed.lower() == "quit":
                return False
            try:
                self._obey(typed)
            except (FoxError, OSError) as error:
                self._say(printable(str(error)))
        return True

    def _obey(self, typed: str) -> None:
        match = self._match
        command, _, rest = typed.partition(" ")
        if command.lower() == "save":
            if not rest.strip().lower().endswith(".json") or not rest.isprintable():
                raise FoxError("name a .json file, as in: save game.json")
            match.save(Path(rest.strip()))
            self._say(f"Saved {rest.strip()}")
        elif typed.lower() == "undo":
            match.undo(lambda seat: self._seats[seat] is None)
        elif typed.lower() == "hint":
            self._hint()
        elif typed.lower() == "moves":
            self._list_moves(every=True)
        elif typed.lower() == "rules":
            self._say_rules()
        elif typed.lower() in ("help", "?", ""):
            self._say(_HELP)
        else:
            action = action_named(match.state, typed, _COMMANDS)
            self._say(str(match.play(action)) if self._is_meant(action) else "No move was made.")

    def _read(self, prompt: str) -> str:
        return self._unread.pop() if self._unread else input(prompt).strip()

    def _is_meant(self, action: int) -> bool:
        """At a keyboard only a yes will do. A script in a pipe need not answer."""
        state, is_piped = self._match.state, not sys.stdin.isatty()
        if not (question := state.game.question_before(first_record(state.record), action)):
            return True
        self._say(question)
        try:
            answer = self._read("Go ahead? [y/N] ")
        except EOFError:
            return is_piped
        if answer.lower() in ("y", "yes", "n", "no", ""):
            return answer.lower().startswith("y")
        if is_piped:
            self._unread.append(answer)
        return is_piped

    def _say_rules(self) -> None:
        if sentences := list(self._match.state.game.rules_for_people()):
            self._say("\n".join([*sentences, ""]))

    def _list_moves(self, every: bool) -> None:
        moves = numbered_moves(self._match.state)
        shown = [
            f"{number:4}  {name}{self._result(action, name)}"
            for number, (action, name) in moves.items()
            if every or len(moves) <= _LISTED or not is_plain_square(name)
        ]
        if hidden := len(moves) - len(shown):
            shown.append(f"      or one of {hidden} squares, as 'ROW COLUMN'; 'moves' lists them")
        self._say("\n".join(shown))

    def _result(self, action: int, name: str) -> str:
        """What the page's button says after its colon. A console may have no arrow."""
        _, colon, result = in_words(self._match.state, action).partition(": ")
        return "" if colon in name else colon + result.replace("→", "->")

    def _hint(self) -> None:
        values = self._advisor.values
        chances, best = move_values(self._match, values)
        moves = numbered_moves(self._match.state).items()
        ranked = sorted(moves, key=lambda move: (move[1][0] != best, -chances[move[1][0]]))
        self._say(f"Win chances ({self._advisor.basis(values)}):")
        for number, (action, name) in ranked[:_HINTS]:
            self._say(f"{number:4}  {np.clip(chances[action], 0, 1):6.1%}  {name}")
        self._say(f"{proviso(values)}.")

    def _review(self) -> None:
        with contextlib.suppress(FoxError):  # A game of one's own has no estimator.
            values = self._advisor.values
            if mistakes := review(self._match, values):
                self._say(f"\nThe costliest moves ({self._advisor.basis(values)}):")
            for slip in mistakes:
                chosen, best = map(slip.before.action_name, (slip.chosen, slip.best))
                lost = f"lost {100 * slip.loss:.1f} points"
                self._say(f"  {slip.position}. '{chosen}' {lost}; '{best}' was best")

    def _say(self, text: str) -> None:
        self._console.print(text, soft_wrap=True)
