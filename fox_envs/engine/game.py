"""The Python side of a game: its records, names and pictures for one rule set."""

import copy
import functools
import mmap
import operator
from abc import ABC, abstractmethod
from collections.abc import Callable, Hashable, Iterable, Mapping
from enum import IntEnum
from typing import Any, ClassVar, Generic, NamedTuple, Self, TypeVar

import numpy as np

from fox_envs.arrays import Observations, Records
from fox_envs.drawing.scene import Scene
from fox_envs.engine.layout import Field, Layout
from fox_envs.engine.records import Ending, GameState, GameTables, first_record
from fox_envs.errors import FoxError
from fox_envs.settings.rules import Rules

RulesT = TypeVar("RulesT", bound=Rules)


class ActionGroup(NamedTuple):
    """A run of actions, for the documentation."""

    name: str
    size: int
    meaning: str


class Option(NamedTuple):
    """A key of the rules that the rulebook leaves to the table."""

    key: str
    label: str
    #: What each value is called.
    choices: Mapping[int, str]
    #: Only with these values of other keys may it differ from its first choice.
    needs: Mapping[str, int] = {}

    def name_of(self, value: int) -> str:
        return self.choices.get(value, f"{self.key}: {value}")


PLAYERS = Option("players", "Players", {count: f"{count} players" for count in (2, 3, 4)})


