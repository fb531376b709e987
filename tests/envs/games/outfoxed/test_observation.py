"""The fields of an Outfoxed! observation, in positions worked out on paper."""

import pytest

from support.table import clue, field, opened, play

MATCH = 343 / 512


def mini(**overrides):
    """The board is `a...S...b..c`, and the items are cane, hat and scarf."""
    return opened("Ash", "Cedar", rules="outfoxed-mini", **overrides)


def assert_fields(state, seat=None, **expected):
    for name, values in expected.items():
        assert field(state, name, seat) == pytest.approx(values, abs=1e-6), name


def test_every_field_in_the_middle_of_a_game():
    state = play(mini(), "reveal", "miss", *clue("b", "hat", "yes"), "search", "4 paws")
    expected = {
        "to_move": [1, 0],
        "phase": [0, 1, 0],
        "paws": [4 / 6],
        "clue_in_reach": [1],
        "fox": [3 / 6],
        "last_chance": [1],
        "face_up": [1, 0, 0, 0],
        "face_down": [0, 1, 0, 1],
        "face_down_share": [2 / 4],
        "worn": [0, 1, 0],
        "not_worn": [0, 0, 0],
        "possible": [1, 1, 0, 0],
        "possible_share": [2 / 4],
        "guess_chance": [1 / 2],
        "sure": [0],
        "unused": [1, 0, 1],
        "hat_row": [0, 0],
        "hat_column": [4 / 12, 8 / 12],
        "clue_chance": [MATCH * 19 / 27, MATCH],
        "closeness": [4 / 8, 0, 4 / 11, 4 / 12, 0, 4 / 7],
    }
    assert set(expected) == set(state.game.layout.slices)
    assert_fields(state, **expected)


def test_the_start_of_a_turn():
    assert_fields(mini(), phase=[1, 0, 0], paws=[0], clue_in_reach=[0], fox=[0], last_chance=[0])


def test_too_few_paws_reach_no_clue():
    assert_fields(play(mini(), "search", "3 paws"), paws=[3 / 6], clue_in_reach=[0])


def test_each_seat_counts_turns_and_hats_from_itself():
    state = mini(players=3, board="S...\n....\n...a")
    play(state, "search", "3 paws", "move to row 3, column 2")
    assert_fields(state, 0, to_move=[0, 1, 0], hat_row=[2 / 3, 0, 0], hat_column=[1 / 4, 0, 0])
    assert_fields(state, 1, to_move=[1, 0, 0], hat_row=[0, 0, 2 / 3], hat_column=[0, 0, 1 / 4])
    assert_fields(state, 2, to_move=[0, 0, 1], closeness=[4 / 9, 4 / 6, 4 / 9])


@pytest.mark.parametrize(("accuse_unseen", "guess_chance"), [(False, 0), (True, 1)])
def test_a_known_thief_who_is_face_down(accuse_unseen, guess_chance):
    state = mini(accuse_unseen=accuse_unseen)
    play(state, *clue("a", "hat", "no"), *clue("b", "scarf", "no"))
    assert_fields(
        state, not_worn=[0, 1, 1], possible=[0, 0, 0, 1], sure=[1], guess_chance=[guess_chance]
    )


@pytest.mark.parametrize(("steps", "share"), [(1, 1), (5, 7 / 27), (6, 1 / 27), (7, 0)])
def test_the_chance_of_reaching_a_clue(steps, share):
    assert_fields(mini(board=f"S{'.' * (steps - 1)}a"), clue_chance=[MATCH * share] * 2)


def test_no_clue_can_be_reached_once_the_markers_run_out():
    deck = {"Ash": ["hat"], "Birch": ["cane"], "Cedar": ["cane", "hat"], "Damson": []}
    state = play(mini(suspects=deck), *clue("a", "hat", "yes"), *clue("b", "cane", "no"))
    assert_fields(state, unused=[0, 0, 1], clue_chance=[0, 0])


def test_no_one_is_to_move_at_the_end():
    state = play(mini(track_length=2), "search", "miss")
    assert_fields(state, to_move=[0, 0], phase=[0, 0, 0], fox=[1])
