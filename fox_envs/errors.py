"""The errors that a user's mistake can cause. Each message is one line."""

import contextlib
import difflib
from collections.abc import Container, Iterable, Iterator

_INSIDE = "raised inside "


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


@contextlib.contextmanager
def users_code(name: str) -> Iterator[None]:
    """Notes an `OSError` from here, which is no trouble with the files that we were given."""
    try:
        yield
    except OSError as error:
        error.add_note(f"{_INSIDE}{name!r}")
        raise


def is_from_users_code(error: BaseException | None) -> bool:
    return any(note.startswith(_INSIDE) for note in getattr(error, "__notes__", ()))


def suggest(word: str, choices: Iterable[str]) -> str:
    """The end of a message about an unknown word: its nearest match, or all the choices."""
    known = list(choices)
    nearest = difflib.get_close_matches(word, known, n=1)
    return f"did you mean {nearest[0]!r}?" if nearest else f"choose from {', '.join(known)}"
