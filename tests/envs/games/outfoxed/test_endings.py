"""Accusations, the last card, the fox's escape and the turn limit."""

import pytest

from support.table import clue, legal, odds, opened, outcomes, play, reveal

STAY = ("search", "3 paws", "move to the start")


def mini(*cards, **overrides):
    return opened(*cards, rules="outfoxed-mini", **overrides)


@pytest.mark.parametrize("players", [2, 3, 4])
@pytest.mark.parametrize(
    ("thief", "outcome", "reward"), [("Alice", "win", 1), ("Mary", "wrong_accusation", -1)]
)
def test_an_accusation_ends_the_game_for_everyone_alike(players, thief, outcome, reward):
    state = play(opened("Alice", "Daisy", players=players), *STAY, "accuse Alice")
    assert (state.rewards(), outcomes(state)) == ([0] * players, [None] * players)
    play(state, f"thief {thief}")
    assert (state.rewards(), outcomes(state)) == ([reward] * players, [outcome] * players)


def test_the_thief_is_any_suspect_that_fits_the_answers_face_up_or_not():
    state = opened("Alice", "Arthur")
    assert list(odds(play(state.clone(), "accuse Alice")).values()) == [1 / 16] * 16
    play(state, *clue("e", "hat", "yes"), "accuse Arthur")
    hatted = ["Arthur", "Belvedere", "Henry", "Riley"]
    assert odds(state) == {f"thief {name}": 1 / 4 for name in hatted}


def test_only_a_face_up_suspect_still_in_the_game_may_be_accused():
    state = mini("Ash", "Cedar")
    assert legal(state)[2:] == ["accuse Ash", "accuse Cedar"]
    assert legal(play(state, *clue("a", "hat", "yes")))[2:] == ["accuse Ash"]


def test_with_no_card_face_up_no_one_may_be_accused():
    assert legal(play(mini("Ash", "Birch"), *clue("a", "hat", "no"))) == ["search", "reveal"]


def test_accuse_unseen_allows_anyone_who_has_not_been_removed():
    state = play(mini("Ash", "Cedar", accuse_unseen=True), *clue("a", "hat", "yes"))
    # The answer clears Damson too, but his card is still face down.
    assert legal(state)[2:] == ["accuse Ash", "accuse Birch", "accuse Damson"]
    assert play(state.clone(), "accuse Birch", "thief Birch").rewards() == [1, 1]
    assert odds(play(state, "accuse Damson")) == {"thief Ash": 0.5, "thief Birch": 0.5}


def test_knowing_the_thief_does_not_end_the_game():
    state = play(mini("Ash", "Birch"), *clue("a", "hat", "yes"), *clue("b", "scarf", "no"))
    assert not state.is_over
    assert not state.is_chance


def test_the_last_card_is_compared_when_an_answer_leaves_it_face_up():
    state = play(mini("Ash", "Birch"), *reveal("Cedar", "Damson"), *clue("a", "hat", "yes"))
    assert odds(play(state, *clue("b", "scarf", "no"))) == {"thief Ash": 1}
    assert outcomes(play(state, "thief Ash")) == ["win", "win"]


def test_the_last_card_is_compared_when_a_reveal_leaves_it():
    state = play(mini("Ash", "Birch"), *clue("a", "hat", "no"), *clue("b", "scarf", "no"))
    assert odds(play(state, *reveal("Damson", "Cedar"))) == {"thief Damson": 1}
    assert play(state, "thief Damson").rewards() == [1, 1]


def test_the_last_card_is_compared_even_face_down():
    deck = {"Ash": ["hat"], "Birch": ["hat", "scarf"], "Cedar": ["cane"]}
    state = play(mini("Ash", "Birch", suspects=deck), *clue("a", "hat", "no"))
    assert odds(state) == {"thief Cedar": 1}
    assert play(state, "thief Cedar").rewards() == [1, 1]


@pytest.mark.parametrize(
    ("rules", "misses"),
    [("outfoxed", 12), ("outfoxed-hard", 9), ("outfoxed-expert", 8), ("outfoxed-mini", 2)],
)
def test_the_fox_escapes_on_reaching_or_passing_the_end_of_the_track(rules, misses):
    cards = ("Ash", "Birch") if rules == "outfoxed-mini" else ("Alice", "Daisy")
    state = play(opened(*cards, rules=rules), *("search", "miss") * (misses - 1))
    assert not state.is_over
    play(state, "reveal", "miss")
    assert set(outcomes(state)) == {"escape"}
    assert set(state.rewards()) == {-1}


def test_a_game_that_reaches_max_turns_is_truncated_and_pays_nothing():
    state = play(mini("Ash", "Birch", max_turns=3), *STAY, *STAY, *STAY[:-1])
    assert not state.is_over
    play(state, STAY[-1])
    assert (outcomes(state), state.rewards()) == (["truncation"] * 2, [0, 0])


@pytest.mark.parametrize(
    ("turn", "outcome"),
    [
        (("accuse Ash", "thief Ash"), "win"),
        (("search", "miss"), "escape"),
        ((*clue("a", "hat", "yes"), "thief Ash"), "win"),
    ],
)
def test_an_ending_in_the_last_allowed_turn_is_not_a_truncation(turn, outcome):
    deck = {"Ash": ["hat"], "Birch": []}
    state = mini("Ash", "Birch", max_turns=1, track_length=3, suspects=deck)
    assert play(state, *turn).outcome(0) == outcome
