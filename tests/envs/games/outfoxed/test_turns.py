"""Setting up, searching and revealing, with forced dice.

The small game's board is `a...S...b..c`. Ash wears a hat, Birch a hat and a scarf, Cedar a cane
and a scarf, and Damson a cane.
"""

import pytest

from fox_envs import State
from support.table import clue, legal, odds, opened, play, reveal, stored

STAY = ("search", "3 paws", "move to the start")
# One item each, so that "no" removes one suspect at most.
FIVE = {"Ash": ["axe"], "Birch": ["bag"], "Cedar": ["cup"], "Damson": ["dog"], "Elm": ["egg"]}


def mini(*cards, **overrides):
    return opened(*(cards or ("Ash", "Birch")), rules="outfoxed-mini", **overrides)


def test_any_two_cards_start_face_up_and_player_0_begins():
    state = State("outfoxed")
    names = [f"card {suspect.name}" for suspect in state.rules.suspects]
    assert odds(state) == pytest.approx(dict.fromkeys(names, 1 / 16))
    assert odds(play(state, "card Alice")) == pytest.approx(dict.fromkeys(names[1:], 1 / 15))
    play(state, "card Riley")
    assert state.player == 0
    assert legal(state) == ["search", "reveal", "accuse Alice", "accuse Riley"]


def test_there_is_one_marker_for_each_item_that_anyone_wears():
    state = play(mini(), "search", "4 paws", "move to paw space a")
    markers = ["marker cane", "marker hat", "marker scarf"]
    assert odds(state) == pytest.approx(dict.fromkeys(markers, 1 / 3))
    play(state, "marker scarf", "scarf yes", "search", "4 paws", "move to paw space b")
    assert odds(state) == pytest.approx(dict.fromkeys(markers[:2], 1 / 2))


def test_an_answer_is_as_likely_as_the_possible_suspects_make_it():
    state = play(opened("Alice", "Daisy"), *clue("e", "hat", "yes")[:-1])
    assert odds(state) == pytest.approx({"hat yes": 4 / 16, "hat no": 12 / 16})
    # Of the four with hats, Henry alone has a cane and no one has a cape.
    play(state, "hat yes", "search", "6 paws", "move to paw space f")
    assert odds(play(state.clone(), "marker cane")) == {"cane yes": 1 / 4, "cane no": 3 / 4}
    assert odds(play(state, "marker cape")) == {"cape no": 1}


@pytest.mark.parametrize("players", [2, 3, 4])
def test_every_kind_of_turn_passes_to_the_next_seat(players):
    state = opened("Alice", "Daisy", players=players)
    turns = [("search", "miss"), ("reveal", "miss"), STAY, reveal("Lily", "Mary")]
    for number, turn in enumerate([*turns, clue("e", "hat", "no"), STAY]):
        for move in turn:
            assert state.player == number % players
            play(state, move)


@pytest.mark.parametrize("choice", ["search", "reveal"])
@pytest.mark.parametrize(
    ("rules", "steps"), [("outfoxed", 3), ("outfoxed-hard", 4), ("outfoxed-expert", 5)]
)
def test_a_miss_moves_the_fox_and_nothing_else(rules, steps, choice):
    before = opened("Alice", "Daisy", rules=rules).save()["state"]
    after = play(opened("Alice", "Daisy", rules=rules), choice, "miss").save()["state"]
    shown = {name: after[name] for name in ("thrown_for", "throw_look")}
    assert after == before | shown | {"fox": steps, "player": 1, "turns": 1, "decisions": 1}


def test_a_match_leaves_the_fox_where_it_is():
    state = play(opened("Alice", "Daisy"), *clue("e", "hat", "no"), *reveal("Lily", "Mary"))
    assert stored(state, "fox") == 0


def test_a_hat_may_go_to_any_space_within_its_paws_or_stay():
    assert legal(play(mini(), "search", "3 paws")) == [
        *(f"move to row 1, column {column}" for column in (2, 3, 4)),
        "move to the start",
        *(f"move to row 1, column {column}" for column in (6, 7, 8)),
    ]
    assert legal(play(mini(), "search", "4 paws"))[::8] == [
        "move to paw space a",
        "move to paw space b",
    ]


