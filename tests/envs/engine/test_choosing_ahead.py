"""Asking the baseline for many rows before any moves changes no game."""

import numpy as np
import pytest

from fox_envs.games.fleeting_foxes.game import FleetingFoxes
from support.adapters import assert_same, make_vector, random_legal


def steps(players):
    envs, rng = make_vector("fleeting-foxes", 300, players=players), np.random.default_rng(0)
    envs.reset(seed=0)
    return [envs.step(random_legal(envs.action_masks(), rng)) for _ in range(20)]


@pytest.mark.parametrize("players", [2, 3, 4])
def test_the_games_are_the_same(players, monkeypatch):
    assert FleetingFoxes.baseline_is_branchless
    ahead = steps(players)
    monkeypatch.setattr(FleetingFoxes, "baseline_is_branchless", False)
    assert_same(steps(players), ahead)
