"""The fields of a race observation, in positions worked out on paper."""

import numpy as np
import pytest

from fox_envs import State
from support.table import field, give, play, race_turn

WIDEST_GAP = 10 + 1 + 3


def second_turn():
    """On `.E..H.E..H` with dice of 1 to 3: the foxes are on 2, 3, 2 and 3, and the hen on 6."""
    return play(State("fleeting-foxes-mini"), *race_turn(2, 1, 2, 3, hen=1))


def assert_fields(state, seat=None, **expected):
    for name, values in expected.items():
        assert field(state, name, seat) == pytest.approx(np.ravel(values), abs=1e-6), name


def test_every_field_in_the_middle_of_a_game():
    # Player 1 counts the foxes 1, 2, 3, 0. Fox 3 goes on to square 5.
    state = play(second_turn(), *give(2, 3), "fox die 3")
    # From square 3 a 3 lands on eggs, and so covers 5; from square 5 a 1 covers 3.
    on_2, on_3 = [4 / WIDEST_GAP, 0, 0, 0], [3 / WIDEST_GAP, 1 / 3, 2 / 9, 0]
    on_5 = [1 / WIDEST_GAP, 1, (1 + 2 / 3 + 0) / 3, 0]
    expected = {
        "to_move": [1, 0],
        "hen": [6 / 10],
        "die": [0, 0, 1],
        "free": [1, 1, 0, 1],
        "catches": [1, 0, 0, 0],
        "outlook": [on_3, on_2, on_5, on_2],
        "squares_ahead": [[-1, 0, 1], [0, -1, 0], [1, 0, 0], [0, -1, 0]],
    }
    assert {*expected, "outlook_after"} == set(state.game.layout.slices)
    assert_fields(state, **expected)
    after = np.reshape(field(state, "outlook_after"), (4, 4))
    assert after[0, :2].tolist() == [0, 1]
    np.testing.assert_allclose(after[1:], [on_5] * 3, atol=1e-6)


def test_another_seat_counts_from_its_own_first_fox():
    state = play(second_turn(), *give(2, 3), "fox die 3")
    assert_fields(state, 0, to_move=[0, 1], free=[1, 1, 1, 0], catches=[0, 1, 0, 0])


def test_the_neutral_fox_is_last_for_every_seat():
    state = play(State("fleeting-foxes", players=3, neutral_fox=True), *give(1, 3), *give(1, 0))
    assert [field(state, "free", seat) for seat in range(3)] == [
        [0, 1, 1, 0],
        [1, 1, 0, 0],
        [1, 0, 1, 0],
    ]


def test_eggs_count_towards_a_catch():
    state = play(State("fleeting-foxes", hen_start=5), "fox die 3")
    assert_fields(state, catches=[1] * 4)
    assert field(state, "outlook")[1] == pytest.approx(3 / 6)  # a 3, a 5 or a 6


def test_the_chance_that_the_hen_passes_before_and_after_a_hunter():
    state = play(State("fleeting-foxes", track=".H........", hen_start=7), "fox die 1")
    assert field(state, "outlook")[3] == pytest.approx(1 / 3)
    assert field(state, "outlook_after")[3] == pytest.approx(2 / 3)


def test_the_die_has_one_value_for_each_different_number():
    state = play(State("fleeting-foxes", fox_die=[9, 2, 2, 5]), "fox die 5")
    assert_fields(state, die=[0, 1, 0])


def test_no_one_is_to_move_at_the_end():
    state = play(second_turn(), *give(3, 1))
    assert_fields(state, to_move=[0, 0], die=[0, 0, 0], catches=[0] * 4)


def test_a_winner_on_the_hens_special_square_is_not_moved_by_it():
    state = play(State("fleeting-foxes", hen_start=4), *race_turn(1, 1, 1, 1, hen=2), *give(5, 1))
    assert field(state, "outlook_after") == field(state, "outlook")
