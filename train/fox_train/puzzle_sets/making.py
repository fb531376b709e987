"""Making puzzles from the positions that a careless but able player meets."""

import itertools
import json
import math
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import numpy as np

from fox_agents import TooLargeError, ValuePolicy
from fox_agents.game_agents import game_agents, solver_for
from fox_agents.pool import has_pool
from fox_agents.solvers.resources import OnProgress, silent
from fox_agents.system.terminal import reporting
from fox_agents.value_policy import TIE, best_actions, is_cut_short
from fox_envs import Decisions, FoxError, Policy, State
from fox_envs.arrays import Floats, Ints
from fox_envs.engine.chance import seed_word
from fox_envs.engine.plan import Seating
from fox_envs.identity import digest_of
from fox_envs.playing.play_out import Deals, play_out
from fox_envs.playing.stories import Stories
from fox_envs.policy import checked_manner
from fox_envs.settings.validation import checked_flag, checked_number
from fox_envs.task import Task, TaskLike
from fox_envs.text.move_names import listed_moves
from fox_envs.text.prompt import prompt
from fox_train.evaluation import entrants
from fox_train.evaluation.entrants import Entrant
from fox_train.puzzle_sets.files import (
    DIFFICULTIES,
    FORMAT_VERSION,
    Puzzle,
    standard_name,
    standard_puzzles,
)

DEFAULT_COUNT, _MOST = 1000, 10_000_000
# Moves that differ by less than a hundredth of a point all tie.
_LEAST_STAKE = 1e-4
_SHARE_OF_RANDOM_MOVES = 0.25
_GAMES_A_ROUND = 256
# After so many rounds with no new position, the rules have no more to give.
_PATIENCE = 20
# An endless split is shuffled a page at a time. Each rule set costs a solve, so it gives several.
_RULE_SETS_A_PAGE, _PUZZLES_A_RULE_SET = 8, 16
_RULE_SETS_A_SEED = 1 << 32


def puzzles(
    rules: TaskLike,
    count: int | None = None,
    seed: int = 0,
    *,
    opponent: Entrant | None = None,
    partner: Entrant | Sequence[Entrant] | None = None,
    progress: bool = False,
) -> Any:
    """A list of `count` distinct positions, each with a prompt and every move's exact value.

    They are plain dicts, as the lines of `fox puzzles` hold them. The rules must be small enough to
    solve. The default is 1,000, shared evenly by a list of rules. Without a count, an endless split
    such as "race-tracks:train" gives an iterator that has no end, and "standard" its fixed set.
    """
    count = None if count is None else checked_number("count", count, 1, _MOST)
    seed, progress = checked_number("seed", seed, lowest=0), checked_flag("progress", progress)
    if (name := standard_name(rules)) is not None:
        if seed or opponent is not None or partner is not None:
            raise FoxError(f"{name} is a fixed set, so it takes no seed, opponent or partner")
        fixed = standard_puzzles(name)
        return fixed[: checked_number("count", count or len(fixed), 1, len(fixed))]
    task = entrants.task_of(rules, opponent, partner, progress)
    if task.game.hides_the_past:
        raise FoxError("a puzzle is one position, so it cannot be played from memory")
    if has_pool(task):
        raise FoxError("a pool's member is unseen, so no values are exact; give one of them")
    if task.rule_sets.is_endless and count is None:
        return _without_end(task, seed)
    count = count or DEFAULT_COUNT
    with reporting(progress) as report:
        if task.rule_sets.is_endless:
            made = []
            for puzzle in itertools.islice(_without_end(task, seed), count):
                made.append(puzzle)
                report("Making puzzles", len(made) / count)
            return made
        return _shared_evenly(task, count, seed, report)


def _shared_evenly(task: Task[Any], count: int, seed: int, report: OnProgress) -> list[Puzzle]:
    """What one rule set cannot give falls to those after it."""
    rule_sets = sorted(set(task.rule_sets), key=lambda rules: _lot(seed, rules.hash))
    made: dict[str, Puzzle] = {}
    for done, rules in enumerate(rule_sets[:count]):
        share = math.ceil((count - len(made)) / (len(rule_sets) - done))
        solving = report if len(rule_sets) == 1 else silent
        found = (
            each for each in _under(task.under(rules), seed, solving) if each["id"] not in made
        )
        for puzzle in itertools.islice(found, share):
            made[puzzle["id"]] = puzzle
            report("Making puzzles", len(made) / count)
    if len(made) < count:
        raise FoxError(f"these rules gave only {len(made):,} distinct puzzles; ask for no more")
    return _shuffled(made.values(), seed)


