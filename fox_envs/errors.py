"""The errors that a user's mistake can cause. Each message is one line."""

import difflib
from collections.abc import Container, Iterable


class FoxError(ValueError):
    """Bad input of any kind."""


class RulesError(FoxError):
    """Rules that cannot be read or played."""


class SettingError(FoxError):
    """A wrong value. `where` holds the keys, and the places in lists or rows, that lead to it.

    If it is wrong only beside the values of other keys, `together_with` names them.
    """

    def __init__(self, message: str, *where: str | int, together_with: Iterable[str] = ()) -> None:
        super().__init__(message)
        self.where, self.together_with = where, tuple(together_with)

    def where_among(self, keys: Container[str | int]) -> tuple[str | int, ...]:
        """A key that the user gave is blamed before one that has its default."""
        places = [self.where, *((key,) for key in self.together_with)]
        return next((place for place in places if place and place[0] in keys), self.where)


class IllegalActionError(FoxError):
    """An action or chance outcome that the position does not allow."""


def suggest(word: str, choices: Iterable[str]) -> str:
    """The end of a message about an unknown word: its nearest match, or all the choices."""
    known = list(choices)
    nearest = difflib.get_close_matches(word, known, n=1)
    return f"did you mean {nearest[0]!r}?" if nearest else f"choose from {', '.join(known)}"
