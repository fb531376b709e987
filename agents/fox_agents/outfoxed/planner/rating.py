"""Rating where the hats stand: each claims a paw space, which gives its readiness."""

from typing import Annotated

import numpy as np

from fox_agents.outfoxed.planner.readiness import LEVELS, Readiness
from fox_envs.arrays import Floats, Records
from fox_envs.engine.bits import bit, everyone, has, signed
from fox_envs.engine.compiler import compiled
from fox_envs.engine.records import NONE, Array, Record, first_record
from fox_envs.games.outfoxed.game import Outfoxed
from fox_envs.games.outfoxed.records import MAX_HATS, MAX_PAW_SPACES, MAX_SPACES, OutfoxedTables

# Tuned by play, in units of readiness. Who claims what depends on the wait for each hat's turn,
_CLAIM_WAIT = 0.06
# and on the shortfall for the clue after the claimed one.
_CLAIM_ONWARD = 0.22
# That later shortfall also counts towards readiness, as far as it differs from the usual one.
_ONWARD = 0.035
_USUAL_ONWARD = 0.3


class Atlas(Record):
    """By [space, rank]: the paw spaces, the nearest first, and the shortfall on the way to each."""

    paw: Annotated[Array, (np.uint8, (MAX_SPACES, MAX_PAW_SPACES))]
    shortfall: Annotated[Array, (np.float32, (MAX_SPACES, MAX_PAW_SPACES))]


class Hats(Record):
    """In the order of their next turns. `rate` reads `space`, and the rest is its scratch."""

    space: Annotated[Array, (np.int64, MAX_HATS)]
    claim: Annotated[Array, (np.int64, MAX_HATS)]
    readiness: Annotated[Array, (np.float64, MAX_HATS)]
    corner: Annotated[Array, (np.int64, 1 << MAX_HATS)]
    weight: Annotated[Array, (np.float64, 1 << MAX_HATS)]


def make_atlas(game: Outfoxed, readiness: Readiness) -> Records:
    steps, atlas = game.board.distances[:, game.board.paw_spaces], Atlas.zeros()
    spaces, paws = steps.shape
    first_record(atlas).paw[:spaces, :paws] = steps.argsort(axis=1, kind="stable")
    first_record(atlas).shortfall[:spaces, :paws] = readiness.shortfall[np.sort(steps, axis=1)]
    return atlas


@compiled
def rate(tables: OutfoxedTables, atlas: Atlas, hats: Hats, unused: int, by_levels: Floats) -> float:
    """The win chance with these hats, from a table of it by their levels."""
    _claim(tables, atlas, hats, unused)
    hats.corner[0], hats.weight[0], stride = 0, 1.0, 1
    for hat in range(signed(tables.players)):
        level = hats.readiness[hat] * (LEVELS - 1)
        below = min(max(int(level), 0), LEVELS - 2)
        for corner in range(bit(hat)):
            above = corner + bit(hat)
            hats.corner[corner] += below * stride
            hats.corner[above] = hats.corner[corner] + stride
            hats.weight[above] = hats.weight[corner] * (level - below)
            hats.weight[corner] -= hats.weight[above]
        stride *= LEVELS
    total = 0.0
    for corner in range(bit(signed(tables.players))):
        total += hats.weight[corner] * by_levels[hats.corner[corner]]
    return min(max(total, 0.0), 1.0)


@compiled
def _claim(tables: OutfoxedTables, atlas: Atlas, hats: Hats, unused: int) -> None:
    """Pair hats with paw spaces, the cheapest pair first, and write each hat's readiness."""
    players = signed(tables.players)
    free, waiting = unused, everyone(players)
    for hat in range(players):
        hats.claim[hat], hats.readiness[hat] = NONE, 0.0
    while waiting and free:
        least, chosen, chosen_rank = np.inf, 0, 0
        for hat in range(players):
            space = hats.space[hat]
            for rank in range(tables.paw_spaces if has(waiting, hat) else 0):
                cost = atlas.shortfall[space, rank] + _CLAIM_WAIT * hat
                if cost >= least:
                    break
                if has(free, atlas.paw[space, rank]):
                    cost += _CLAIM_ONWARD * _onward(tables, atlas, atlas.paw[space, rank], free)
                    if cost < least:
                        least, chosen, chosen_rank = cost, hat, rank
        hats.claim[chosen] = atlas.paw[hats.space[chosen], chosen_rank]
        hats.readiness[chosen] = 1 - atlas.shortfall[hats.space[chosen], chosen_rank]
        waiting &= ~bit(chosen)
        free &= ~bit(hats.claim[chosen])
    for hat in range(players):
        if hats.claim[hat] != NONE:
            onward = _onward(tables, atlas, hats.claim[hat], free)
            hats.readiness[hat] -= _ONWARD * (onward - _USUAL_ONWARD)


@compiled
def _onward(tables: OutfoxedTables, atlas: Atlas, paw: int, free: int) -> float:
    """The shortfall from a paw space to the nearest other free one, up to 1."""
    space = tables.paw_space[paw]
    for rank in range(1, tables.paw_spaces):
        if has(free, atlas.paw[space, rank]):
            return min(float(atlas.shortfall[space, rank]), 1.0)
    return 1.0
