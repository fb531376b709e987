"""The board, dice and deck, against figures from an independent model."""

import functools
import itertools
from collections import Counter
from fractions import Fraction

import pytest

from fox_envs import State, load_rules
from support.table import legal, odds, opened, play


def test_the_board_has_285_spaces_and_the_measured_distances():
    board = State("outfoxed").game.board
    assert len(board.spaces) == 285
    steps = {board.letter(space): board.distances[board.start, space] for space in board.paw_spaces}
    assert steps == dict(zip("abcdefghijkl", [7, 10, 7, 7, 4, 5, 6, 3, 4, 7, 9, 7], strict=True))


def test_the_drawn_path_is_used_only_if_it_has_the_tracks_length():
    assert "X" in str(State("outfoxed")).splitlines()[2]
    assert "X" not in "".join(str(State("outfoxed", track_length=35)).splitlines()[2:20])


def test_spaces_are_numbered_in_reading_order_of_their_first_square():
    state = opened("Ash", "Birch", rules="outfoxed-mini", board="bF.a\nbSSa\n#OS.")
    assert legal(play(state, "search", "6 paws")) == [
        "move to paw space b",
        "move to row 1, column 2",
        "move to row 1, column 3",
        "move to paw space a",
        "move to the start",
        "move to row 3, column 1",
        "move to row 3, column 2",
        "move to row 3, column 4",
    ]


def test_actions_are_search_reveal_accusations_then_moves():
    state = State("outfoxed")
    assert state.game.action_count == 2 + 16 + 285
    assert [state.action_name(action) for action in (0, 1, 2, 17, 18, 302)] == [
        "search",
        "reveal",
        "accuse Alice",
        "accuse Riley",
        "move to row 1, column 1",
        "move to row 18, column 18",
    ]


def test_a_throw_matches_343_times_in_512():
    match = 343 / 512
    paws = {"3 paws": 8 / 27, "4 paws": 12 / 27, "5 paws": 6 / 27, "6 paws": 1 / 27}
    searching = {"miss": 1 - match} | {name: match * share for name, share in paws.items()}
    assert odds(play(opened("Alice", "Daisy"), "search")) == pytest.approx(searching)
    revealing = {"miss": 1 - match, "eyes": match}
    assert odds(play(opened("Alice", "Daisy"), "reveal")) == pytest.approx(revealing)


def thrown(die, matches, rolls=3, kept=()):
    """The chance of each set of kept faces, by rolling the dice out in full."""
    if rolls == 0 or len(kept) == 3:
        return Counter({kept: Fraction(1)})
    chances, loose = Counter(), 3 - len(kept)
    rolled = Counter(
        tuple(filter(matches, faces)) for faces in itertools.product(die, repeat=loose)
    )
    for faces, ways in rolled.items():
        for final, chance in thrown(die, matches, rolls - 1, kept + faces).items():
            chances[final] += chance * ways / len(die) ** loose
    return chances


@pytest.mark.parametrize("die", [["eye", 1, 4], ["eye", "eye", "eye", 10], [2, 3], ["eye"]])
@pytest.mark.parametrize("choice", ["search", "reveal"])
def test_matching_dice_are_set_aside_and_the_rest_get_three_rolls_in_all(die, choice):
    expected = Counter()
    for kept, chance in thrown(die, lambda face: (face == "eye") == (choice == "reveal")).items():
        name = "miss" if len(kept) < 3 else "eyes" if choice == "reveal" else f"{sum(kept)} paws"
        expected[name] += float(chance)
    assert odds(play(opened("Alice", "Daisy", die=die), choice)) == pytest.approx(dict(expected))


def test_the_mean_number_of_clues_until_one_suspect_is_possible():
    rules = load_rules("outfoxed")

    @functools.cache
    def clues_left(possible, markers):
        if len(possible) == 1:
            return 0
        total = 0
        for item in markers:
            wearers = frozenset(suspect for suspect in possible if item in suspect.wears)
            for group in filter(None, (wearers, possible - wearers)):
                total += len(group) / len(possible) * clues_left(group, markers - {item})
        return 1 + total / len(markers)

    mean = clues_left(frozenset(rules.suspects), frozenset(rules.items))
    assert mean == pytest.approx(6.19173, abs=5e-6)
