"""An opponent or a partner that is drawn for each game."""

import copy
import itertools
import math
import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from numbers import Real
from typing import Any, Self

import numpy as np

from fox_envs import Dealer, Decisions, FoxError, Policy, Rules
from fox_envs.arrays import Floats, Ints
from fox_envs.identity import Identity
from fox_envs.playing.memory import blank_memory
from fox_envs.playing.player import are_legal, ask, require_legal
from fox_envs.policy import checked_manner
from fox_envs.rule_sets import RuleSets
from fox_envs.task import Others, Task

PREFIX = "pool:"


class Pool(Policy):
    """An opponent or a partner that is drawn for each game, unseen by the agent.

    The member that is drawn holds all the pool's seats until the game ends. The draw belongs to
    the game's deal, so all agents of an evaluation meet the same member in it. A member is
    anything that `load_agent` takes. They are drawn in proportion to `weights`, or else evenly.
    """

    def __init__(self, members: Sequence[Any], weights: Sequence[float] | None = None) -> None:
        if isinstance(members, str) or not isinstance(members, Sequence) or not members:
            raise FoxError(f"a pool takes a list of one or more agents, not {members!r}")
        self.weights = _checked_weights(weights, len(members))
        #: As they were given, which for a name or a path says how to load it again.
        self.given = tuple(members)
        names = (f"({each.name})" if isinstance(each, Pool) else name_of(each) for each in members)
        self.name = spelt(names, self.weights)
        self._seat(members)

    @classmethod
    def named(cls, name: str) -> Self | None:
        """From `pool:greedy,lookahead` or `pool:greedy=3,random=1`; None for any other name."""
        if not name.lower().startswith(PREFIX):
            return None
        parts = [each.partition("=") for each in name[len(PREFIX) :].split(",")]
        members = [member.strip() for member, _, _ in parts]
        try:
            weights = [float(weight) if equals else 1 for _, equals, weight in parts]
        except ValueError:
            weights = []
        if len(weights) < 2 or not all(members):
            raise FoxError(
                f"a pool looks like pool:A,B or pool:A=3,B=1, quoted in a YAML list; not {name!r}"
            )
        return cls(members, weights)

    def draw(self, lots: Floats) -> tuple[Ints, Floats]:
        """The members' places, and the lots stretched to 0 to 1 again, for a pool within."""
        places = np.searchsorted(self._starts, lots, side="right") - 1
        return places, (lots - self._starts[places]) / self.shares[places]

    def act(self, decisions: Decisions) -> Ints:
        actions = np.empty(len(decisions), np.int64)
        for rows, member, own in self._by_member(decisions):
            actions[rows] = ask(member, own)
        # Once for all, and again only to name the member at fault.
        if not are_legal(decisions.game, decisions.records, actions).all():
            for rows, member, own in self._by_member(decisions):
                require_legal(member, own.game, own.records, actions[rows])
        return actions

    def probabilities(self, decisions: Decisions) -> Floats | None:
        chances = np.zeros(decisions.masks.shape)
        for rows, member, own in self._by_member(decisions):
            if (found := member.probabilities(own)) is None:
                return None
            chances[rows] = found
        return chances

    def initial_memory(self, rules: Rules) -> Any:
        """By place, for the members that have one."""
        blanks = enumerate(blank_memory(member, rules) for member in self.members)
        return {place: blank for place, blank in blanks if blank is not None} or None

    def check(self, rules: Rules) -> None:
        for member in self.members:
            member.check(rules)

    def check_all(self, rule_sets: Iterable[Rules]) -> None:
        listed = list(rule_sets)
        for member in self.members:
            member.check_all(listed)

    def ready_for(self, rule_sets: RuleSets) -> Self:
        from fox_agents.registry import load_agent  # which reads the names of pools

        return self.with_each(lambda member: load_agent(member, rule_sets))

    def under(self, rules: Rules) -> Self:
        return self.with_each(lambda member: member.under(rules))

    def identify(self) -> Identity:
        label = f"pool {self.shares.tolist()}"
        found = Identity.together(label, (member.identify() for member in self.members))
        return found._replace(essence=label.encode() + found.essence)

    @property
    def members(self) -> Sequence[Policy]:
        if not self._is_loaded:
            raise FoxError("to play by itself, a pool needs rules: load_agent(pool, rules)")
        return self._members

    def with_each(self, change: Callable[[Any], Policy]) -> Self:
        twin = copy.copy(self)
        twin._seat([change(member) for member in self._members])
        return twin

    def _seat(self, members: Sequence[Any]) -> None:
        self._members = tuple(members)
        self.shares: Floats = np.divide(self.weights, sum(self.weights))
        self._starts: Floats = np.append(0, self.shares.cumsum()[:-1])
        self._is_loaded = all(isinstance(member, Policy) for member in members)
        if self._is_loaded:
            self.reads_state = any(member.reads_state for member in members)
            self.reads_story = any(member.reads_story for member in members)
            self.thread_safe = all(member.thread_safe for member in members)
            self.manner = _manner([checked_manner(member) for member in members], self.shares)

    def _by_member(self, decisions: Decisions) -> Iterator[tuple[Ints, Policy, Decisions]]:
        drawn, lots = self.draw(decisions.lots)
        for place in np.unique(drawn).tolist():
            own = decisions.take(rows := np.flatnonzero(drawn == place))
            own.lots = lots[rows]
            minds = [] if decisions.memory is None else decisions.memory[rows].tolist()
            if minds and place in minds[0]:
                own.memory = np.concatenate([mind[place] for mind in minds])
            yield rows, self.members[place], own
            if own.memory is not None:
                for row, mind in enumerate(minds):
                    mind[place] = own.memory[row : row + 1].copy()


