"""Every agent against every other, on the same games."""

import dataclasses
import os
import warnings
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from rich.console import Console

from fox_agents.system.terminal import reporting
from fox_envs import FoxError, Rules
from fox_envs.arrays import Floats, Ints
from fox_envs.catalog import RulesLike, load_game
from fox_envs.engine.records import Ending
from fox_envs.rule_lists import load_rule_sets
from fox_envs.rule_sets import RuleSets
from fox_envs.settings.validation import checked_number
from fox_envs.task import Task
from fox_envs.threads import checked_threads
from fox_train.evaluation.answer import about_replies
from fox_train.evaluation.contest import Counter, Entry, Terms, play
from fox_train.evaluation.entrants import Entrant, listed, names_and_policies
from fox_train.evaluation.evaluate import MAX_GAMES
from fox_train.evaluation.failures import carrying
from fox_train.evaluation.game_log import GameLog, check_csv, write_csv
from fox_train.evaluation.intervals import Interval, wilson
from fox_train.evaluation.outputs import write_each
from fox_train.evaluation.ratings import rating_intervals, ratings
from fox_train.evaluation.results import Replies
from fox_train.evaluation.tables import as_text, fits, print_paragraph, table, title
from fox_train.evaluation.trial import DEFAULT_GAMES
from fox_train.versions import versions

FORMAT_VERSION = 1
# Games are counted in blocks, the same for every pairing, since they share dice.
_BLOCKS = 200


@dataclass(frozen=True)
class Cell:
    win_rate: float
    ci95: Interval

    @property
    def margin(self) -> float:
        """To the farther end, since the interval is lopsided near 0 and 1."""
        return max(self.ci95[1] - self.win_rate, self.win_rate - self.ci95[0])

    def __str__(self) -> str:
        return f"{100 * self.win_rate:.1f} ± {100 * self.margin:.1f}"


@dataclass(frozen=True)
class Standing:
    agent: str
    rating: float
    ci95: Interval
    #: Against each agent, in the order of the standings.
    against: list[Cell]
    #: In all its seats, if it plays in words.
    replies: Replies | None = None


@dataclass(frozen=True)
class Tournament:
    """What `tournament` found. It prints as a table, and its parts are named as in its JSON."""

    rule_sets: RuleSets
    games: int
    seed: int
    #: The best first.
    standings: list[Standing]

    @property
    def rules(self) -> Rules:
        return self.rule_sets.first

    def to_dict(self) -> dict[str, Any]:
        """What `fox tournament --json` prints."""
        return {
            "version": FORMAT_VERSION,
            "game": self.rules.game,
            "rules_hash": self.rules.hash,
            "games": self.games,
            "seed": self.seed,
            "standings": [dataclasses.asdict(standing) for standing in self.standings],
            "versions": versions(),
        }

    def print(self, console: Console) -> None:
        places = range(1, len(self.standings) + 1)
        console.print(f"{title(self.rule_sets)}: {self.games:,} games a pairing\n")
        rows = [
            [
                f"{place}. {each.agent}",
                f"{each.rating:+z.0f}",
                f"{each.ci95[0]:+z.0f} to {each.ci95[1]:+z.0f}",
                *map(str, each.against),
            ]
            for place, each in zip(places, self.standings, strict=True)
        ]
        against = [f"% won against {place}" for place in places]
        headings = ["agent", "rating", "95% interval"]
        whole = table([*headings, *against], rows)
        if fits(whole, console):
            console.print(whole)
        else:
            console.print(table(headings, (row[:3] for row in rows)))
            console.print()
            rates = ([row[0], *(cell.partition(" ")[0] for cell in row[3:])] for row in rows)
            console.print(table(["% won against", *map(str, places)], rates))
            margin = max(cell.margin for each in self.standings for cell in each.against)
            console.print(f"Each is ± {100 * margin:.1f} or less.")
        replies = about_replies((each.agent, each.replies) for each in self.standings)
        print_paragraph([self._winner(), *replies], console)

    def _winner(self) -> str:
        first, second = self.standings[:2]
        if first.ci95[0] > second.ci95[1]:
            lead = first.rating - second.rating
            return f"{first.agent} is the best, and rates {lead:.0f} above {second.agent}."
        return f"{first.agent} rates highest, but its interval overlaps that of {second.agent}."

    def __repr__(self) -> str:
        return as_text(self.print)


