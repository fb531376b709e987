"""The win chance of each move: estimated at once, and exact when a solve has ended."""

import threading
from collections.abc import Callable, Container
from typing import NamedTuple, TypeAlias

import numpy as np

from fox_agents import Solution, ValuePolicy
from fox_agents.game_agents import best_values, solver_for
from fox_agents.registry import load_task
from fox_agents.solvers.resources import OnProgress
from fox_agents.trained.agent import TrainedAgent
from fox_envs import Decisions, FoxError, Policy, Rules, State
from fox_envs.arrays import Floats
from fox_envs.catalog import load_game
from fox_train.classroom.match import Match
from fox_train.evaluation.judge import Weighing

Solve: TypeAlias = Callable[[Rules, OnProgress], Solution | None]

_MISTAKES_LISTED = 5
# A tenth of a point, the least that a review can show.
_LEAST_LOSS = 0.001


class Slip(NamedTuple):
    move: int
    before: State
    chosen: int
    best: int
    loss: float

    @property
    def position(self) -> str:
        """The turn, and what there was to decide."""
        return str(self.before).partition("\n")[0]


class _StoppedError(Exception):
    pass


def estimates(rules: Rules) -> ValuePolicy:
    return best_values(load_task(rules), None).values


def at_hand(rules: Rules, report: OnProgress) -> Solution | None:
    """Perfect play if it is cached or quick, and so need not wait behind a long solve."""
    found = solver_for(load_task(rules)).at_hand(report)
    return found if found and found.policy else None


def solved(rules: Rules, report: OnProgress) -> Solution | None:
    return at_hand(rules, report) or solver_for(load_task(rules)).optimum(report)


class Advisor:
    """Its chances are for a mover who follows its advice, in a race against the baseline."""

    def __init__(self, rules: Rules, estimated: ValuePolicy | None = None) -> None:
        self.rules, self._task = rules, load_task(rules)
        self.values = estimated or estimates(rules)
        self.solution: Solution | None = None
        #: The share of the solve that is done, while one is going on.
        self.progress: float | None = None
        self._starting, self._stopping = threading.Lock(), threading.Event()
        self._thread: threading.Thread | None = None

    @property
    def optimal(self) -> ValuePolicy | None:
        return self.solution.policy if self.solution else None

    def start_solving(self, solve: Solve = solved) -> None:
        """In the background, if the game is small enough. Later calls do nothing."""
        with self._starting:
            if self._thread is None:
                self._thread = threading.Thread(target=self._solve, args=[solve], daemon=True)
                if solver_for(self._task).is_within_reach():
                    self.progress = 0.0
                    self._thread.start()

    def stop(self) -> None:
        self._stopping.set()
        self.wait(None)

    def wait(self, seconds: float | None) -> None:
        if self._thread is not None and self._thread.is_alive():
            self._thread.join(seconds)

    def basis(self, values: ValuePolicy) -> str:
        """What the chances that came from these values are."""
        words = "exact" if values.exact else f"estimated by {values.name}"
        if self._task.others:
            words += f", if the others play {self._task.others.name}"
        return words + ", with perfect recall" * load_game(self.rules).hides_the_past

    def _solve(self, solve: Solve) -> None:
        def report(_activity: str, share: float) -> None:
            if self._stopping.is_set():
                raise _StoppedError
            self.progress = share

        try:
            self.solution = solve(self.rules, report)
            self.values = self.optimal or self.values
        except (_StoppedError, FoxError):
            # With too little memory, the estimates stay, and are labelled as such.
            pass
        finally:
            self.progress = None


def proviso(values: ValuePolicy) -> str:
    """Who must play on for these values to come true."""
    return f"They hold if the mover goes on as {values.name} would"


def move_values(match: Match, values: ValuePolicy) -> tuple[Floats, int]:
    """The win chance after each action, and the best action."""
    weighing = Weighing(values, match.decisions_for(values))
    return weighing.chances[0], int(weighing.best[0])


def probabilities(match: Match, policy: Policy) -> Floats:
    """For a network of logits, those that it learnt, although it plays its likeliest action."""
    decisions = match.decisions_for(policy)
    found: Floats | None
    if isinstance(policy, TrainedAgent) and policy.has_logits:
        found = policy.preferences(decisions)
    else:
        found = policy.probabilities(decisions)
    if found is None:
        found = Policy.certainly(np.array([match.choice_of(policy)]), decisions)
    shares: Floats = np.asarray(found, float)[0] / np.sum(found)
    return shares


def review(match: Match, values: ValuePolicy, first: Container[int] = ()) -> list[Slip]:
    """The moves that lost the most win chance, with those of some seats `first`."""
    if not match.moves:
        return []
    weighing = Weighing(values, Decisions.of(match.positions[:-1]))
    actions = np.array([move.action for move in match.moves], np.int64)
    losses = weighing.after(weighing.best) - weighing.after(actions)
    costly = [at for at, loss in enumerate(losses) if loss >= _LEAST_LOSS]
    costly.sort(key=lambda at: (match.moves[at].before.player not in first, -losses[at]))
    return [
        Slip(at + 1, move.before, move.action, int(weighing.best[at]), float(losses[at]))
        for at in costly[:_MISTAKES_LISTED]
        for move in [match.moves[at]]
    ]
