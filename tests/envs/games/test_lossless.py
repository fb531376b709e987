"""An observation tells positions apart exactly when `State.key` does."""

import random

import numpy as np
import pytest

from fox_envs import State
from fox_envs.engine.records import first_record
from support.table import make_move, moves, random_walk

CASES = {
    "outfoxed-mini": ("outfoxed-mini", {}),
    "rows and columns": ("outfoxed-mini", {"players": 3, "board": "a.b\nSS.\nc.d"}),
    "from memory": ("outfoxed-mini", {"from_memory": True, "board": "aSbc"}),
    "fleeting-foxes-mini": ("fleeting-foxes-mini", {}),
    "a neutral fox": ("fleeting-foxes-mini", {"players": 3, "neutral_fox": True}),
    "a plain track": ("fleeting-foxes-mini", {"players": 3, "track": "......", "hen_start": 4}),
}


def decisions(opening):
    """Positions of random games with their siblings, which differ least and so collide first."""
    rng = random.Random(0)
    for seed in range(40):
        for state in random_walk(opening, seed, most_moves=40):
            options = moves(state)
            for move in rng.sample(options, min(3, len(options))):
                child = make_move(state.clone(), move)
                if not (child.is_over or child.is_chance):
                    yield child


def seen(state, seat):
    recalled = state.game.recall(first_record(state.record))
    return np.concatenate([state.observation(seat), recalled]).tobytes()


@pytest.mark.parametrize(("rules", "overrides"), CASES.values(), ids=CASES)
def test_views_and_keys_pair_off(rules, overrides):
    # Views are relative, so the mover's view leaves out only which seat is moving.
    found = {
        (state.key(), (state.player, seen(state, state.player)), seen(state, 0))
        for state in decisions(State(rules, **overrides))
    }
    assert len(found) > 150
    assert [len(set(column)) for column in zip(*found, strict=True)] == [len(found)] * 3
