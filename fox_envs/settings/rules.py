"""What the rules of every game have in common."""

import functools
import json
from collections.abc import Mapping
from typing import Annotated, Any, Self

from pydantic import Field

from fox_envs.errors import RulesError
from fox_envs.settings.files import to_yaml
from fox_envs.settings.validation import LATER, Settings, Whole

MAX_PLAYERS = 4
MAX_TURNS = 1_000_000


class Rules(Settings):
    """A validated, immutable rule set, with its keys as attributes. `load_rules` makes one."""

    game: str
    players: Annotated[Whole, Field(ge=2, le=MAX_PLAYERS, description="Seats at the table")] = 4
    max_turns: Annotated[Whole, Field(ge=1, le=MAX_TURNS)] = Field(
        500, description="A game that reaches this many turns is truncated"
    )
    observe_rules: Annotated[bool, LATER] = Field(
        False, description="Observations also hold the rules"
    )
    #: The values that were first given, if keywords have been put on top of them.
    _before_overrides: dict[str, Any] | None = None

    def __new__(cls, **_: Any) -> Self:
        if cls is Rules:
            raise RulesError("Rules is only a type; make one with load_rules")
        return super().__new__(cls)

    @property
    def hash(self) -> str:
        """A short digest that is equal for equal rules, however they were written."""
        return self.digest("version")

    def _digested(self, without: set[str]) -> str:
        return json.dumps(self.model_dump(mode="json", exclude=without))

    def model_copy(self, *, update: Mapping[str, Any] | None = None, deep: bool = False) -> Self:
        copy = super().model_copy(update=update)
        if update:
            copy._before_overrides = self._before_overrides or self.to_dict()
        return copy

    def to_yaml(self) -> str:
        return to_yaml(self.to_dict())


@functools.lru_cache(maxsize=256)
def observing(rules: Rules, observe_rules: bool) -> Rules:
    """The same game, with or without the rules in its observations."""
    is_as_asked = rules.observe_rules == observe_rules
    return rules if is_as_asked else rules.model_copy(update={"observe_rules": observe_rules})
