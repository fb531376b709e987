"""The dealer is a pure function that follows the listed odds and what is public."""

import math
import random
from collections import Counter, defaultdict

import pytest

from fox_envs import Dealer, FoxError, State
from support.table import (
    baseline_action,
    clue,
    give,
    opened,
    patient_action,
    play,
    race_turn,
    stored,
)


def dealt(dealer, state):
    return state.outcome_name(dealer.outcome(state))


def after_a_clue(*moves):
    return play(opened("Alice", "Arthur"), *clue("e", "hat", "no"), *moves)


POSITIONS = {
    "opening card": lambda: State("outfoxed"),
    "search": lambda: after_a_clue("search"),
    "search with gaps": lambda: play(opened("Alice", "Daisy", die=[1, 10]), "search"),
    "reveal": lambda: after_a_clue("reveal"),
    "card": lambda: after_a_clue("reveal", "eyes", "card Lily"),
    "marker": lambda: after_a_clue(*clue("f", "cane", "no")[:3]),
    "answer": lambda: after_a_clue(*clue("f", "cane", "no")[:4]),
    "thief": lambda: after_a_clue("accuse Alice"),
    "fox die": lambda: play(State("fleeting-foxes"), *give(1, 0)),
    "hen die": lambda: play(State("fleeting-foxes", hen_die=[1, 4, 4]), *race_turn(1, 1, 1, 1)),
}


def assert_frequencies(counts, chances):
    """Each count is within 4.5 standard errors of its share."""
    total = counts.total()
    assert set(counts) == set(chances)
    for outcome, chance in chances.items():
        error = math.sqrt(chance * (1 - chance) / total)
        assert abs(counts[outcome] / total - chance) < 4.5 * error, outcome


@pytest.mark.parametrize("position", POSITIONS.values(), ids=POSITIONS)
def test_outcomes_come_as_often_as_listed(position):
    state = position()
    counts = Counter(Dealer(n % 100, n // 100).outcome(state) for n in range(6000))
    assert_frequencies(counts, dict(state.chance_outcomes()))


@pytest.mark.parametrize(
    ("first", "second"),
    [
        (lambda: play(opened("Alice", "Daisy"), "reveal"), POSITIONS["reveal"]),
        (POSITIONS["search"], POSITIONS["answer"]),
        (POSITIONS["card"], POSITIONS["thief"]),
        (lambda: State("fleeting-foxes"), POSITIONS["fox die"]),
        (lambda: State("fleeting-foxes"), POSITIONS["hen die"]),
    ],
)
def test_the_draws_of_one_game_are_independent(first, second):
    one, other = first(), second()
    dealers = [Dealer(5, game) for game in range(4000)]
    counts = Counter((dealer.outcome(one), dealer.outcome(other)) for dealer in dealers)
    pairs = {(a, b): p * q for a, p in one.chance_outcomes() for b, q in other.chance_outcomes()}
    assert_frequencies(counts, pairs)


@pytest.mark.parametrize("position", POSITIONS.values(), ids=POSITIONS)
def test_asking_changes_neither_the_dealer_nor_the_state(position):
    state = position()
    restored = State.restore(state.save())
    for game in range(20):
        dealer = Dealer(7, game)
        assert dealer.outcome(state) == dealer.outcome(state) == Dealer(7, game).outcome(restored)
    assert state.save() == position().save()


def history(rules, dealer, choose):
    """Every outcome of one game, filed under the kind of draw that it was."""
    state, draws = State(rules), defaultdict(list)
    while not state.is_over:
        if not state.is_chance:
            state.apply(choose(state))
            continue
        name, turn = dealt(dealer, state), stored(state, "turns")
        kind = name.split()[0]
        if kind in ("card", "marker", "thief", "fox", "hen"):
            draws[kind].append(name)
        elif name.endswith((" yes", " no")):
            draws["answer", kind].append(name)
        else:
            draws["matched", turn].append(name != "miss")
            if name.endswith("paws"):
                draws["paws", turn].append(name)
        state.force(dealer.outcome(state))
    return draws


@pytest.mark.parametrize("rules", ["outfoxed", "outfoxed-memory", "fleeting-foxes"])
def test_two_policies_meet_the_same_thief_shuffles_and_dice(rules):
    rng, games_that_differ = random.Random(0), 0
    for game in range(12):
        one = history(rules, Dealer(1, game), baseline_action)
        other = history(rules, Dealer(1, game), lambda state: patient_action(state, rng))
        games_that_differ += one != other
        for kind in one.keys() & other.keys():
            shared = min(len(one[kind]), len(other[kind]))
            assert one[kind][:shared] == other[kind][:shared], kind
    assert games_that_differ > 6


def thief(dealer, state):
    name = dealt(dealer, play(state.clone(), "accuse Alice")).removeprefix("thief ")
    return next(suspect for suspect in state.rules.suspects if suspect.name == name)


def test_a_forced_answer_changes_the_thief_only_if_it_must():
    before, after = opened("Alice", "Arthur"), after_a_clue()
    asked = after_a_clue(*clue("f", "cane", "no")[:4])
    for game in range(60):
        dealer = Dealer(2, game)
        first, final = thief(dealer, before), thief(dealer, after)
        assert "hat" not in final.wears
        assert (first == final) == ("hat" not in first.wears)
        assert dealt(dealer, asked) == ("cane yes" if "cane" in final.wears else "cane no")


def test_every_bit_of_the_seed_and_the_game_number_matters():
    def opening(seed, game):
        dealer = Dealer(seed, game)
        return tuple(dealer.outcome(state) for state in states)

    states = [position() for position in POSITIONS.values()]
    dealers = [(0, 0), (1, 0), (0, 1), (1 << 32, 0), (1 << 63, 0), (1 << 64, 0), (0, 1 << 62)]
    assert len({opening(*dealer) for dealer in dealers}) == len(dealers)


@pytest.mark.parametrize(("seed", "game"), [(-1, 0), (0.5, 0), (0, -1), (0, 1 << 63)])
def test_a_wrong_seed_or_game_number_is_refused(seed, game):
    with pytest.raises(FoxError, match=r"(seed|game) should be"):
        Dealer(seed, game)


def test_it_deals_only_while_chance_is_to_move():
    state = State("outfoxed")
    Dealer(0).advance(state)
    assert len(state.legal_actions()) == 4
    with pytest.raises(FoxError, match="chance is not to move"):
        Dealer(0).outcome(state)
