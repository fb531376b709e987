"""Where an agent's regret went: by kind of mistake, by stage of the game and by size of loss."""

import dataclasses
import itertools
from collections.abc import Sequence
from typing import Any, NamedTuple, Self

import numpy as np

from fox_agents.game_agents import game_agents
from fox_envs import Rules, State
from fox_envs.arrays import Floats, Ints
from fox_envs.playing.player import NO_ACTION
from fox_envs.rule_sets import RuleSets
from fox_train.evaluation.columns import Columns, joined, row_of, rows_of
from fox_train.evaluation.intervals import Interval, of_losses, over_rule_sets
from fox_train.evaluation.results import Breakdown, Mistake, Part

FORFEIT = "forfeit"
_LOGGED = ("game", "turn", "kind", "loss")
# The turns, counted from 1, at which a new stage starts.
_STAGES = (3, 5, 9, 17, 33)
_SIZES = {"under 0.1": 0.001, "0.1 to 1": 0.01, "1 to 10": 0.1, "10 or more": np.inf}
# A typical loss is within a fifth of the median.
_CLASSES_A_DOUBLING = 4


def kinds_of(rules: Rules) -> dict[str, str]:
    """With their meanings. A `kind` in a table of decisions is a place among these, or -1."""
    return {**game_agents(rules).mistakes.meanings, FORFEIT: "It named no legal move."}


class MistakeLog(NamedTuple):
    """All that a breakdown needs of one batch, whatever the sizes of the others."""

    #: How many decisions had more than one legal move, and how many of those lost something.
    choices: int
    missed: int
    #: A few columns of every mistake.
    mistakes: Columns
    #: The whole row of the first mistake of each kind and size.
    examples: Columns

    @classmethod
    def of(cls, decisions: Columns) -> Self:
        rows, has_choice = np.flatnonzero(decisions["loss"] > 0), decisions["legal_moves"] > 1
        mistakes = {name: decisions[name][rows] for name in _LOGGED}
        classes = _size_classes(mistakes["loss"]) << 8 | mistakes["kind"]
        firsts = np.sort(rows[np.unique(classes, return_index=True)[1]])
        counts = int(has_choice.sum()), int(has_choice[rows].sum())
        return cls(*counts, mistakes, rows_of(decisions, firsts))


def _size_classes(losses: Floats) -> Ints:
    classes: Ints = np.round(np.log2(losses) * _CLASSES_A_DOUBLING).astype(np.int16)
    return classes


def break_down(
    logs: Sequence[MistakeLog], games: Ints, rule_sets: RuleSets, share: int, exact: bool
) -> Breakdown:
    """`games` numbers those that were logged, in order. Each rule set has `share` in all."""
    mistakes = joined([each.mistakes for each in logs])
    examples = joined([each.examples for each in logs])
    places, losses = np.searchsorted(games, mistakes["game"]), mistakes["loss"]
    rule_set = np.unique(games // share, return_inverse=True)[1]

    by_game: Floats = np.bincount(places, losses, len(games)).astype(np.float64)
    worst = min(float(by_game.max()), 1.0) or 1.0

    def estimate(lost: Floats, blunder: float = 1.0) -> tuple[float, Interval]:
        mean, interval = of_losses(lost, blunder)
        if rule_sets.is_list:
            each = np.bincount(rule_set, lost) / np.bincount(rule_set)
            interval = over_rule_sets([each.tolist()], interval)
        return mean, (max(interval[0], 0.0), interval[1])

    def parts(names: Sequence[str], codes: Ints, by_size: bool = False) -> list[Part]:
        cells = codes.astype(np.int64) * len(games) + places
        lost = np.bincount(cells, losses, len(names) * len(games)).reshape(len(names), -1)
        counts = np.bincount(codes, minlength=len(names)).tolist()
        blunders = np.minimum([*_SIZES.values()], worst) if by_size else [worst] * len(names)
        return [
            Part(name, *estimate(lost[at], blunders[at]), counts[at])
            for at, name in enumerate(names)
        ]

    def typical(kind: int) -> Mistake:
        size = _median_class(losses[mistakes["kind"] == kind])
        fits = (examples["kind"] == kind) & (_size_classes(examples["loss"]) == size)
        row = row_of(examples, int(fits.argmax()))
        return mistake_in(row, rule_sets[int(row["game"]) // share], exact)

    by_kind = [
        dataclasses.replace(part, typical=typical(kind)) if part.mistakes else part
        for kind, part in enumerate(parts([*kinds_of(rule_sets.first)], mistakes["kind"]))
        if part.mistakes or part.name != FORFEIT
    ]
    choices, missed = sum(each.choices for each in logs), sum(each.missed for each in logs)
    return Breakdown(
        len(games),
        exact,
        *estimate(by_game),
        choices,
        1 - missed / max(choices, 1),
        by_kind,
        parts(_stage_names(), np.searchsorted(_STAGES, mistakes["turn"], "right")),
        parts([*_SIZES], np.searchsorted([*_SIZES.values()], losses, "right"), by_size=True),
    )


def _median_class(losses: Floats) -> int:
    """Half of what was lost went in smaller mistakes than those of this class."""
    classes = _size_classes(losses)
    so_far = np.bincount(classes - classes.min(), losses).cumsum()
    return int(classes.min() + np.searchsorted(so_far, so_far[-1] / 2))


def _stage_names() -> list[str]:
    ended = [f"turns {first} to {end - 1}" for first, end in itertools.pairwise((1, *_STAGES))]
    return [*ended, f"from turn {_STAGES[-1]}"]


def mistake_in(row: dict[str, Any], rules: Rules, exact: bool) -> Mistake:
    state, action = State.of_row(rules, row), int(row["action"])
    return Mistake(
        game=int(row["game"]),
        position=str(state),
        chosen=FORFEIT if action == NO_ACTION else state.action_name(action),
        best=state.action_name(int(row["best_action"])),
        best_win_chance=float(row["best_win_chance"]),
        loss=float(row["loss"]),
        exact=exact,
        kind=[*kinds_of(rules)][row["kind"]],
        step=int(row["step"]),
    )
