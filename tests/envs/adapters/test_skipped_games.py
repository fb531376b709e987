"""The games that end before the agent's first turn."""

import numpy as np
import pytest

from fox_agents import exact_value
from fox_envs import Dealer, State
from support.adapters import first_legal, make_gym, make_vector
from support.small_rules import tiny_outfoxed, tiny_race

KEYS = ("is_success", "skipped_wins", "skipped_games")
SETTINGS = pytest.mark.parametrize(
    ("rules", "others"),
    [
        (tiny_outfoxed(players=3, board="aSb"), {"partner": "random"}),
        (tiny_race(), {"opponent": "random"}),
    ],
    ids=["team", "race"],
)


@SETTINGS
@pytest.mark.parametrize("mode", ["NextStep", "SameStep", "Disabled"])
def test_counting_them_gives_the_exact_win_chance(rules, others, mode):
    envs = make_vector(rules, 2000, autoreset_mode=mode, **others)
    envs.reset(seed=0)
    # As many games from each slot, since stopping them all at once would leave out long ones.
    played, (wins, skipped_wins, skipped) = np.zeros(2000, int), np.zeros((3, 2000), int)
    while played.min() < 20:
        *_, ended, _, info = envs.step(envs.action_masks().argmax(axis=1))
        if (counts := ended & (played < 20)).any():
            for total, key in zip((wins, skipped_wins, skipped), KEYS, strict=True):
                total += info.get("final_info", info)[key] * counts
        played += counts
        if mode == "Disabled" and ended.any():
            envs.reset(options={"reset_mask": ended})
    # Four standard errors.
    exact = pytest.approx(exact_value(rules, first_legal, **others).value, abs=0.01)
    assert (wins + skipped_wins).sum() / (played + skipped).sum() == exact
    assert wins.sum() / played.sum() != exact


@pytest.mark.parametrize(
    ("rules", "role"),
    [(tiny_race(hen_start=3), "opponent"), (tiny_outfoxed(track_length=1), "partner")],
)
def test_they_are_the_dealers_games_one_for_one(rules, role):
    def by_hand(game):
        state, dealer, had_a_turn = State(rules), Dealer(3, game), False
        dealer.advance(state)
        while not state.is_over:
            had_a_turn |= state.player == 1
            state.apply(state.legal_actions()[0])
            dealer.advance(state)
        return had_a_turn, state.outcome(1) == "win"

    env, told = make_gym(rules, seat=1, **{role: first_legal}), []
    for seed in [3] + [None] * 30:
        _, info = env.reset(seed=seed)
        while "outcome" not in info:
            info = env.step(info["action_mask"].argmax())[-1]
        wins, losses = info["skipped_wins"], info["skipped_games"] - info["skipped_wins"]
        told += [(False, True)] * wins + [(False, False)] * losses + [(True, info["is_success"])]
    assert sorted(told) == sorted(map(by_hand, range(len(told))))
    assert len(told) > 31