def _without_end(task: Task[Any], seed: int) -> Iterator[Puzzle]:
    seen: set[str] = set()
    for first in itertools.count(seed * _RULE_SETS_A_SEED, _RULE_SETS_A_PAGE):
        page = []
        for rules in task.rule_sets.page(first, _RULE_SETS_A_PAGE):
            found = (each for each in _under(task.under(rules), seed) if each["id"] not in seen)
            for puzzle in itertools.islice(found, _PUZZLES_A_RULE_SET):
                seen.add(puzzle["id"])
                page.append(puzzle)
        if not page:
            raise FoxError("these rules give no puzzle in which one move is better than another")
        yield from _shuffled(page, seed)


def _lot(seed: int, name: object) -> str:
    """An order that no library's generator can change."""
    return digest_of(f"{seed} {name}".encode())


def _shuffled(made: Iterable[Puzzle], seed: int) -> list[Puzzle]:
    return sorted(made, key=lambda puzzle: _lot(seed, puzzle["id"]))


class _Explorer(Policy):
    """Plays perfectly but for some random moves, and notes where a choice matters."""

    def __init__(self, values: ValuePolicy) -> None:
        self._values = values
        #: By what the mover sees, which leaves out the number of the turn.
        self.met: dict[bytes, tuple[State, Floats]] = {}

    def act(self, decisions: Decisions) -> Ints:
        values = self._values.action_values(decisions)
        stakes = np.nanmax(values, axis=1) - np.nanmin(values, axis=1)
        for row in np.flatnonzero(stakes >= _LEAST_STAKE).tolist():
            if (seen := decisions.observations[row].tobytes()) not in self.met:
                self.met[seen] = decisions.state(row), values[row]
        luck, legal = decisions.random / _SHARE_OF_RANDOM_MOVES, decisions.masks.cumsum(axis=1)
        at_random = (legal > luck[:, None] * legal[:, -1:]).argmax(axis=1)
        return np.where(luck < 1, at_random, best_actions(values))


def _under(task: Task[Any], seed: int, report: OnProgress = silent) -> Iterator[Puzzle]:
    """Under one rule set, until it has no more."""
    if is_cut_short(task.rules):
        raise FoxError("the solvers ignore max_turns, so puzzles need its standard value")
    try:
        values = solver_for(task).optimum(report).policy
    except TooLargeError as error:
        raise TooLargeError(f"{error}; take smaller rules, such as a mini or a family") from None
    if values is None or not values.exact:
        raise FoxError("puzzles need exact values, and these rules have none")
    explorer, idle = _Explorer(values), 0
    word = seed_word(int(_lot(seed, task.rules.hash), 16))
    for first in itertools.count(0, _GAMES_A_ROUND):
        before = len(explorer.met)
        play_out(task, explorer, Deals(word, np.arange(first, first + _GAMES_A_ROUND)))
        new = [*itertools.islice(explorer.met.values(), before, None)]
        for at in sorted(range(len(new)), key=lambda at: _lot(word, at)):
            yield _puzzle(task, *new[at])
        if (idle := 0 if new else idle + 1) == _PATIENCE:
            return


def _puzzle(task: Task[Any], state: State, values: Floats) -> Puzzle:
    stories = Stories([checked_manner(each) for each in task.others])
    others = stories.others(
        state.game, state.player if task.others else Seating.EVERY, state.player
    )
    text, best = prompt(state, state.player, others, (), None), np.nanmax(values)
    wrong = np.flatnonzero(values < best - TIE)
    lead = best - values[wrong].max()
    return {
        "version": FORMAT_VERSION,
        "id": digest_of(text.encode()),
        "game": state.rules.game,
        "kind": _kind(state, values, wrong),
        "difficulty": next(name for name, least in DIFFICULTIES.items() if lead >= least),
        "prompt": text,
        "moves": [
            {"number": number, "name": name, "value": float(values[action])}
            for number, (action, name) in listed_moves(state).items()
        ],
        "rules_hash": state.rules.hash,
        "others": task.others.name or "",
        # As text, because tables such as Arrow's cannot hold rules of several shapes.
        "state": json.dumps(state.save()),
    }


def _kind(state: State, values: Floats, wrong: Ints) -> str:
    """That of the mistakes which would cost a random move most."""
    kinds, best = game_agents(state.rules).mistakes, best_actions(values[None]).repeat(len(wrong))
    decisions = Decisions.of_records(state.game, state.record.take(np.zeros_like(wrong)))
    lost = np.bincount(kinds.of(decisions, wrong, best), np.nanmax(values) - values[wrong])
    return [*kinds.meanings][int(lost.argmax())]
