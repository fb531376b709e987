"""How a scripted partner plays, in the solver's terms.

These scripts start a turn by what is known of the cards alone, and move by the board alone. So they
need to be asked once for each knowledge node and once for each route node, and not for each pair.
"""

from typing import NamedTuple

import numpy as np

from fox_agents.outfoxed.cautious import Cautious
from fox_agents.outfoxed.forgetful import Forgetful
from fox_agents.outfoxed.solver.edges import Edges
from fox_agents.outfoxed.solver.knowledge import Deductions, most_clues
from fox_agents.outfoxed.solver.routes import ExactMap, Routes
from fox_agents.solvers.memoryless import action_chances
from fox_envs import Decisions, Policy, State
from fox_envs.arrays import Floats, Records
from fox_envs.engine.records import first_record
from fox_envs.games.outfoxed.game import Outfoxed
from fox_envs.games.outfoxed.records import FIRST_ACCUSATION, REVEAL, SEARCH, Phase
from fox_envs.scripted import BaselinePolicy, RandomPolicy

SCRIPTS = (RandomPolicy, BaselinePolicy, Cautious, Forgetful)


class Openings(NamedTuple):
    """By knowledge node: the chances that it searches, reveals, and accuses rightly."""

    search: Floats
    reveal: Floats
    win: Floats


def openings(script: Policy, game: Outfoxed, deductions: Deductions, clues: int) -> Openings:
    possible, up, blanks = deductions.cards(clues)
    records = _records(game, len(possible), clues, Phase.CHOOSE)
    suspects = np.arange(len(game.rules.suspects))
    is_possible = possible[:, None] >> suspects & 1
    is_blank = (is_possible == 0) & ((1 - is_possible).cumsum(axis=1) <= blanks[:, None])
    records["possible"], records["face_up"] = possible, up
    records["face_down"] = possible & ~up | is_blank @ (1 << suspects)
    chances = action_chances(script, Decisions.of_records(game, records))
    right = chances[:, FIRST_ACCUSATION : game.first_move] * is_possible
    found = chances[:, SEARCH], chances[:, REVEAL], right.sum(axis=1) / is_possible.sum(axis=1)
    return Openings(*(each.astype(np.float32) for each in found))


def routes(script: Policy, board: ExactMap, clues: int) -> Routes:
    game, keys = board.game, board.layer_keys(clues)
    passed = board.nodes(clues, board.passed(keys))
    if clues == most_clues(game):
        return Routes(passed, Edges.of(len(keys), []), chosen=False)
    records, (hats, used) = _records(game, len(keys), clues, Phase.MOVE), board.hats_and_used(keys)
    records["hat"][:, : game.rules.players] = hats
    records["unused"] = ~used & (1 << len(game.board.paw_spaces)) - 1
    throws, moves = first_record(game.tables).search_chance, board.moves(keys)
    going = np.zeros(moves.steps.shape)
    for paws in np.flatnonzero(throws[1:]) + 1:
        records["paws"] = paws
        chances = action_chances(script, Decisions.of_records(game, records))
        going += throws[paws] * chances[:, game.first_move : game.keep]
    rows, spaces = np.nonzero(going)
    targets = board.targets(clues, moves.keys[rows, spaces], moves.finds_clue[rows, spaces])
    return Routes(passed, Edges.of(len(keys), [(rows, targets, going[rows, spaces])]), chosen=False)


def _records(game: Outfoxed, count: int, clues: int, phase: Phase) -> Records:
    """The opening position, but that this many markers and paw spaces are used."""
    records = State(game.rules).record.take(np.zeros(count, int))
    records["phase"], records["answered"] = phase, (1 << clues) - 1
    records["unused"] >>= clues
    return records