def tournament(
    rules: RulesLike | RuleSets,
    agents: Sequence[Entrant] | Mapping[str, Entrant],
    *,
    games: int = DEFAULT_GAMES,
    seed: int = 0,
    csv: str | os.PathLike[str] | None = None,
    threads: int | None = None,
    progress: bool = False,
) -> Tournament:
    """Each agent takes every seat in turn, while each agent in turn holds all the other seats."""
    game = load_game((rule_sets := load_rule_sets(rules)).only())
    if game.cooperative:
        raise FoxError(f"{game.rules.game} is co-operative; compare teams with fox eval")
    seats, seed = game.rules.players, checked_number("seed", seed, lowest=0)
    games, threads = checked_number("games", games, 1, MAX_GAMES), checked_threads(threads)
    games += -games % seats
    names, policies = names_and_policies(listed(agents), rule_sets, None, progress)
    if len(names) < 2:
        raise FoxError("a tournament needs at least two agents")

    columns = [_Blocks(len(names), seats, min(_BLOCKS, games // seats)) for _ in names]
    all_terms = [Terms(Task.of(game.rules, rival), seed, games) for rival in policies]
    logs = [GameLog(*pair) for pair in zip(all_terms, names, strict=True)]
    if csv is not None:
        check_csv(csv)
    replies = []  # by [opponent, agent], as `Entry.replies`
    with reporting(progress) as report:
        for name, terms, blocks, log in zip(names, all_terms, columns, logs, strict=True):
            entries = [Entry(terms, policy) for policy in policies]
            counters: list[Counter] = [blocks] if csv is None else [blocks, log]
            activity = f"Playing against {name}"
            play(terms, entries, threads, counters, report, activity, outlast_faults=False)
            replies.append([entry.replies for entry in entries])
    wins, losses, truncated = np.stack([blocks.counts for blocks in columns], axis=-1)
    if truncated.any():
        warnings.warn(
            f"{truncated.sum():,.0f} games reached max_turns and count as not won", stacklevel=2
        )
    own, opposing = np.moveaxis(np.array(replies), 2, 0)
    given = list(map(Replies.of, own.sum(axis=0) + opposing.sum(axis=1)))
    standings = _standings(names, wins, losses, games, seats - 1, given)
    found = Tournament(rule_sets, games, seed, standings)
    if csv is not None:
        rows = (row for log in logs for row in log.rows(dict(enumerate(names)), {}))
        for error in write_each([lambda: write_csv(csv, logs[0].columns, rows)]):
            played = "every game was played (in Python, see this error's `tournament`)"
            raise carrying(error, [played], tournament=found)
    return found


class _Blocks:
    def __init__(self, agents: int, seats: int, blocks: int) -> None:
        self._seats = seats
        #: By [won, lost to a rival or truncated; block; agent].
        self.counts = np.zeros((3, blocks, agents))

    def add(self, first_game: int, outcomes: Ints) -> None:
        blocks = (first_game + np.arange(outcomes.shape[1])) // self._seats % self.counts.shape[1]
        endings = Ending.WIN, Ending.RIVAL, Ending.TRUNCATION
        for counts, ending in zip(self.counts, endings, strict=True):
            for agent, row in enumerate(outcomes):
                counts[:, agent] += np.bincount(blocks, row == ending.value, len(counts))


def _standings(
    names: list[str],
    wins: Floats,
    losses: Floats,
    games: int,
    rivals: int,
    replies: list[Replies | None],
) -> list[Standing]:
    """From counts by [block, agent, opponent]."""
    won = wins.sum(axis=0).astype(int).tolist()
    rated = ratings(wins.sum(axis=0), losses.sum(axis=0), rivals)
    low, high = rating_intervals(wins, losses, rivals).tolist()
    order = np.argsort(-rated, kind="stable").tolist()
    return [
        Standing(
            names[agent],
            float(rated[agent]),
            (low[agent], high[agent]),
            [Cell(won[agent][other] / games, wilson(won[agent][other], games)) for other in order],
            replies[agent],
        )
        for agent in order
    ]
