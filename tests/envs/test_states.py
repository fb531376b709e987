"""Each row of `States` does what a `State` does."""

import copy
import pickle
import tracemalloc

import gymnasium
import numpy as np
import pytest
from gymnasium.error import ResetNeeded

from fox_envs import Dealer, Decisions, FoxError, IllegalActionError, State, States, load_rules

RULES = {
    "race": ("fleeting-foxes", {}),
    "short race": ("fleeting-foxes-mini", {"max_turns": 2}),
    "case": ("outfoxed-mini", {}),
    "from memory": ("outfoxed-memory", {}),
}
each_game = pytest.mark.parametrize(
    "rules", [load_rules(name, **changes) for name, changes in RULES.values()], ids=RULES
)


def openings(rules="fleeting-foxes-mini", count=4):
    (states := States.of([State(rules)] * count)).deal(seed=0)
    return states


def saved(states):
    return [state.save() for state in states]


def assert_alike(states, singles):
    assert states.keys() == [each.key() for each in singles]
    assert states.players.tolist() == [each.player for each in singles]
    assert states.is_chance.tolist() == [each.is_chance for each in singles]
    assert states.is_over.tolist() == [each.is_over for each in singles]
    assert states.rewards().tolist() == [each.rewards() for each in singles]
    np.testing.assert_equal(states.observations(), [each.observation() for each in singles])
    np.testing.assert_equal(states.action_masks(), [each.action_mask() for each in singles])
    listed = [[(at, p) for at, p in enumerate(row) if p] for row in states.chances().tolist()]
    assert listed == [each.chance_outcomes() for each in singles]


@each_game
def test_whole_games_go_as_they_do_one_by_one(rules):
    singles, rng = [State(rules) for _ in range(6)], np.random.default_rng(0)
    states = States.of(singles)
    while not states.is_over.all():
        odds, masks, is_chance = states.chances(), states.action_masks(), states.is_chance
        outcomes, actions = ((rng.random(at.shape) * at).argmax(axis=1) for at in (odds, masks))
        states.apply(actions, where=masks.any(axis=1))
        states.force(outcomes, where=is_chance)
        for single, outcome, action in zip(singles, outcomes, actions, strict=True):
            if not single.is_over:
                single.force(outcome) if single.is_chance else single.apply(action)
        assert_alike(states, singles)
    assert saved(states) == saved(singles)


@each_game
@pytest.mark.parametrize("games", [None, [7, 7, 2**63 - 1]])
def test_it_deals_as_a_dealer_does(rules, games):
    singles = [State(rules) for _ in range(3)]
    states = States.of(singles)
    while not states.is_over.any():
        states.deal(5, games)
        for single, game in zip(singles, games or range(3), strict=True):
            Dealer(5, game).advance(single)
        assert saved(states) == saved(singles)
        states.apply(states.action_masks().argmax(axis=1), where=~states.is_over)
        for single in singles:
            if not single.is_over:
                single.apply(single.legal_actions()[0])


@each_game
@pytest.mark.parametrize("wrong", [-1, -(2**63), 10_000, 2**63 - 1])
def test_a_move_outside_the_range_changes_no_row(rules, wrong):
    states = openings(rules)
    before, actions = saved(states), states.action_masks().argmax(axis=1)
    with pytest.raises(IllegalActionError, match=r"row 3: .* outside the action space"):
        states.apply([*actions[:3].tolist(), wrong])
    assert saved(states) == before

    states = States.of([State(rules)] * 4)
    before, outcomes = saved(states), states.chances().argmax(axis=1)
    with pytest.raises(IllegalActionError, match=r"row 3: .* is impossible"):
        states.force([*outcomes[:3].tolist(), wrong])
    assert saved(states) == before


def test_a_move_that_is_not_due_is_refused():
    states = openings("outfoxed-mini")
    with pytest.raises(IllegalActionError, match=r"row 0: .* is illegal"):
        states.apply(states.action_masks().argmin(axis=1))
    with pytest.raises(IllegalActionError, match="chance is not to move"):
        states.force([0] * 4)
    states.apply([0] * 4)
    with pytest.raises(IllegalActionError, match="chance is to move"):
        states.apply([0] * 4)
    with pytest.raises(IllegalActionError, match="is impossible"):
        states.force(states.chances().argmin(axis=1))
    while not (states := states[:1]).is_over.all():
        states.deal(0)
        states.apply(states.action_masks().argmax(axis=1), where=~states.is_over)
    with pytest.raises(IllegalActionError, match="the game is over"):
        states.apply([0])


