"""The agents and the advice for one rule set: where they are made and kept, and their locks."""

import contextlib
import copy
import functools
import threading
import warnings
import weakref
from collections import Counter
from collections.abc import Callable
from typing import NamedTuple, Self, TypeVar

from fox_agents import Solution, ValuePolicy, load_agent
from fox_agents.game_agents import game_agents, solver_for
from fox_agents.registry import agent_description, standard_names
from fox_agents.shipped import CHAMPION
from fox_agents.solvers.resources import OnProgress, TooLargeError
from fox_envs import FoxError, Policy, Rules
from fox_envs.catalog import load_game
from fox_envs.task import Task
from fox_train.classroom import advice
from fox_train.classroom.match import Match
from fox_train.classroom.record import PERSON
from fox_train.classroom.web.cache import Cache
from fox_train.classroom.web.worker import Worker

Agent = TypeVar("Agent", bound=Policy | None)

LEARNER = "learner"

_agent_locks: weakref.WeakKeyDictionary[Policy, threading.Lock] = weakref.WeakKeyDictionary()
# `catch_warnings` changes the whole process.
_hushing = threading.Lock()


class Guest(NamedTuple):
    """An agent that is not built in."""

    short_name: str
    description: str
    get: Callable[[], Policy]


class Resources(NamedTuple):
    """What some rule sets share."""

    cache: Cache
    worker: Worker
    #: For long solves. Without it, nothing is solved.
    solver: Worker | None = None


class Roster:
    """It holds nothing large, so a game may keep it."""

    def __init__(self, rules: Rules, guests: dict[str, Guest], resources: Resources) -> None:
        self.rules, self._resources = rules, resources
        self._guests = {name: each for name, each in guests.items() if _plays(each.get(), rules)}
        own = game_agents(rules)
        may_solve = resources.solver is not None and solver_for(Task.of(rules)).is_within_reach()
        self.names = [*standard_names(rules), "mcts", *["optimal"] * may_solve, *self._guests]
        #: It moves for a person who asks.
        self.strong = next(iter(own.strong or own.baselines(rules)), load_game(rules).baseline)

    def with_learner(self, learner: Guest) -> Self:
        roster = copy.copy(self)
        roster._guests, roster.names = {**self._guests, LEARNER: learner}, [LEARNER, *self.names]
        return roster

    @property
    def usual_seats(self) -> list[str]:
        game = load_game(self.rules)
        other = PERSON if game.cooperative else game.baseline
        return [PERSON, *[LEARNER if LEARNER in self.names else other] * (self.rules.players - 1)]

    def about(self) -> dict[str, dict[str, str]]:
        """A short name and a line of description for each agent."""
        own = {name: (name, agent_description(name, self.rules)) for name in self.names}
        own |= {name: (each.short_name, each.description) for name, each in self._guests.items()}
        uses = Counter(short for short, _ in own.values())
        return {
            name: {"short": short if uses[short] == 1 else name, "description": description}
            for name, (short, description) in own.items()
        }

    def advisor(self) -> advice.Advisor:
        advisor = advice.Advisor(self.rules, self._estimates())
        if self._resources.solver is not None:
            # The first is kept, with its solve.
            advisor = self._resources.cache.get((self.rules, advice.Advisor), lambda: advisor)
            advisor.start_solving(self._solve)
        return advisor

    def check(self, name: str) -> None:
        if name not in self.names:
            raise FoxError(f"no agent named {name[:80]!r} is on offer for these rules")

    def agent(self, name: str) -> Policy | None:
        """None while `optimal` is still being solved for. Use it inside `using`."""
        self.check(name)
        if name in self._guests:
            return self._guests[name].get()
        if name == "optimal":
            advisor = self.advisor()
            if advisor.progress is None and advisor.optimal is None:
                raise FoxError("there is too little memory to solve this game")
            return advisor.optimal
        is_strong = name == CHAMPION or name in game_agents(self.rules).strong
        return self._strong(name) if is_strong else self._quick(name)

    def _quick(self, name: str) -> Policy:
        return self._resources.cache.get((self.rules, name), lambda: load_agent(name, self.rules))

    def _strong(self, name: str) -> Policy:
        try:
            # Often the chances come from this very agent, and one set of tables serves both.
            if (estimates := self._estimates()).name == name:
                return estimates
        except TooLargeError:
            raise
        except FoxError:
            pass
        cache, worker, _ = self._resources
        job = functools.partial(_agent, name, self.rules)
        return cache.get((self.rules, name), lambda: worker.run(job))

    def _estimates(self) -> ValuePolicy:
        cache, worker, _ = self._resources
        return cache.get(self.rules, lambda: worker.run(functools.partial(_estimates, self.rules)))

    def _solve(self, rules: Rules, report: OnProgress) -> Solution | None:
        _, worker, solver = self._resources
        assert solver is not None
        found = worker.run(functools.partial(_solved, rules, True), report)
        return found or solver.run(functools.partial(_solved, rules, False), report)


def using(agent: Policy) -> contextlib.AbstractContextManager[object]:
    """Games take turns with an agent, unless it says that it is safe in threads."""
    if agent.thread_safe:
        return contextlib.nullcontext()
    return _agent_locks.setdefault(agent, threading.Lock())


def _plays(agent: Policy, rules: Rules) -> bool:
    with (
        using(agent),
        _hushing,
        contextlib.suppress(FoxError),
        warnings.catch_warnings(action="ignore"),
    ):
        agent.check(rules)
        return True
    return False


def _agent(name: str, rules: Rules, _report: OnProgress) -> Policy:
    return _ready(load_agent(name, rules), rules)


def _estimates(rules: Rules, _report: OnProgress) -> ValuePolicy:
    return _ready(advice.estimates(rules), rules)


def _solved(rules: Rules, is_quick: bool, report: OnProgress) -> Solution | None:
    if found := (advice.at_hand if is_quick else advice.solved)(rules, report):
        _ready(found.policy, rules)
    return found


def _ready(agent: Agent, rules: Rules) -> Agent:
    """Leave the server nothing to build or to compile."""
    if isinstance(agent, ValuePolicy):
        agent.settle()
    if agent is not None and not (match := Match(rules, 0)).state.is_over:
        match.choice_of(agent)
    return agent