class Game(ABC, Generic[RulesT]):
    """Immutable, and shared by everything that plays these rules.

    Methods take a state as `first_record` gives it. The compiled side is in `hooks`.
    """

    rules_type: ClassVar[type[Rules]]
    tables_type: ClassVar[type[GameTables]]
    state_type: ClassVar[type[GameState]]
    losses: ClassVar[type[IntEnum]]  # the ways in which everyone loses
    cooperative: ClassVar[bool]
    baseline: ClassVar[str]  # the name of `hooks.baseline_action`
    baseline_manner: ClassVar[str] = ""  # its `Policy.manner`
    # If so, it is quicker to ask it for many rows before any of them moves. If not, its branches
    # tell the processor which way the move's will go.
    baseline_is_branchless: ClassVar[bool] = False
    title: ClassVar[str] = ""  # for people, if not the game's name
    options: ClassVar[tuple[Option, ...]] = ()  # that the page offers for a new game
    # Random play for a benchmark takes one of the first so many actions whenever it may.
    lasting_actions: ClassVar[int] = 0
    # State fields that only tell how the position came about.
    history_fields: ClassVar[tuple[str, ...]] = ()
    # State fields that a saved state leaves out while they are zero.
    optional_fields: ClassVar[tuple[str, ...]] = ()
    # No turn has more actions than this.
    most_moves_a_turn: ClassVar[int] = 8
    # The N of the environment ids' -vN, which weights are checked against.
    version: ClassVar[int] = 0

    def __init__(self, rules: RulesT) -> None:
        self.rules = rules
        shown = self.rule_fields() if rules.observe_rules else []
        self.layout = Layout([*self.observation_fields(), *shown])
        self.action_count = sum(group.size for group in self.action_groups())
        # Sized for the largest rules, and pages of their own cost memory only where they are used.
        dtype = self.tables_type.dtype()
        self.tables: Records = np.frombuffer(mmap.mmap(-1, dtype.itemsize), dtype)
        tables = first_record(self.tables)
        tables.players = rules.players
        tables.max_turns = rules.max_turns
        tables.action_count = self.action_count
        self.fill_tables(tables)

        names = {ending.value: ending.name.lower() for ending in (*Ending, *self.losses)}
        # What each value of `Ending` or `losses` is called.
        self.ending_names = [None, *(names[code] for code in range(1, max(names) + 1))]

    @classmethod
    @functools.lru_cache(maxsize=32)
    def of(cls, rules: Rules) -> Self:
        """Equal rules share a game, so it does not remember how the first of them were made."""
        if not isinstance(rules, cls.rules_type):
            own = cls.rules_type.model_fields["game"].default
            raise FoxError(f"this agent plays {own}, not {rules.game}")
        shared: Any = copy.copy(rules)
        shared._before_overrides = None
        return cls(shared)

    def __reduce__(self) -> tuple[Callable[..., Any], tuple[Any, ...]]:
        return operator.methodcaller("of", self.rules), (type(self),)

    def __deepcopy__(self, memo: object) -> Self:
        return self

    def outcome_codes(self) -> list[int]:
        """Every way that a game can end for one player, the win first."""
        rival = [] if self.cooperative else [Ending.RIVAL]
        return [Ending.WIN, *rival, *self.losses, Ending.TRUNCATION]

    @property
    def hides_the_past(self) -> bool:
        """Whether the state remembers something that observations no longer show."""
        return bool(self.recall_fields())

    def rule_fields(self) -> list[Field]:
        """What ends an observation under `observe_rules`: all that rules of one shape differ in."""
        raise FoxError(f"{self.rules.game} cannot put its rules in observations")

    def used_shapes(self) -> Mapping[str, tuple[int, ...]]:
        """How much these rules use of the tables' large arrays. A batch of many keeps no more."""
        return {}

    def sharing_key(self) -> Hashable:
        """Equal only if what hooks read through `shared` is equal, in values and `used_shapes`."""
        return self.rules

    def recall_fields(self) -> list[Field]:
        """What was once public and observations no longer show."""
        return []

    def recall(self, state: Any) -> Observations:
        """The values of `recall_fields`."""
        return np.zeros(0, np.float32)

    def seat_players(self, records: Records, apart: bool) -> None:
        """Mark whether each seat is an agent of its own, if that changes what it is shown."""
        return

    def deductions(self, state: Any) -> str:
        """What follows from all that has been public, if that is not plain to see."""
        return ""

    def rules_in_words(self) -> Iterable[str]:
        """A few plain sentences that follow the settings."""
        return []

    def rules_for_people(self) -> Iterable[str]:
        """For the page and the terminal. Unlike `rules_in_words`, these are in no prompt."""
        return self.rules_in_words()

    def key_to_scene(self) -> Iterable[str]:
        """What the marks in the picture mean, where that is not plain."""
        return []

    def notes_for_readers(self) -> Iterable[str]:
        """What a player who has only `text` needs besides: a key to it, and the dice's faces."""
        return []

    def action_in_words(self, state: Any, action: int) -> str:
        """For a button that a newcomer reads."""
        return self.action_name(state, action)

    def question_before(self, state: Any, action: int) -> str:
        """What to ask first, if this action should not be taken by a slip of the hand."""
        return ""

    def known(self, state: Any) -> Mapping[str, list[str]]:
        """Lists, by their headings, of what all players know and the scene does not show."""
        return {}

    def known_to_readers(self, state: Any) -> Mapping[str, list[str]]:
        """As `known`, with all else that perfect play knows, since that judges a reader."""
        return self.known(state)

    def tell(self, before: Any, move: int, after: Any, is_chance: bool) -> Iterable[str]:
        """A sentence for each thing that an action or a chance outcome did."""
        if is_chance:
            return [f"Chance: {self.outcome_name(before, move)}."]
        return [f"Player {before.player}: {self.action_name(before, move)}."]

    def tell_secrets(self, ended: Any, deal: Callable[[], int]) -> Iterable[str]:
        """What a finished game left hidden. `deal` gives the outcome due in `ended`, a copy.

        People are then shown the scene of `ended`, so a game may lay its secrets open there.
        """
        return []

    @abstractmethod
    def observation_fields(self) -> list[Field]: ...

    @abstractmethod
    def action_groups(self) -> list[ActionGroup]: ...

    @property
    @abstractmethod
    def chance_outcome_count(self) -> int:
        """One more than the highest chance outcome."""

    @abstractmethod
    def fill_tables(self, tables: Any) -> None: ...

    @abstractmethod
    def is_playable(self, state: Any) -> bool:
        """Whether compiled code can safely go on from a state that was read from outside."""

    @abstractmethod
    def action_name(self, state: Any, action: int) -> str: ...

    @abstractmethod
    def outcome_name(self, state: Any, outcome: int) -> str: ...

    @abstractmethod
    def text(self, state: Any) -> str:
        """What a player at the table sees."""

    @abstractmethod
    def scene(self, state: Any) -> Scene:
        """The same as a picture, of one size for these rules."""