def test_steps_are_never_diagonal():
    state = play(mini(board="S...\n....\n...a"), "search", "3 paws")
    assert {"move to row 2, column 3", "move to row 3, column 2"} <= set(legal(state))
    assert not {"move to row 2, column 4", "move to row 3, column 3"} & set(legal(state))


def test_a_space_of_many_squares_is_one_step_and_the_foxs_path_is_no_obstacle():
    state = play(mini(board="SSSaaaaF#O"), "search", "3 paws")
    assert legal(state)[1:] == [
        "move to paw space a",
        "move to row 1, column 8",
        "move to row 1, column 9",
    ]


def test_only_the_movers_hat_moves_and_hats_share_and_cross_spaces():
    state = play(mini(players=3), "search", "3 paws", "move to row 1, column 6")
    assert stored(state, "hat")[:3] == [5, 4, 4]
    play(state, "search", "3 paws", "move to row 1, column 6")
    play(state, "search", "3 paws", "move to row 1, column 8")
    assert stored(state, "hat")[:3] == [5, 5, 7]


def test_a_hat_goes_on_from_where_it_stands():
    state = play(mini(), "search", "3 paws", "move to row 1, column 8", *STAY, "search", "4 paws")
    assert [legal(state)[0], legal(state)[-1]] == ["move to row 1, column 4", "move to paw space c"]


def test_crossing_a_paw_space_draws_no_marker_and_leaves_it_unused():
    state = play(mini(), "search", "5 paws", "move to row 1, column 10")
    assert (state.player, state.is_chance) == (1, False)
    assert len(odds(play(state, "search", "4 paws", "move to paw space b"))) == 3


def test_a_used_paw_space_gives_nothing_to_a_visitor_or_to_a_hat_that_stays():
    state = play(mini(), *clue("a", "hat", "yes"))
    for next_player in (0, 1):
        play(state, "search", "4 paws", "move to paw space a")
        assert (state.player, state.is_chance) == (next_player, False)


def test_searching_stops_with_the_last_paw_space():
    state = play(mini(board="S.a"), *clue("a", "hat", "yes"))
    assert legal(state) == ["reveal", "accuse Ash", "accuse Birch"]


def test_searching_stops_with_the_last_marker():
    deck = {"Ash": ["hat"], "Birch": ["cane"], "Cedar": ["cane", "hat"], "Damson": []}
    state = play(mini(suspects=deck), *clue("a", "hat", "yes"))
    assert "search" in legal(state)
    assert legal(play(state, *clue("b", "cane", "no"))) == ["reveal", "accuse Ash"]


def test_searching_stays_legal_when_the_thief_is_known():
    state = play(mini(), *clue("a", "hat", "yes"), *clue("b", "scarf", "no"))
    assert legal(state) == ["search", "reveal", "accuse Ash"]


def test_a_reveal_turns_up_two_cards_by_chance_or_else_the_last_one():
    state = play(mini(suspects=FIVE), "reveal", "eyes")
    hidden = ["card Cedar", "card Damson", "card Elm"]
    assert odds(state) == pytest.approx(dict.fromkeys(hidden, 1 / 3))
    assert odds(play(state, "card Elm")) == dict.fromkeys(hidden[:2], 1 / 2)
    play(state, "card Cedar")
    assert (state.player, legal(state)[1]) == (1, "reveal")
    play(state, *reveal("Damson"))
    assert state.player == 0
    assert legal(state) == ["search", *(f"accuse {name}" for name in FIVE)]


def test_a_deck_of_two_has_nothing_to_reveal():
    state = mini(suspects={"Ash": ["hat"], "Birch": []})
    assert legal(state) == ["search", "accuse Ash", "accuse Birch"]


@pytest.mark.parametrize(("answer", "left"), [("yes", "Arthur"), ("no", "Alice")])
def test_an_answer_removes_the_face_up_suspects_that_it_contradicts(answer, left):
    state = play(opened("Alice", "Arthur"), *clue("e", "hat", answer))
    assert legal(state) == ["search", "reveal", f"accuse {left}"]


def test_a_face_down_suspect_is_removed_only_on_being_turned_up():
    state = play(opened("Alice", "Arthur"), *clue("e", "hat", "yes"), "reveal", "eyes")
    assert len(odds(state)) == 14
    play(state, "card Lily", "card Riley")
    assert legal(state) == ["search", "reveal", "accuse Arthur", "accuse Riley"]
    assert "card Lily" not in odds(play(state, "reveal", "eyes"))
