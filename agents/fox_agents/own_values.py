"""The win chance after each action if some agent plays on, however well it plays."""

import contextlib
import functools
import zlib
from typing import Any

import numpy as np

from fox_agents.critics import as_win_chances
from fox_agents.game_agents import solver_for
from fox_agents.registry import AgentLike, PartnerLike, load_agent, load_task
from fox_agents.solvers.generic import MOST_POSITIONS, chances_by_seat, iterate, listed_tables
from fox_agents.solvers.graph import OPENING, SETTLED, Graph
from fox_agents.solvers.listed_policy import ListedPolicy
from fox_agents.solvers.memoryless import PlaysByChanceError, plays_by_chance, refuse_memory
from fox_agents.solvers.resources import OnProgress, TooLargeError
from fox_agents.system.terminal import reporting
from fox_agents.value_policy import ValuePolicy, is_cut_short
from fox_envs import Decisions, Policy, States, load_rules
from fox_envs.arrays import Floats, Ints, Records
from fox_envs.catalog import RulesLike
from fox_envs.engine.chance import seed_word
from fox_envs.engine.records import Ending
from fox_envs.playing.play_out import Deals, play_out
from fox_envs.settings.validation import checked_number
from fox_envs.task import Task

# By the solver's count, which merges positions that the listing keeps apart.
_MOST_TO_LIST = 1_000_000
_AT_ONCE = 32_768
_MOST_PLAYOUTS = 1_000_000


def values_of(
    rules: RulesLike,
    agent: AgentLike,
    *,
    opponent: AgentLike | None = None,
    partner: PartnerLike | None = None,
    playouts: int = 200,
    seed: int = 0,
    progress: bool = False,
) -> ValuePolicy:
    """The true action values of an agent without a memory: win chances if it plays on.

    They are `exact` where the positions can be listed. Elsewhere each is an unbiased estimate from
    `playouts` games, which `seed` chooses. The result's `basis` says which.
    """
    playouts = checked_number("playouts", playouts, 1, _MOST_PLAYOUTS)
    seed = seed_word(checked_number("seed", seed, lowest=0))
    task = load_task(load_rules(rules), opponent, partner, progress=progress)
    policy = load_agent(agent, task, progress=progress)
    for each in policy, *task.others:
        refuse_memory(each, task.rules)
    with reporting(progress) as report:
        with contextlib.suppress(TooLargeError, PlaysByChanceError):
            if can_be_listed(task, policy):
                return _Listed(task, policy, report)
        solved = None if is_cut_short(task.rules) else solver_for(task).within_reach(report)
    perfect = solved.policy if solved is not None and solved.exact else None
    return PlayedOut(task, policy, perfect, playouts, seed)


def can_be_listed(task: Task[Any], agent: Policy) -> bool:
    # Tables ignore max_turns.
    if is_cut_short(task.rules) or (solver_for(task).count_positions() or 0) > _MOST_TO_LIST:
        return False
    for each in agent, *task.others.distinct:
        plays_by_chance(each, task.rules)  # which refuses before the long listing
    return True


def exact_values(
    task: Task[Any],
    agent: Policy,
    positions: Records,
    seats: Ints,
    discount: float,
    report: OnProgress,
) -> Floats:
    """What the agent gets from that seat, in each position that its move has just led to.

    That is the win chance or, with a `discount`, the return on that scale. Only the positions that
    it can reach from these are listed, which are often few.
    """
    found, seats = np.zeros(len(positions)), seats % task.seats
    for seat in np.unique(seats).tolist():
        play = functools.partial(chances_by_seat, [agent, *task.others], seat)
        following = functools.partial(report, f"Following {agent.name} everywhere")
        starts = positions.take(rows := np.flatnonzero(seats == seat))
        graph = Graph(task.rules, play, following, most_positions=MOST_POSITIONS, starts=starts)
        is_own = graph.positions()["player"] % task.seats == seat
        graph.chances *= np.r_[np.ones(OPENING + 1), np.where(is_own, discount, 1)][graph.targets]
        found[rows] = _from_the_starts(graph, seat, losing=False)
        if discount < 1:
            found[rows] = as_win_chances(found[rows] - _from_the_starts(graph, seat, losing=True))
    return found


def _from_the_starts(graph: Graph, seat: int, losing: bool) -> Floats:
    values, residual = iterate(graph, seat, chooses=False, losing=losing)
    if residual >= SETTLED:
        raise TooLargeError("these games go on too long for their values to settle")
    values = np.r_[graph.wins(seat)[:OPENING] != losing, values]
    by_move: Floats = np.bincount(graph.moves, graph.chances * values[graph.targets]).astype(float)
    return by_move[: np.count_nonzero(graph.nodes == OPENING)]