def spelt(names: Iterable[str], weights: Sequence[float]) -> str:
    """What `Pool.named` reads."""
    is_even = len(set(weights)) == 1
    pairs = zip(names, weights, strict=True)
    return PREFIX + ",".join(name if is_even else f"{name}={weight:.12g}" for name, weight in pairs)


def has_pool(task: Task[Any]) -> bool:
    return any(isinstance(each, Pool) for each in task.others)


def draws(task: Task[Any]) -> list[tuple[float, Task[Any]]]:
    """Each table that the task's pools can seat, with its chance."""
    holders, found = task.others.distinct, []
    for choice in itertools.product(*map(_leaves, holders)):
        seated = {id(holder): member for holder, (_, member) in zip(holders, choice, strict=True)}
        others = Others(seated[id(holder)] for holder in task.others)
        found.append((math.prod(share for share, _ in choice), replace(task, others=others)))
    return found


def drawn_by(dealer: Dealer, others: Others) -> Others:
    """Who really holds the other seats in this dealer's game."""
    return Others(_drawn(each, dealer.lot(others.place_of(each))) for each in others)


def _drawn(policy: Policy, lot: float) -> Policy:
    if not isinstance(policy, Pool):
        return policy
    places, lots = policy.draw(np.array([lot]))
    return _drawn(policy.members[places.item()], lots.item())


def _leaves(policy: Policy) -> list[tuple[float, Policy]]:
    if not isinstance(policy, Pool):
        return [(1.0, policy)]
    members = zip(policy.shares.tolist(), policy.members, strict=True)
    return [(share * part, leaf) for share, member in members for part, leaf in _leaves(member)]


def _checked_weights(weights: Any, count: int) -> tuple[float, ...]:
    if weights is None:
        return (1.0,) * count
    given = list(weights) if isinstance(weights, Sequence | np.ndarray) else []
    are_fit = all(isinstance(each, Real) and 0 < float(each) < 1e300 for each in given)
    if len(given) != count or not are_fit:
        raise FoxError(f"a pool's weights should be {count} positive numbers, not {weights!r}")
    return tuple(map(float, given))


def name_of(member: Any) -> str:
    if isinstance(member, str | os.PathLike):
        return str(member)
    return str(getattr(member, "name", getattr(member, "__name__", type(member).__name__)))


def _manner(manners: list[str], shares: Floats) -> str:
    if len(set(manners)) == 1 or not all(manners):
        return min(manners)
    ways = (f"in {share:.0%} of games it {way}" for share, way in zip(shares, manners, strict=True))
    return f"keeps to one of several ways for a whole game, unseen: {'; '.join(ways)}"