@pytest.mark.parametrize(
    ("use", "told"),
    [
        (lambda states: states.apply([0]), "shape"),
        (lambda states: states.force([0.5] * 4), "integers"),
        (lambda states: states.apply([0] * 4, where=[True]), "4 booleans"),
        (lambda states: states.apply([0] * 4, where=[0, 1, 2, 3]), "4 booleans"),
        (lambda states: states.deal(0, [0]), "4 whole numbers"),
        (lambda states: states.deal(0, [-1] * 4), "4 whole numbers"),
        (lambda states: states.deal(-1), "seed"),
        (lambda states: States.of([]), "one or more"),
        (lambda states: States.of(states[0]), "a list"),
        (lambda states: States.of([states[0], State("fleeting-foxes")]), "same rules"),
        (lambda states: States(), "States.of"),
        (lambda states: Decisions.of(states[0]), "a list of State"),
        (lambda states: Decisions.of([states]), "a list of State"),
        (lambda states: Decisions.of(states[:0]), "one or more"),
    ],
)
def test_bad_arguments(use, told):
    with pytest.raises(FoxError, match=told):
        use(openings())


def test_every_selection_is_a_copy():
    states = openings(count=8)
    before = saved(states)
    assert saved(states[[5, 5, -1]]) == [before[5], before[5], before[7]]
    assert saved(states[np.arange(8) > 5]) == saved(states[6:]) == before[6:]
    for other in (
        states[:],
        copy.copy(states),
        States.of(states),
        pickle.loads(pickle.dumps(states)),
    ):
        other.apply(other.action_masks().argmax(axis=1))
    states[np.int64(0)].apply(states[0].legal_actions()[0])
    assert saved(states) == before
    for rows in (8, -9, [0, 8], [0, -9], [[0]], [0.0], [True] * 7, (0, 1), None):
        with pytest.raises(IndexError):
            states[rows]
        with pytest.raises(IndexError):
            states[rows] = states[7]
    assert saved(states) == before
    assert (saved(states[::-3]), saved(states[[]])) == (before[::-3], [])


def test_a_few_rows_of_many_cost_no_more_than_of_few():
    pool = openings()[np.zeros(200_000, int)]
    tracemalloc.start()
    pool[[3, 4]], pool[5:7] = pool[:2], pool[[8, 9]]
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < len(pool)


def test_rows_can_be_written_over():
    opening = State("fleeting-foxes")
    states = States.of([opening] * 4)
    states.deal(0)
    before = states.keys()
    states[[3, 0]] = states[:2]
    states[2] = opening
    assert states.keys() == [before[1], before[1], opening.key(), before[0]]
    for wrong, told in (
        (states[:3], "do not fit"),
        (State("outfoxed"), "same rules"),
        (0, "State"),
    ):
        with pytest.raises(FoxError, match=told):
            states[:2] = wrong
    assert states.keys()[:2] == [before[1], before[1]]


def test_no_rows_is_no_fault():
    none = openings()[:0]
    none.apply(np.zeros(0, int))
    none.deal(0)
    assert (none.keys(), len(none.observations()), len(none.chances())) == ([], 0, 0)


def test_a_policy_gets_its_own_copy():
    states = openings()
    decisions, listed = Decisions.of(states, seed=1), Decisions.of(list(states), seed=1)
    states.apply(states.action_masks().argmax(axis=1))
    np.testing.assert_equal(decisions.observations, listed.observations)
    np.testing.assert_equal(decisions.random, listed.random)
    with pytest.raises(FoxError, match="a player is to move"):
        Decisions.of(states)


def test_the_vector_environment_gives_its_positions():
    envs = gymnasium.make_vec("fox/FleetingFoxes-v0", 5)
    with pytest.raises(ResetNeeded):
        envs.get_states()
    observations, infos = envs.reset(seed=0)
    states = envs.get_states()
    envs.step(infos["action_mask"].argmax(axis=1))
    np.testing.assert_equal(states.observations(), observations)
