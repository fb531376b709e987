"""Foxes, dice and squares, with forced dice.

The standard track has eggs on squares 3, 11 and 19, and hunters on 6, 14 and 22.
"""

import pytest

from fox_envs import State
from support.table import give, legal, odds, play, race_turn, stored


def race(**overrides):
    return State("fleeting-foxes", **overrides)


def test_the_foxes_start_on_square_0_and_player_0_rolls():
    state = race()
    assert (stored(state, "square"), stored(state, "hen")) == ([0] * 4, 12)
    assert (stored(state, "gap"), state.player) == ([12] * 4, 0)
    assert odds(state) == pytest.approx({f"fox die {pips}": 1 / 6 for pips in range(1, 7)})


def test_a_face_is_as_likely_as_it_is_frequent():
    hen_die = {f"hen die {pips}": 1 / 3 for pips in (2, 3, 4)}
    assert odds(play(race(), *race_turn(1, 1, 1, 1))) == pytest.approx(hen_die)
    assert odds(race(fox_die=[7, 1, 7, 7])) == {"fox die 1": 0.25, "fox die 7": 0.75}


@pytest.mark.parametrize(
    ("players", "neutral_fox", "owners"),
    [
        (4, False, ["player 0", "player 1", "player 2", "player 3"]),
        (3, False, ["player 0", "player 1", "player 2"]),
        (3, True, ["player 0", "player 1", "player 2", "neutral"]),
        (2, False, ["player 0", "player 1", "player 0", "player 1"]),
    ],
)
def test_who_owns_each_fox(players, neutral_fox, owners):
    state = play(race(players=players, neutral_fox=neutral_fox), "fox die 1")
    assert legal(state) == [f"move fox {fox} ({owner})" for fox, owner in enumerate(owners)]


@pytest.mark.parametrize(
    ("players", "neutral_fox", "foxes"),
    [(4, False, "1230"), (2, False, "1230"), (3, False, "120"), (3, True, "1203")],
)
def test_actions_count_the_foxes_from_the_movers_first(players, neutral_fox, foxes):
    state = race(players=players, neutral_fox=neutral_fox)
    play(state, *race_turn(*[1] * len(foxes), hen=2), "fox die 1")
    assert "".join(name.split()[2] for name in legal(state)) == foxes


def test_a_die_goes_to_any_fox_that_has_not_moved_this_turn():
    state = play(race(), *give(4, 2), "fox die 1")
    assert legal(state) == [f"move fox {fox} (player {fox})" for fox in (0, 1, 3)]
    assert (stored(state, "gap"), stored(state, "square")) == ([12, 12, 8, 12], [0, 0, 4, 0])


def test_the_last_die_plays_itself_and_then_the_hen_moves():
    state = play(race(), *give(1, 3), *give(2, 0), *give(4, 2), "fox die 5")
    assert stored(state, "gap") == [10, 7, 8, 11]
    play(state, "hen die 3")
    assert (stored(state, "gap"), stored(state, "hen")) == ([13, 10, 11, 14], 15)
    assert len(legal(play(state, "fox die 1"))) == 4


@pytest.mark.parametrize(
    ("players", "neutral_fox", "dice"), [(2, False, 4), (3, False, 3), (3, True, 4), (4, False, 4)]
)
def test_one_player_rolls_all_of_a_turns_dice(players, neutral_fox, dice):
    state = race(players=players, neutral_fox=neutral_fox, track="." * 24)
    for turn in range(players + 1):
        for move in race_turn(*[2] * dice, hen=2):
            assert state.player == turn % players
            play(state, move)


@pytest.mark.parametrize(
    ("pips", "square"),
    [
        pytest.param(2, 2, id="plain"),
        pytest.param(3, 5, id="eggs"),
        pytest.param(4, 4, id="over the eggs"),
        pytest.param(6, 4, id="hunter"),
        pytest.param(7, 7, id="over the hunter"),
    ],
)
def test_only_the_square_that_a_fox_lands_on_counts(pips, square):
    state = play(race(fox_die=[pips]), *give(pips, 1))
    assert (stored(state, "square")[1], stored(state, "gap")[1]) == (square, 12 - square)


@pytest.mark.parametrize("hen_start", [9, 12])
def test_the_hen_ignores_eggs_and_hunters(hen_start):
    state = play(race(hen_start=hen_start), *race_turn(1, 1, 1, 1, hen=2))
    assert (stored(state, "hen"), stored(state, "gap")) == (hen_start + 2, [hen_start + 1] * 4)


def test_the_track_is_a_loop_for_the_foxes_the_eggs_and_the_hen():
    state = race(track="..H......E", hen_start=8, hen_die=[5])
    play(state, *race_turn(6, 6, 6, 6, hen=5))
    assert (stored(state, "hen"), stored(state, "gap")) == (3, [7] * 4)
    play(state, *race_turn(3, 4, 5, 6))
    assert (stored(state, "square"), stored(state, "gap")) == ([1, 0, 1, 0], [2, 3, 2, 3])


def test_a_hunter_can_knock_a_fox_back_over_the_start():
    state = play(race(track=".H........", hen_start=5), *give(1, 0))
    assert (stored(state, "square")[0], stored(state, "gap")[0]) == (9, 6)
