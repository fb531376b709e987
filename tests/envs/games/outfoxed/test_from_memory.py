"""The game in which answers must be remembered."""

import gymnasium
import numpy as np
import pettingzoo
import pytest

from fox_envs.engine.records import first_record
from support.table import clue, field, legal, odds, opened, outcomes, play, reveal


def mini(*cards, **overrides):
    """The items are cane, hat and scarf; the suspects Ash, Birch, Cedar and Damson."""
    return opened(*cards, rules="outfoxed-mini", from_memory=True, **overrides)


@pytest.mark.parametrize(("answer", "shown_in"), [("yes", "worn"), ("no", "not_worn")])
def test_an_answer_is_shown_to_every_seat_of_a_team_until_its_next_action(answer, shown_in):
    state = play(mini("Ash", "Cedar", players=3), *clue("a", "hat", answer))
    assert [field(state, shown_in, seat) for seat in range(3)] == [[0, 1, 0]] * 3
    assert f"hat {answer}" in str(state)

    play(state, "search")
    for seat in range(3):
        assert field(state, "worn", seat) == field(state, "not_worn", seat) == [0, 0, 0]
        assert field(state, "markers", seat) == [0, 1, 0]
    assert "hat ?" in str(state)


def test_a_new_answer_does_not_bring_back_an_old_one():
    state = play(mini("Ash", "Cedar"), *clue("a", "hat", "yes"), *clue("b", "cane", "no"))
    assert field(state, "worn") == [0, 0, 0]
    assert field(state, "not_worn") == [1, 0, 0]
    assert field(state, "markers") == [1, 1, 0]


def test_a_new_answer_removes_the_face_up_suspects_that_it_contradicts():
    state = play(mini("Ash", "Cedar"), *clue("a", "hat", "yes"))
    assert legal(state) == ["search", "reveal", "accuse Ash"]


def test_a_new_answer_leaves_a_suspect_that_only_an_old_one_contradicts():
    state = play(mini("Ash", "Cedar", board="aSbc"), *clue("a", "hat", "yes"))
    play(state, *reveal("Birch", "Damson"))
    play(state, "keep Birch", "keep Damson", *clue("b", "scarf", "no"))
    assert legal(state) == ["search", "accuse Ash", "accuse Damson"]


def test_the_opening_cards_are_not_judged():
    assert legal(mini("Ash", "Cedar")) == ["search", "reveal", "accuse Ash", "accuse Cedar"]


def test_with_both_cards_up_the_same_player_keeps_or_removes_each():
    state = play(mini("Ash", "Cedar"), *reveal("Damson"))
    assert state.is_chance
    play(state, "card Birch")
    assert (state.player, legal(state)) == (0, ["keep Birch", "remove Birch"])
    assert field(state, "face_up") == [1, 1, 1, 1]
    assert field(state, "phase") == [0, 0, 1]
    assert field(state, "judging") == [0, 1, 0, 0]
    assert field(state, "judging_next") == [0, 0, 0, 1]
    assert field(state, "judged_wears") == [0, 1, 1]

    play(state, "remove Birch")
    assert (state.player, legal(state)) == (0, ["keep Damson", "remove Damson"])
    assert field(state, "judging") == [0, 0, 0, 1]
    assert field(state, "judging_next") == [0, 0, 0, 0]

    play(state, "keep Damson")
    assert state.player == 1
    assert legal(state) == ["search", "accuse Ash", "accuse Cedar", "accuse Damson"]


def test_keeping_and_removing_are_two_more_actions_at_the_end():
    state = play(mini("Ash", "Cedar"), *reveal("Birch", "Damson"))
    plain = opened(rules="outfoxed-mini").game.action_count
    assert state.legal_actions() == [plain, plain + 1]
    assert state.game.action_count == plain + 2


def test_a_lone_last_card_is_judged_once():
    deck = {"Ash": ["hat"], "Birch": ["cane"], "Cedar": []}
    state = play(mini("Ash", "Birch", suspects=deck), *reveal("Cedar"), "remove Cedar")
    assert (state.player, legal(state)) == (1, ["search", "accuse Ash", "accuse Birch"])


