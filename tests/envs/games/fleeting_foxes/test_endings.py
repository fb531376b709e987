"""Catching the hen, being passed by her, and the turn limit."""

import pytest

from fox_envs import State
from support.table import give, outcomes, play, race_turn, stored


def race(**overrides):
    return State("fleeting-foxes", **overrides)


@pytest.mark.parametrize(("pips", "wins"), [(4, False), (5, True), (6, True)])
def test_a_fox_wins_at_once_on_reaching_or_passing_the_hen(pips, wins):
    state = play(race(track="." * 10, hen_start=5), *give(pips, 0))
    assert state.is_over == wins
    assert state.rewards() == ([1, -1, -1, -1] if wins else [0] * 4)


@pytest.mark.parametrize(
    ("players", "fox", "winner"),
    [(4, 1, 1), (4, 2, 2), (4, 3, 3), (3, 2, 2), (2, 0, 0), (2, 1, 1), (2, 2, 0), (2, 3, 1)],
)
def test_the_foxs_owner_wins_even_before_having_had_a_turn(players, fox, winner):
    state = play(race(players=players, hen_start=1), *give(1, fox))
    assert outcomes(state) == ["win" if seat == winner else "rival" for seat in range(players)]
    assert state.rewards() == [1 if seat == winner else -1 for seat in range(players)]


def test_the_last_die_can_win_and_then_the_hen_stays():
    state = play(race(hen_start=5), *race_turn(1, 1, 1, 5))
    assert (state.outcome(3), stored(state, "hen")) == ("win", 5)


def test_all_lose_to_the_neutral_fox():
    state = race(players=3, neutral_fox=True, hen_start=1)
    assert play(state.clone(), *give(1, 2)).rewards() == [-1, -1, 1]
    play(state, *give(1, 3))
    assert (outcomes(state), state.rewards()) == (["neutral_fox"] * 3, [-1] * 3)


def test_a_hunter_beyond_the_hen_does_not_undo_the_win():
    assert play(race(hen_start=5), *give(6, 0)).outcome(0) == "win"


def test_a_hunter_under_the_hen_does_not_undo_the_win():
    state = play(race(hen_start=4), *race_turn(1, 1, 1, 1, hen=2), *give(5, 1))
    assert state.outcome(1) == "win"


@pytest.mark.parametrize(("hen_start", "wins"), [(4, True), (5, True), (6, False)])
def test_eggs_can_carry_a_fox_onto_or_past_the_hen(hen_start, wins):
    state = play(race(track="...E......", hen_start=hen_start), *give(3, 0))
    assert state.outcome(0) == ("win" if wins else None)


@pytest.mark.parametrize(("pips", "outcome"), [(2, None), (3, None), (4, "hen")])
def test_the_hen_must_pass_a_fox_and_not_only_land_on_it(pips, outcome):
    state = play(race(track="." * 10, hen_start=8), *race_turn(6, 6, 1, 6, hen=pips))
    assert outcomes(state) == [outcome] * 4
    assert state.rewards() == [-1 if outcome else 0] * 4


def test_a_fox_that_the_hen_landed_on_has_a_whole_lap_to_run():
    state = play(race(track="." * 10, hen_start=8), *race_turn(1, 1, 1, 1, hen=3), *give(1, 0))
    assert (state.is_over, stored(state, "gap")) == (False, [9, 10, 10, 10])


def test_the_hen_passing_the_neutral_fox_ends_the_game_too():
    state = race(players=3, neutral_fox=True, track="." * 10, hen_start=8)
    assert outcomes(play(state, *race_turn(6, 6, 6, 1, hen=4))) == ["hen"] * 3


def test_with_three_foxes_no_fourth_is_left_behind_for_the_hen():
    state = play(race(players=3, track="." * 10, hen_start=8), *race_turn(6, 6, 6, hen=4))
    assert not state.is_over


def knocked_back(hen_pips):
    """Fox 0 has just met the hunter, with the hen one square behind it or on its own square."""
    state = race(track="..H.......", hen_start=8, fox_die=[1, 5, 6])
    return play(state, *race_turn(1, 6, 6, 6, hen=hen_pips), *give(1, 0))


@pytest.mark.parametrize(("hen_pips", "gap"), [(2, 10), (3, 11)])
def test_being_knocked_back_onto_or_behind_the_hen_ends_nothing_until_she_moves(hen_pips, gap):
    state = knocked_back(hen_pips)
    assert (state.is_over, stored(state, "gap")[0]) == (False, gap)
    play(state, *give(1, 1), *give(1, 2), "fox die 1")
    assert not state.is_over
    assert outcomes(play(state, "hen die 2")) == ["hen"] * 4


def test_a_fox_can_still_win_while_another_is_behind_the_hen():
    assert play(knocked_back(3), *give(5, 2)).outcome(2) == "win"


def test_a_game_that_reaches_max_turns_is_truncated_and_pays_nothing():
    state = play(race(max_turns=2), *race_turn(1, 1, 1, 1, hen=2), *race_turn(1, 1, 1, 1))
    assert not state.is_over
    play(state, "hen die 2")
    assert (outcomes(state), state.rewards()) == (["truncation"] * 4, [0] * 4)


def test_an_ending_in_the_last_allowed_turn_is_not_a_truncation():
    assert play(race(max_turns=1, hen_start=23), *race_turn(1, 1, 1, 1, hen=4)).outcome(0) == "hen"
    assert play(race(max_turns=1, hen_start=2), *race_turn(1, 1, 1, 2)).outcome(3) == "win"
