"""Turning a policy into the table of its choices in every position."""

import math
from collections.abc import Iterator, Sequence

import numpy as np

from fox_agents.fleeting_foxes.lookahead.policy import Lookahead
from fox_agents.fleeting_foxes.solver.grid import Grid
from fox_agents.fleeting_foxes.solver.kernels import Rule
from fox_agents.fleeting_foxes.solver.sweeper import Mover, Sweeper
from fox_agents.fleeting_foxes.solver.table_policy import TablePolicy
from fox_agents.fleeting_foxes.values.agent import RaceValues
from fox_agents.solvers.memoryless import action_chances, is_mixed, plays_by_chance
from fox_agents.solvers.resources import OnProgress, require_memory
from fox_envs import Decisions, Policy
from fox_envs.arrays import Ints, Records
from fox_envs.catalog import load_game
from fox_envs.games.fleeting_foxes.records import Phase, RaceState
from fox_envs.games.fleeting_foxes.rules import RaceRules
from fox_envs.scripted import BaselinePolicy, RandomPolicy

_BATCH = 1 << 14


def is_symmetric(policy: Policy) -> bool:
    """Whether a policy is known to play alike in every period of the track.

    It then also plays alike from every seat, unless it has a table for each.
    """
    if isinstance(policy, TablePolicy):
        return policy.grid.symmetric
    return type(policy) in (RandomPolicy, BaselinePolicy, Lookahead, RaceValues)


def seats_to_tell_apart(rules: RaceRules) -> int:
    """1 if the game looks alike from every seat.

    Of two players, the first sees the second count the foxes from one place later, and the second
    sees the first count from one earlier. That matters to whoever tells its two foxes apart.
    """
    return 2 if rules.players == 2 else 1


def seats_to_value(grid: Grid, policies: Sequence[Policy]) -> int:
    """1 if a seat stands for all in games between these policies."""
    if not grid.symmetric:
        return grid.rules.players
    blind = all(type(policy) in (RandomPolicy, BaselinePolicy) for policy in policies)
    return 1 if blind else seats_to_tell_apart(grid.rules)


def seats_to_tabulate(grid: Grid, policy: Policy) -> int:
    """1 if the policy's choices in one seat stand for all."""
    if not grid.symmetric:
        return grid.rules.players
    return len(policy.ends) if isinstance(policy, TablePolicy) else 1


def choices_shape(grid: Grid) -> tuple[int, int, int, int]:
    return grid.hens, len(grid.choice_points), len(grid.faces), grid.row_size


def mover_bytes(grid: Grid, policy: Policy) -> int:
    """The memory that `tabulate` keeps for one seat."""
    if type(policy) is RandomPolicy:
        return 0
    each = 4 * grid.foxes if plays_by_chance(policy, grid.rules) else 1
    return math.prod(choices_shape(grid)) * each


def tabulate(sweeper: Sweeper, policy: Policy, seat: int, report: OnProgress) -> Mover:
    grid = sweeper.grid
    if type(policy) is RandomPolicy:
        return Mover(Rule.EVEN)
    hens, points, faces, row = shape = choices_shape(grid)
    if isinstance(policy, TablePolicy):
        end = policy.ends[seat % len(policy.ends)][np.arange(hens) % policy.grid.hens]
        mover = Mover(Rule.BEST_AND_NOTE, np.zeros(shape, np.int8))
        sweeper.back_through_foxes(end, grid.new_table(), mover, grid.wins(0))
        return mover._replace(rule=Rule.NOTED)

    if not plays_by_chance(policy, grid.rules):
        if (choices := _choices(grid, policy, seat, report)) is not None:
            return Mover(Rule.NOTED, choices)
        require_memory(4 * grid.foxes * math.prod(shape), f"listing the chances of {policy.name}")
    weights = np.zeros((hens, points, faces, grid.foxes, row), np.float32)
    for place, positions, decisions in _all_decisions(grid, policy, seat, report):
        weights[place][:, positions] = action_chances(policy, decisions).T
    return Mover(Rule.WEIGHTED, weights=weights)


def _choices(grid: Grid, policy: Policy, seat: int, report: OnProgress) -> Ints | None:
    """None if the policy turns out to mix its actions somewhere."""
    choices = np.zeros(choices_shape(grid), np.int8)
    for place, positions, decisions in _all_decisions(grid, policy, seat, report):
        if type(policy) in (BaselinePolicy, Lookahead):
            choices[place][positions] = policy.act(decisions)
        elif is_mixed(chances := action_chances(policy, decisions)):
            return None
        else:
            choices[place][positions] = chances.argmax(axis=1)
    return choices


def _all_decisions(
    grid: Grid, policy: Policy, seat: int, report: OnProgress
) -> Iterator[tuple[tuple[int, int, int], Ints, Decisions]]:
    """Batches of decisions, each with its (hen, choice point, face) and its positions."""
    game, order = load_game(grid.rules), grid.rules.foxes_from(seat)
    spots = np.indices([grid.spots] * grid.foxes, np.uint8).reshape(grid.foxes, -1)
    for hen in range(grid.hens):
        report(f"Asking {policy.name} about every position", hen / grid.hens)
        everywhere = _records(grid, hen, seat, spots)
        # Only a fox that has moved can be on the last spot, and only if that square is plain.
        lapped = sum((spots[place] == grid.spots - 1) << place for place in range(grid.foxes))
        for point, moved in enumerate(grid.choice_points):
            may_be_lapped = moved if grid.rules.track[hen - 1] == "." else 0
            valid = np.flatnonzero(lapped & ~may_be_lapped == 0)
            for first in range(0, len(valid), _BATCH):
                positions = valid[first : first + _BATCH]
                records = everywhere.take(positions)
                records["moved"] = sum(
                    1 << fox for place, fox in enumerate(order) if moved >> place & 1
                )
                for face, pips in enumerate(grid.faces):
                    records["die"] = pips
                    yield (hen, point, face), positions, Decisions.of_records(game, records)


def _records(grid: Grid, hen: int, seat: int, spots: Ints) -> Records:
    records = RaceState.zeros(grid.row_size)
    records["phase"] = Phase.GIVE_DIE
    records["player"] = records["turns"] = seat
    records["hen"] = hen
    # With three foxes the unused fourth stays as the engine sets it up.
    records["gap"] = grid.rules.hen_start
    for place, fox in enumerate(grid.rules.foxes_from(seat)):
        records["gap"][:, fox] = grid.gaps[hen][spots[place]]
        records["square"][:, fox] = ((hen - grid.gaps[hen]) % len(grid.rules.track))[spots[place]]
    return records
