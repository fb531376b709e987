"""Each clause and tie-break of the `detective` baseline."""

import pytest

from support.table import baseline_choice, clue, opened, play, reveal


def mini(*cards, **overrides):
    return opened(*(cards or ("Ash", "Birch")), rules="outfoxed-mini", **overrides)


def knows_it_is_ash(state):
    return play(state, *clue("a", "hat", "yes"), *clue("b", "scarf", "no"))


def test_it_searches_while_several_are_possible():
    assert baseline_choice(mini()) == "search"
    assert baseline_choice(play(mini("Ash", "Cedar"), *clue("a", "hat", "yes"))) == "search"


def test_it_accuses_the_one_possible_suspect():
    assert baseline_choice(knows_it_is_ash(mini())) == "accuse Ash"


def test_it_reveals_while_that_suspect_is_face_down():
    assert baseline_choice(knows_it_is_ash(mini("Birch", "Cedar"))) == "reveal"


def test_it_accuses_a_face_down_suspect_if_it_may():
    state = knows_it_is_ash(mini("Birch", "Cedar", accuse_unseen=True))
    assert baseline_choice(state) == "accuse Ash"


@pytest.mark.parametrize("accuse_unseen", [False, True])
def test_with_no_search_left_it_reveals_and_then_accuses_the_first_face_up(accuse_unseen):
    state = mini("Damson", "Ash", board="S.a", accuse_unseen=accuse_unseen)
    assert baseline_choice(play(state, *clue("a", "hat", "no"))) == "reveal"
    assert baseline_choice(play(state, *reveal("Birch", "Cedar"))) == "accuse Cedar"


@pytest.mark.parametrize(
    ("board", "paws", "target"),
    [
        pytest.param("a..S.b", 6, "paw space b", id="the nearest, though both are in reach"),
        pytest.param("b..S..a", 3, "paw space b", id="the lowest number, not the first letter"),
        pytest.param("a......S.....b", 4, "row 1, column 12", id="as near as it can get"),
        pytest.param("b.....S.....a", 3, "row 1, column 4", id="a tie out of reach"),
        pytest.param("S...\n....\n...a", 3, "row 1, column 4", id="the lowest of equal spaces"),
        pytest.param("a...\n....\n...S", 3, "row 1, column 3", id="the same going up"),
    ],
)
def test_where_it_moves(board, paws, target):
    state = play(mini(board=board), "search", f"{paws} paws")
    assert baseline_choice(state) == f"move to {target}"


def test_it_passes_over_used_paw_spaces_and_measures_from_its_own_hat():
    state = play(mini(board="c....S.a...b"), *clue("a", "hat", "yes"), "search", "5 paws")
    assert baseline_choice(state) == "move to paw space c"
    play(state, "move to the start", "search", "5 paws")
    assert baseline_choice(state) == "move to paw space b"


def test_from_memory_it_keeps_the_possible_and_removes_the_rest():
    state = mini("Ash", "Cedar", from_memory=True)
    play(state, *clue("a", "hat", "yes"), *reveal("Birch", "Damson"))
    assert baseline_choice(state) == "keep Birch"
    assert baseline_choice(play(state, "keep Birch")) == "remove Damson"