class _Listed(ValuePolicy):
    """Policy evaluation over every position that any play leads to."""

    thread_safe = True

    def __init__(self, task: Task[Any], agent: Policy, report: OnProgress) -> None:
        super().__init__(task.rules)
        self.name = f"the values of {agent.name}"
        # Nobody is asked yet, since who moves where depends on the agent's seat.
        listing = functools.partial(report, "Listing the positions")
        graph = Graph(
            task.rules,
            lambda each: each.masks.astype(float),
            listing,
            True,
            MOST_POSITIONS,
            seats_apart=task.seats > 1,
        )
        positions, seats, found = graph.positions(), [agent, *task.others], []
        # The first move is the opening's own.
        rows, actions = graph.nodes[1:] - OPENING - 1, graph.actions[1:]
        for seat in range(task.seats):
            for first in range(0, len(positions), _AT_ONCE):
                report(f"Following {agent.name}", (seat + first / len(positions)) / task.seats)
                asked = Decisions.of_records(graph.game, positions[first:][:_AT_ONCE].copy())
                moves = slice(*np.searchsorted(rows, [first, first + _AT_ONCE]))
                chances = chances_by_seat(seats, seat, asked)
                graph.shares[1:][moves] = chances[rows[moves] - first, actions[moves]]
            values, residual = iterate(graph, seat, chooses=False)
            # Distances only break the table's own ties, and it is asked for values alone.
            found.append((values, residual, np.zeros(len(values), np.int8)))
        self._table = ListedPolicy(task.rules, listed_tables(positions, found), task.seats > 1)
        self.exact, self._table.name = self._table.exact, self.name
        self.basis = f"{'exact' if self.exact else 'unsettled'}, over {len(positions):,} positions"

    def action_values(self, decisions: Decisions) -> Floats:
        return self._table.action_values(decisions)


class PlayedOut(ValuePolicy):
    """Perfect play's values less what the agent goes on to lose: little luck, if it is good.

    Without a table of perfect play, it counts the games that are won or, with a `discount`, their
    rewards on that scale.
    """

    def __init__(
        self,
        task: Task[Any],
        agent: Policy,
        perfect: ValuePolicy | None,
        playouts: int,
        seed: int,
        discount: float | None = None,
    ) -> None:
        super().__init__(task.rules)
        self._task, self._agent, self._perfect, self._discount = task, agent, perfect, discount
        self._playouts, self._seed = playouts, np.uint64(seed)
        self.name = f"the values of {agent.name}"
        counted = "the wins" if perfect is None else "perfect play's values, less the losses"
        self.basis = f"estimated from {counted} in {playouts:,} playouts"

    def action_values(self, decisions: Decisions) -> Floats:
        self.check(decisions.rules)
        game, records = self._task.game, decisions.records.copy()
        game.seat_players(records, self._task.seats > 1)
        # By position, so that an estimate is the same in any batch.
        keys = States.of_records(game, records).keys()
        dice = np.array([zlib.crc32(key) for key in keys], np.int64)
        values, moves = np.full(decisions.masks.shape, np.nan), np.nonzero(decisions.masks)
        values[moves] = self.estimates(records, dice, *moves)[0]
        return values

    def estimates(
        self, records: Records, dice: Ints, rows: Ints, actions: Ints | None
    ) -> tuple[Floats, Floats]:
        """Some rows' values, after an action in each or as they stand, and their variances.

        Moves share their luck if their records have the same number in `dice`.
        """
        game, count = self._task.game, self._playouts
        seeds = self._seed ^ (dice.astype(np.uint64) << np.uint64(32))
        sums, squares = np.zeros((2, len(rows)))
        for first in range(0, games := len(rows) * count, _AT_ONCE):
            moves, numbers = np.divmod(np.arange(first, min(first + _AT_ONCE, games)), count)
            deals, firsts = (
                Deals(seeds[rows[moves]], numbers),
                None if actions is None else actions[moves],
            )
            returns = self._returns(records.take(rows[moves]), firsts, deals)
            sums += np.bincount(moves, returns, len(rows))
            squares += np.bincount(moves, returns**2, len(rows))
        means = sums / count
        variances = (squares / count - means**2) / max(count - 1, 1)
        if self._perfect is not None:
            best = self._perfect.action_values(Decisions.of_records(game, records))
            means += np.fmax.reduce(best, axis=1)[rows] if actions is None else best[rows, actions]
        return means, variances

    def _returns(self, positions: Records, actions: Ints | None, deals: Deals) -> Floats:
        """1 for a win or, with a table, minus what the agent lost."""
        lost, left = np.zeros((2, len(positions)))
        later, perfect = np.full(len(positions), -(actions is None)), self._perfect

        def weigh(rows: Ints, decisions: Decisions, chosen: Ints) -> None:
            later[rows] += 1
            if perfect is not None:
                chances = perfect.action_values(decisions)
                left[rows] = chances[np.arange(len(rows)), chosen]
                lost[rows] += np.fmax.reduce(chances, axis=1) - left[rows]

        watch = None if perfect is None and self._discount is None else weigh
        start: dict[str, Any] = {"positions": positions, "first_actions": actions}
        results = play_out(self._task, self._agent, deals, watch=watch, **start).results
        if perfect is None:
            return worth(results["outcome"], later, self._discount)
        # An agent that dawdles for ever loses what was left.
        returns: Floats = -lost - left * results["truncated"]
        return returns


def worth(outcomes: Ints, later: Ints, discount: float | None) -> Floats:
    """1 for a win or, on that scale, the reward that came so many decisions later."""
    won: Floats = (outcomes == Ending.WIN.value) * 1.0
    if discount is None:
        return won
    rewards = (2 * won - 1) * (outcomes != Ending.TRUNCATION.value)
    return as_win_chances(rewards * discount**later)
