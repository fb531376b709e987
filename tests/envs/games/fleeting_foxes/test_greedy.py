"""Each clause and tie-break of the `greedy` baseline."""

import pytest

from fox_envs import State
from support.table import baseline_choice, give, play, race_turn


def race(**overrides):
    return State("fleeting-foxes", track="." * 40, hen_start=25, **overrides)


def fox_for(state, pips):
    return int(baseline_choice(play(state.clone(), f"fox die {pips}")).split()[-1])


def foxes_in_order(state, pips):
    """The foxes that a turn's dice go to, if each shows the same number."""
    state, order = state.clone(), []
    for _ in range(state.rules.foxes - 1):
        order.append(fox_for(state, pips))
        play(state, *give(pips, order[-1]))
    return order


def test_a_die_above_the_mean_goes_to_an_own_fox_and_any_other_to_a_rivals():
    assert [fox_for(race(), pips) for pips in range(1, 7)] == [1, 1, 1, 0, 0, 0]


def test_a_die_equal_to_the_mean_is_not_above_it():
    assert [fox_for(race(fox_die=[1, 2, 3]), pips) for pips in (1, 2, 3)] == [1, 1, 0]


def test_the_mean_counts_repeated_faces():
    assert fox_for(race(fox_die=[1, 1, 1, 1, 3, 6]), 3) == 0
    assert fox_for(race(fox_die=[1, 4, 6, 6, 6]), 4) == 1


def test_within_a_kind_the_smallest_gap_comes_first_and_the_other_kind_last():
    state = play(race(players=2), *race_turn(2, 1, 4, 3, hen=2))
    assert foxes_in_order(state, 6) == [3, 1, 2]
    assert foxes_in_order(state, 1) == [2, 0, 3]


@pytest.mark.parametrize(
    ("players", "neutral_fox", "seat", "high", "low"),
    [
        (4, False, 0, [0, 1, 2], [1, 2, 3]),
        (4, False, 2, [2, 3, 0], [3, 0, 1]),
        (4, False, 3, [3, 0, 1], [0, 1, 2]),
        (2, False, 0, [0, 2, 1], [1, 3, 0]),
        (2, False, 1, [1, 3, 2], [2, 0, 1]),
        (3, False, 1, [1, 2], [2, 0]),
        (3, True, 1, [1, 2, 0], [2, 0, 3]),
        (3, True, 2, [2, 0, 1], [0, 1, 3]),
    ],
)
def test_ties_go_round_from_the_movers_first_fox_with_the_neutral_last(
    players, neutral_fox, seat, high, low
):
    state = race(players=players, neutral_fox=neutral_fox)
    play(state, *race_turn(*[2] * state.rules.foxes, hen=2) * seat)
    assert foxes_in_order(state, 6) == high
    assert foxes_in_order(state, 1) == low


def test_a_leading_neutral_fox_gets_the_low_die():
    state = play(race(players=3, neutral_fox=True), *race_turn(1, 1, 1, 2, hen=2))
    assert fox_for(state, 1) == 3
