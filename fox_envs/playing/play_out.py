"""The one loop that plays games to their end."""

import math
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple, Self, TypeAlias

import numpy as np

from fox_envs.arrays import Ints, Records
from fox_envs.calls import Calls
from fox_envs.engine.actions import many_actions
from fox_envs.engine.chance import FIRST_EVALUATION_GAME, seed_word
from fox_envs.engine.plan import Seating, Stage
from fox_envs.playing.batch import Batch
from fox_envs.playing.player import NO_ACTION, are_legal, require_legal
from fox_envs.policy import Decisions, Policy
from fox_envs.task import Task

#: It sees some rows, the agent's decisions in them, and the actions that are about to be played.
Watch: TypeAlias = Callable[[Ints, Decisions, Ints], None]
Party: TypeAlias = Literal["agent", "opponent", "partner", "judge"]


class Deals(NamedTuple):
    """Each row's dealer, by its seed and the number of its game."""

    seeds: int | Ints
    games: Ints
    #: Whether seats are drawn and unplayed games dealt again, as in an environment. Otherwise the
    #: agent has seat `game % players`, and every game counts.
    as_episodes: bool = False

    @classmethod
    def of_evaluation(cls, seed: int, games: range) -> Self:
        return cls(seed_word(seed), FIRST_EVALUATION_GAME + np.arange(games.start, games.stop))

    @classmethod
    def of_episodes(cls, seeds: Sequence[int]) -> Self:
        """Those that follow `reset(seed=seed)`."""
        words: Any = np.array([seed_word(seed) for seed in seeds], np.uint64)
        return cls(words, np.zeros(len(seeds), np.int64), as_episodes=True)


@dataclass
class Log:
    """What `play_out` notes as it goes, so that it outlasts an error."""

    #: Whose code is running or, after an error, raised it. The watch is the judge.
    at_work: Party = "agent"
    #: The agent's decisions in its longest game, and the seconds that the quickest step took.
    steps: int = 0
    quickest_step: float = math.inf
    #: Of players in words: the agent's, and those of the other seats.
    calls: Calls = field(default_factory=Calls)
    others_calls: Calls = field(default_factory=Calls)

    @property
    def replies(self) -> Ints:
        """The `Calls.counts` of both, a row each."""
        return np.stack([self.calls.counts, self.others_calls.counts])


def play_out(
    task: Task[Any],
    agent: Policy,
    deals: Deals,
    *,
    positions: Records | None = None,
    first_actions: Ints | None = None,
    watch: Watch | None = None,
    preview: Callable[[Decisions], None] | None = None,
    forfeits: bool = False,
    log: Log | None = None,
) -> Batch:
    """Play a game in each row, and return the batch that holds their `states` and `results`.

    From `positions`, the agent is whoever is to move, and `first_actions` are played for it. An
    illegal move raises unless it is the agent's and it `forfeits`; that game then has no outcome.
    """
    log = log or Log()
    log.at_work = task.role
    seating = Seating.DRAWN if deals.as_episodes else Seating.ROTATING
    batch = Batch(
        task,
        len(deals.games),
        seating=seating if task.others else Seating.EVERY,
        illegal="raise",
        skip_unplayed=deals.as_episodes,
    )
    log.at_work = "agent"
    player = batch.seat(agent, lenient=forfeits)
    player.preview, player.calls = preview, log.calls
    batch.seats.note_calls_in(log.others_calls)
    # A watch needs every decision, so the engine may not play a script by itself.
    batch.play_for_caller(agent if watch is None else None)

    log.at_work, rows, scratch = task.role, batch.all_rows, batch.new_outputs(observing=False)
    batch.slots["seed"], batch.slots["next_game"] = deals.seeds, deals.games
    if positions is None:
        batch.reset(rows, *scratch)
    else:
        task.rule_sets.only()  # a position does not say which of a list it is under
        batch.start_from(positions)
    if first_actions is not None:
        batch.step(rows, many_actions(first_actions, len(rows)), *scratch)

    while len(rows := rows[batch.slots["stage"][rows] != Stage.FINISHED.value]):
        started, actions = time.perf_counter(), np.empty(len(rows), np.int64)
        for game, among in batch.row_rules.by_game(rows):
            log.at_work, some = "agent", rows[among]
            chosen = player.decide(batch.states, batch.slots, some, game, batch.stories)
            records = batch.states.take(some)
            if forfeits:
                chosen[~are_legal(game, records, chosen)] = NO_ACTION
            else:
                require_legal(agent, game, records, chosen)
            if watch is not None:
                log.at_work = "judge"
                watch(some, Decisions.of_records(game, records), chosen)
            actions[among] = chosen
        if forfeits:
            batch.give_up(rows[actions == NO_ACTION])
            rows, actions = rows[actions != NO_ACTION], actions[actions != NO_ACTION]
        log.at_work = task.role
        batch.step(rows, actions, *scratch)
        log.steps += 1
        log.quickest_step = min(log.quickest_step, time.perf_counter() - started)
    return batch
