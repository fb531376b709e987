"""What tells one policy from another, for all that is stored about its play."""

import hashlib
from collections.abc import Iterable
from typing import NamedTuple, Self


class Identity(NamedTuple):
    """Code is not in it, so that a fault can be mended and play go on. Stored files pin it."""

    #: Changes with weights and settings.
    essence: bytes
    #: Whether an equal essence means the same play, by our knowledge or on the user's word.
    is_sure: bool = False
    #: What solved tables are stored under. Only our own code has one: a user's may change unseen.
    key: str | None = None
    #: Of a trained agent, whose file can change while its name stays.
    weights: str = ""

    @classmethod
    def together(cls, label: str, identities: Iterable[Self]) -> Self:
        parts = list(identities)
        keys = [each.key for each in parts]
        return cls(
            b" ".join(each.essence for each in parts),
            all(each.is_sure for each in parts),
            None if None in keys else f"{label} {keys}",
            "".join(each.weights for each in parts),
        )


def digest_of(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()[:16]


def is_ours(kind: type) -> bool:
    return kind.__module__.startswith(("fox_envs.", "fox_agents.", "fox_train."))
