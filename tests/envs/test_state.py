"""The search interface."""

import copy
import json
import pickle

import numpy as np
import pytest

from fox_envs import FoxError, IllegalActionError, State
from support.table import clue, give, opened, play, race_turn


def choosing():
    return opened("Ash", "Birch", rules="outfoxed-mini")


def throwing():
    return play(choosing(), "search")


def finished():
    return play(choosing(), "accuse Ash", "thief Ash")


@pytest.mark.parametrize(
    "duplicate",
    [
        State.clone,
        copy.copy,
        copy.deepcopy,
        lambda state: pickle.loads(pickle.dumps(state)),
        lambda state: State.restore(state.save()),
    ],
)
def test_a_copy_goes_on_alike_and_alone(duplicate):
    original = throwing()
    twin = play(duplicate(original), "4 paws")
    assert original.save() == throwing().save()
    assert twin.save() == play(original, "4 paws").save()


def test_editing_what_a_state_returned_changes_nothing():
    state = choosing()
    state.observation()[:] = 9
    state.action_mask()[:] = 0
    state.save()["state"]["hat"][0] = 0
    assert np.array_equal(state.observation(), choosing().observation())
    assert (state.legal_actions(), state.save()) == ([0, 1, 2, 3], choosing().save())


@pytest.mark.parametrize("integer", [int, np.int8, np.uint64, np.array])
def test_a_move_may_be_any_kind_of_integer(integer):
    state = choosing()
    state.apply(integer(0))
    state.force(integer(4))
    assert state.save() == play(throwing(), "4 paws").save()


@pytest.mark.parametrize(
    ("position", "method", "move", "cause"),
    [
        (choosing, "apply", 4, r"4 \(accuse Cedar\) is illegal; legal actions: 0 \(search\), 1 "),
        (choosing, "apply", -1, "outside the action space, 0 to 17"),
        (choosing, "apply", 18, "outside the action space, 0 to 17"),
        (choosing, "apply", 1 << 70, "outside the action space"),
        (choosing, "apply", 0.0, "an integer, not 0.0"),
        (choosing, "apply", "search", "an integer, not 'search'"),
        (choosing, "action_name", 18, "outside the action space"),
        (choosing, "force", 0, "chance is not to move"),
        (throwing, "apply", 0, "chance is to move"),
        (throwing, "force", 2, r"impossible; possible: \[0, 3, 4, 5, 6\]"),
        (throwing, "force", -1, "impossible"),
        (throwing, "outcome_name", 99, "impossible"),
        (finished, "apply", 0, "the game is over"),
        (finished, "force", 0, "chance is not to move"),
    ],
)
def test_a_wrong_move_is_refused_and_changes_nothing(position, method, move, cause):
    state = position()
    with pytest.raises(IllegalActionError, match=cause):
        getattr(state, method)(move)
    assert state.save() == position().save()


@pytest.mark.parametrize("method", ["observation", "outcome"])
@pytest.mark.parametrize("seat", [-1, 2, 0.5])
def test_a_seat_must_be_at_the_table(method, seat):
    with pytest.raises(FoxError, match="seat should be"):
        getattr(choosing(), method)(seat)


def test_the_key_forgets_the_order_of_clues_and_the_count_of_turns():
    one = play(choosing(), *clue("a", "hat", "yes"), *clue("b", "cane", "no"))
    other = play(choosing(), *("search", "3 paws", "move to the start") * 2)
    play(other, *clue("a", "cane", "no"), *clue("b", "hat", "yes"))
    assert one.save() != other.save()
    assert one.key() == other.key()


def test_the_key_forgets_which_die_brought_a_fox_to_its_square():
    over_eggs, direct, short = (play(State("fleeting-foxes"), *give(n, 0)) for n in (3, 5, 4))
    assert over_eggs.key() == direct.key() != short.key()


def test_a_race_won_on_a_special_square_can_be_restored():
    state = play(State("fleeting-foxes", hen_start=4), *race_turn(1, 1, 1, 1, hen=2), *give(5, 1))
    assert State.restore(state.save()).rewards() == [-1, 1, -1, -1]


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda saved: None, "not a saved state"),
        (lambda saved: saved | {"rules": "outfoxed"}, "not a saved state"),
        (lambda saved: saved | {"version": 2}, "format 1, not 2; upgrade"),
        (lambda saved: saved | {"rules": {"game": "chess"}}, "unknown game"),
        (lambda saved: saved | {"rules": {"game": "fleeting-foxes"}}, "rules were changed"),
        (lambda saved: saved | {"state": {}}, "has the fields"),
    ],
)
def test_what_is_not_a_saved_state_is_refused(change, cause):
    with pytest.raises(FoxError, match=cause):
        State.restore(change(choosing().save()))


def test_sorting_the_keys_of_a_saved_deck_does_not_make_another_position():
    deck = {"Zed": ["hat"], "Bo": ["cape"], "Ann": ["hat", "cape"], "Cy": ["cane"]}
    saved = State("outfoxed-mini", suspects=deck).save()
    with pytest.raises(FoxError, match="keys were sorted"):
        State.restore(json.loads(json.dumps(saved, sort_keys=True)))


def racing():
    return play(State("fleeting-foxes"), "fox die 1")


def race_won():
    return play(State("fleeting-foxes", hen_start=1), *give(1, 0))


@pytest.mark.parametrize(
    ("position", "changes", "cause"),
    [
        (choosing, {"fox": 1.5}, "'fox' has a value that does not fit"),
        (choosing, {"fox": "1"}, "'fox' has a value that does not fit"),
        (choosing, {"player": 256}, "'player' has a value that does not fit"),
        (choosing, {"hat": 4}, "'hat' has a value that does not fit"),
        (choosing, {"player": 2}, "not a position"),
        (choosing, {"turns": 500}, "not a position"),
        (choosing, {"hat": [12, 4, 4, 4]}, "not a position"),
        (choosing, {"fox": 6}, "not a position"),
        (choosing, {"possible": 0}, "not a position"),
        (choosing, {"face_up": 0b111}, "not a position"),
        (choosing, {"face_up": 0, "face_down": 0}, "not a position"),
        (finished, {"winners": 0b01}, "not a position"),
        (racing, {"die": 7}, "not a position"),
        (racing, {"moved": 0b111}, "not a position"),
        (racing, {"gap": [11, 12, 12, 12]}, "not a position"),
        (racing, {"gap": [9, 12, 12, 12], "square": [3, 0, 0, 0]}, "not a position"),
        (racing, {"gap": [0, 12, 12, 12], "square": [12, 0, 0, 0]}, "not a position"),
        (race_won, {"winners": 0b10}, "not a position"),
        (race_won, {"winners": 0b11}, "not a position"),
        (race_won, {"winners": 0, "ending": 4}, "not a position"),
        (race_won, {"winners": 0, "ending": 5}, "not a position"),
    ],
)
def test_a_saved_state_that_its_rules_cannot_reach_is_refused(position, changes, cause):
    saved = position().save()
    saved["state"] |= changes
    with pytest.raises(FoxError, match=cause):
        State.restore(saved)
