"""Win chances from memory, after cards were wrongly kept or removed."""

import functools

import numpy as np
import pytest

from fox_agents import load_agent, solve
from fox_agents.outfoxed.solver import table_policy
from fox_envs import Dealer, Decisions, State, load_rules
from fox_envs.games.outfoxed.records import REVEAL, SEARCH
from support.small_rules import tiny_outfoxed

FOUR = {"A": ["hat"], "B": ["hat", "scarf"], "C": ["scarf"], "D": []}
# With an odd deck one card can be left face down, and a kept card stops it from being the last.
FIVE = {**FOUR, "E": ["cane"]}
TINY = {
    "three cards": {"board": "aSb"},
    "four cards": {"suspects": FOUR, "board": "aSb"},
    "known deck": {"suspects": FOUR, "board": "Sa", "accuse_unseen": True},
    "five cards": {"suspects": FIVE, "board": "aSb", "track_length": 3},
}
NAMES = [
    "three cards",
    "known deck",
    *(pytest.param(name, marks=pytest.mark.slow) for name in ("four cards", "five cards")),
]


@functools.cache
def expectimax(name):
    """Every decision of a game, and each action's value, by the public search interface alone."""
    states = [State(tiny_outfoxed(from_memory=True, max_turns=1_000_000, **TINY[name]))]
    numbers, edges = {states[0].key(): 0}, []
    for number, state in enumerate(states):
        choices = [] if state.is_over else [(action, 0.0) for action in state.legal_actions()]
        for move, chance in state.chance_outcomes() or choices:
            child = state.clone()
            (child.force if state.is_chance else child.apply)(move)
            if (following := numbers.setdefault(child.key(), len(states))) == len(states):
                states.append(child)
            edges.append((number, move, following, chance))

    parents, moves, children, chances = map(np.array, zip(*edges, strict=True))
    chosen = chances == 0
    won = np.array([state.outcome(0) == "win" for state in states], float)
    values, before = won, 0
    while np.abs(values - before).max() > 1e-10:
        before, values = values, won + np.bincount(parents, chances * values[children], len(won))
        np.maximum.at(values, parents[chosen], before[children[chosen]])
    deciding, rows = np.unique(parents[chosen], return_inverse=True)
    table = np.full((len(deciding), states[0].game.action_count), np.nan)
    table[rows, moves[chosen]] = values[children[chosen]]
    return Decisions.of([states[number] for number in deciding]), table


@pytest.mark.parametrize("name", NAMES)
def test_the_tables_equal_expectimax_in_every_position(name):
    decisions, expected = expectimax(name)
    found = solve(decisions.rules).policy.action_values(decisions)
    np.testing.assert_allclose(found, expected, atol=2e-6)


@pytest.mark.parametrize("name", NAMES)
def test_the_planner_is_near_expectimax_in_every_position(name):
    decisions, expected = expectimax(name)
    found = load_agent("planner", decisions.rules).action_values(decisions)
    errors = np.abs(found - expected)[decisions.masks == 1]
    assert errors.mean() < 0.01
    assert (found[expected == 0] == 0).all()


def test_tables_too_large_to_extend_leave_misjudged_cards_to_the_planner(monkeypatch):
    monkeypatch.setattr(table_policy, "_MOST_VALUES", 0)
    decisions, expected = expectimax("known deck")
    found = solve(decisions.rules).policy.action_values(decisions)
    assert 2e-6 < np.nanmax(np.abs(found - expected)) < 0.1


def test_removing_the_only_possible_suspect_loses():
    rules = load_rules("outfoxed-memory")
    planner, detective = load_agent("planner", rules), load_agent("detective", rules)
    state, dealer = State(rules), Dealer(7)
    dealer.advance(state)
    while not state.record["just_turned"] & -state.record["just_turned"] & _known(state):
        state.apply(detective.act(Decisions.of([state]))[0])
        dealer.advance(state)
    keep = state.game.keep
    assert planner.action_values(Decisions.of([state]))[0, keep:] == pytest.approx([1, 0])
    state.apply(keep + 1)
    dealer.advance(state)
    assert np.nanmax(planner.action_values(Decisions.of([state]))) == 0


def test_removing_one_of_several_suspects_costs_about_their_share():
    state, dealer = State("outfoxed-memory"), Dealer(1)
    dealer.advance(state)
    while state.game.keep not in state.legal_actions():
        state.apply(REVEAL)
        dealer.advance(state)
    planner = load_agent("planner", state.rules)
    for _ in range(2):
        state.apply(state.game.keep + 1)
    assert 0.8 < planner.action_values(Decisions.of([state]))[0, SEARCH] <= 14 / 16


def _known(state):
    possible = state.record["possible"]
    return possible * (np.bitwise_count(possible) == 1)
