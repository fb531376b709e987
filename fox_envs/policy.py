"""The one interface through which anything plays: agents, opponents, baselines and planners."""

import functools
from collections.abc import Callable, Iterable, Iterator
from inspect import isfunction, signature
from typing import Any, Self, TypeAlias

import numpy as np
from numpy.typing import NDArray

from fox_envs.arrays import Floats, Ints, Masks, Observations, Records
from fox_envs.calls import Calls
from fox_envs.engine.actions import one_action
from fox_envs.engine.game import Game
from fox_envs.errors import FoxError
from fox_envs.identity import Identity, is_ours
from fox_envs.rule_sets import RuleSets
from fox_envs.settings.rules import Rules, observing
from fox_envs.settings.validation import checked_number
from fox_envs.state import Dealer, State
from fox_envs.states import States


class Decisions:
    """A batch of positions, one a row, in each of which the policy is to move.

    The arrays are the policy's own copies. Nothing here leads to the dealer.
    """

    def __init__(
        self, game: Game[Any], records: Records, random: Floats, games: Ints | None = None
    ) -> None:
        self.game = game
        self.records = records
        #: A number in [0, 1) for each row, fixed by the seed, the game and the decision.
        self.random = random
        #: The number of each row's game, or -1 for a position that no game led to.
        self.games: Ints = np.full(len(records), -1, np.int64) if games is None else games
        #: Each row's memory, to change in place, if the policy has an `initial_memory`.
        self.memory: NDArray[Any] | None = None
        #: What has happened in each row's game, if the policy `reads_story` and it is known.
        self.stories: list[list[str]] | None = None
        #: With the stories: by seat, the `manner` of each row's other players. A team has none.
        self.others: list[dict[int, str]] | None = None
        #: Where a player in words notes its calls.
        self.calls = Calls()

    @classmethod
    def of(
        cls,
        states: Iterable[State] | States,
        seed: int | None = None,
        *,
        dealer: Dealer | None = None,
    ) -> Self:
        """Decisions for positions of your own, under one rule set, without memory.

        With a `dealer`, `random` and `games` are those that a policy gets in that dealer's game.
        """
        if dealer is not None and seed is not None:
            raise FoxError("decisions take a seed or a dealer, not both")
        if not isinstance(dealer, Dealer | None):
            raise FoxError(f"dealer should be a Dealer, not {type(dealer).__name__}")
        seed = None if seed is None else checked_number("seed", seed, lowest=0)
        many = states.clone() if isinstance(states, States) and len(states) else States.of(states)
        if (many.is_over | many.is_chance).any():
            raise FoxError("decisions need states where a player is to move")
        if dealer is None:
            return cls(many.game, many.records, np.random.default_rng(seed).random(len(many)))
        luck = np.array([dealer.luck(state) for state in many])
        decisions = cls(many.game, many.records, luck, np.full(len(many), dealer.game, np.int64))
        decisions.lots = np.full(len(many), dealer.lot())
        return decisions

    @classmethod
    def of_records(cls, game: Game[Any], records: Records) -> Self:
        """Decisions for positions that a solver listed, where no luck is drawn."""
        return cls(game, records, np.zeros(len(records)))

    @functools.cached_property
    def observations(self) -> Observations:
        """What each row's player sees."""
        return States.of_records(self.game, self.records).observations()

    @functools.cached_property
    def masks(self) -> Masks:
        """By [row, action]: 1 where it is legal."""
        return States.of_records(self.game, self.records).action_masks()

    @functools.cached_property
    def lots(self) -> Floats:
        """A number in [0, 1) for each row, which stays the same through its game."""
        # Where no game led here: low digits, so that the policy's use of `random` is not biased.
        return self.random * 2**20 % 1

    def __len__(self) -> int:
        return len(self.records)

    def take(self, rows: Ints) -> Self:
        """Copies of some rows, to hand to another policy, without this one's memory."""
        some = type(self)(self.game, self.records.take(rows), self.random[rows], self.games[rows])
        some.lots, some.calls = self.lots[rows], self.calls
        if self.stories is not None:
            some.stories = [list(self.stories[row]) for row in rows]
        if self.others is not None:
            some.others = [dict(self.others[row]) for row in rows]
        return some

    @property
    def rules(self) -> Rules:
        rules: Rules = self.game.rules
        return rules

    @property
    def seats(self) -> Ints:
        """Who is to move in each row."""
        return self.records["player"].astype(np.int64)

    def observations_for(self, learnt: Rules) -> Observations:
        """With the rules in them if the `learnt` ones had that, whatever these do."""
        if learnt.observe_rules == self.rules.observe_rules:
            return self.observations
        game = type(self.game).of(observing(self.rules, learnt.observe_rules))
        return States.of_records(game, self.records).observations()

    def state(self, row: int) -> State:
        """A row's public state, to search from. A policy that calls this sets `reads_state`."""
        return State.of_record(self.game, self.records, row)