def last_two_cards():
    """Cedar or Damson is the thief, and theirs are the only cards."""
    return play(mini("Ash", "Birch"), *clue("a", "hat", "no"), *reveal("Cedar", "Damson"))


def test_the_cards_are_counted_only_after_both_are_judged():
    assert legal(play(last_two_cards(), "remove Cedar")) == ["keep Damson", "remove Damson"]


@pytest.mark.parametrize(
    ("thief", "outcome", "reward"), [("Damson", "win", 1), ("Cedar", "wrong_last_card", -1)]
)
def test_the_last_card_can_be_the_wrong_one(thief, outcome, reward):
    state = play(last_two_cards(), "remove Cedar", "keep Damson")
    assert odds(state) == {"thief Cedar": 0.5, "thief Damson": 0.5}
    play(state, f"thief {thief}")
    assert (outcomes(state), state.rewards()) == ([outcome] * 2, [reward] * 2)


def test_all_lose_when_the_last_cards_are_removed():
    state = play(last_two_cards(), "remove Cedar", "remove Damson")
    assert (outcomes(state), state.rewards()) == (["no_card_left"] * 2, [-1, -1])


def test_all_lose_when_an_answer_removes_the_last_cards():
    state = play(mini("Ash", "Birch"), *reveal("Cedar", "Damson"), "remove Cedar", "remove Damson")
    assert outcomes(play(state, *clue("a", "hat", "no"))) == ["no_card_left"] * 2


def twin_tables(**overrides):
    """They differ in one answer, which removed no card. After "yes" the thief is known."""
    state = opened("Alice", "Daisy", rules="outfoxed-memory", **overrides)
    play(state, *clue("e", "hat", "yes"))
    return [play(state.clone(), *clue("f", "cane", answer)) for answer in ("yes", "no")]


def looks(state):
    views = [state.observation(seat).tolist() for seat in range(state.rules.players)]
    return views, state.action_mask().tolist(), legal(state), str(state), state.scene()


@pytest.mark.parametrize("accuse_unseen", [False, True])
def test_two_tables_that_look_the_same_give_the_same_views(accuse_unseen):
    one, other = twin_tables(accuse_unseen=accuse_unseen)
    assert looks(one) != looks(other)
    onward = [*reveal("Henry", "Riley"), "keep Henry", "keep Riley", "search", "miss"]
    for move in [*onward, *clue("d", "cape", "no"), "accuse Henry"]:
        assert looks(play(one, move)) == looks(play(other, move)), move


@pytest.mark.parametrize("seed", range(3))
def test_two_tables_that_look_the_same_give_the_same_steps_in_the_environments(seed):
    def steps(state):
        team = gymnasium.make("fox/Outfoxed-v0", rules="outfoxed-memory").unwrapped
        seats = pettingzoo.make("aec", "fox/outfoxed-v0", rules="outfoxed-memory").unwrapped
        for env in (team, seats):
            env.reset(seed=seed)
            env.set_state(state)
        seen = []
        for _ in range(5):
            action = next(action for action in team.get_state().legal_actions() if action > 0)
            seats.step(action)
            seen.append([team.step(action), seats.last(), dict(seats.infos)])
        return seen

    np.testing.assert_equal(*(steps(play(state, "search", "miss")) for state in twin_tables()))


def test_the_state_has_perfect_recall():
    one, other = (play(state, "search", "miss") for state in twin_tables())
    assert one.key() != other.key()
    items = one.rules.items
    for state, cane in ((one, 1), (other, -1)):
        recalled = dict(zip(items, state.game.recall(first_record(state.record)), strict=True))
        assert recalled == dict.fromkeys(items, 0) | {"hat": 1, "cane": cane}
    assert odds(play(one, *clue("h", "glasses", "yes")[:-1])) == {"glasses yes": 1}
    assert one.game.hides_the_past
    assert not opened().game.hides_the_past