class Policy:
    """Subclass this, and define `act`, `probabilities` or both."""

    #: What reports call the policy. The default is the name of its class.
    name: str = "Policy"
    #: How it plays, for the prompts of the other players: the words that follow "Player 1".
    #: A subclass must say so again.
    manner: str = ""
    #: Whether it looks past its observations at the state, which has perfect recall.
    reads_state: bool = False
    #: Whether it needs `Decisions.stories`, which slow a batch down.
    reads_story: bool = False
    #: Whether an answer that is no legal action loses an evaluation's game, and is no error.
    may_forfeit: bool = False
    #: Whether evaluation may call it from several threads at once. A subclass must say so again.
    thread_safe: bool = False
    #: What each of its decisions discounts its `expected_returns` by.
    discount: float = 1.0

    def __init_subclass__(cls, **arguments: Any) -> None:
        super().__init_subclass__(**arguments)
        if "name" not in vars(cls):
            cls.name = cls.__name__
        cls.manner = vars(cls).get("manner", "")
        cls.thread_safe = vars(cls).get("thread_safe", False)

    def act(self, decisions: Decisions) -> Ints:
        """One legal action for each row. The default draws from `probabilities`."""
        probabilities = self.probabilities(decisions)
        if probabilities is None:
            raise FoxError(f"{self.name} defines neither act nor probabilities")
        chances = np.asarray(probabilities, np.float64)
        if chances.shape != decisions.masks.shape:
            raise FoxError(
                f"{self.name}: expected probabilities of shape {decisions.masks.shape}, "
                f"not {chances.shape}"
            )
        totals = chances.cumsum(axis=1)
        # Such rows would quietly play action 0.
        if not (chances.min() >= 0 and 0 < totals[:, -1].min() <= totals[:, -1].max() < np.inf):
            raise FoxError(
                f"{self.name}: probabilities should be finite, not negative, and not all 0 in a row"
            )
        actions: Ints = (totals > decisions.random[:, None] * totals[:, -1:]).argmax(axis=1)
        return actions

    def probabilities(self, decisions: Decisions) -> Floats | None:
        """The chance that `act` takes each action in each row, or None if the policy cannot say."""
        return None

    def expected_returns(self, decisions: Decisions) -> Floats | None:
        """Its critic's values, by [row], or its Q-values, by [row, action]. None if it has neither.

        They are in the environment's rewards: +1 for a win and -1 for a loss. A diagnosis asks
        before each `act`, and gives it a copy of the memory.
        """
        return None

    def initial_memory(self, rules: Rules) -> Any:
        """What a row of `Decisions.memory` holds when a game starts, or None to have no memory.

        It is an array or any Python object. Each seat of each game gets a deep copy of its own; a
        co-operative team shares one.
        """
        return None

    def check(self, rules: Rules) -> None:
        """Raise `FoxError` if the policy cannot play under these rules."""

    def check_all(self, rule_sets: Iterable[Rules]) -> None:
        """As `check`, where meeting rules that it did not learn is the point."""
        for rules in rule_sets:
            self.check(rules)

    def ready_for(self, rule_sets: RuleSets) -> "Policy":
        """What takes its seat in a task, once it has accepted these rules."""
        if rule_sets.is_list:
            self.check_all(rule_sets.members)
        else:
            self.check(rule_sets.first)
        return self

    def under(self, rules: Rules) -> "Policy":
        """The policy that plays for it under one rule set, which a solver may know."""
        return self

    def identify(self) -> Identity:
        """By its `identity`, if it has such a string, or else by its name alone."""
        if not isinstance(label := getattr(self, "identity", None), str):
            return Identity(ascii(self.name).encode())
        if is_ours(type(self)):
            return Identity(ascii(label).encode(), True, label)
        # One that a user's subclass inherits from ours says nothing of the subclass.
        theirs = [self, *(kind for kind in type(self).__mro__ if not is_ours(kind))]
        return Identity(ascii(label).encode(), any("identity" in vars(each) for each in theirs))

    @staticmethod
    def certainly(actions: Ints, decisions: Decisions) -> Floats:
        """The probabilities of a policy that is sure to take these actions."""
        probabilities = np.zeros((len(decisions), decisions.game.action_count))
        probabilities[np.arange(len(decisions)), actions] = 1.0
        return probabilities


def checked_manner(policy: Policy) -> str:
    if not isinstance(policy.manner, str):
        raise FoxError(f"the manner of {policy.name} should be text, not {policy.manner!r}")
    return policy.manner


PolicyFunction: TypeAlias = Callable[[Observations, Masks], Any]
PolicyLike: TypeAlias = Policy | PolicyFunction | str


class FunctionPolicy(Policy):
    """A plain `f(observation, mask) -> action`, called once a row."""

    def __init__(self, function: PolicyFunction) -> None:
        forward = getattr(function, "forward", None)
        if hasattr(function, "state_dict") and forward and len(signature(forward).parameters) == 1:
            raise FoxError("a torch module plays as fox_train.to_onnx(module, rules)")
        if (
            isfunction(function)
            and function.__code__.co_argcount == len(signature(function).parameters) == 1
        ):
            raise FoxError(
                "a function takes an observation and a mask; for one from a prompt to a reply, "
                "pass fox_envs.TextPolicy(function)"
            )
        self.name = getattr(function, "__name__", type(function).__name__)
        self._function = function

    def act(self, decisions: Decisions) -> Ints:
        return np.array([one_action(answer) for answer in self.answers(decisions)], np.int64)

    def answers(self, decisions: Decisions) -> Iterator[Any]:
        """Whatever the function returns for each row."""
        rows = zip(decisions.observations, decisions.masks, strict=True)
        return (self._function(*row) for row in rows)
