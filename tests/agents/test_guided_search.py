import numpy as np
import pytest

from fox_agents import MCTS, solve
from fox_agents.mcts import policy
from fox_agents.mcts.guided import judged
from fox_envs import Decisions, FoxError, MultiAgentVectorEnv, load_rules

RACE, CASE = "fleeting-foxes", "outfoxed-mini"


def positions(rules, count=64, steps=7):
    envs, rng = MultiAgentVectorEnv(rules, count), np.random.default_rng(0)
    step = envs.reset(seed=0)
    for _ in range(steps):
        step = envs.step((rng.random(step.masks.shape) * step.masks).argmax(axis=1))
    return Decisions.of(envs.get_states(), seed=0)


def clueless(decisions):
    return decisions.masks, np.full(len(decisions), 0.5)


@pytest.mark.parametrize("guide", [None, clueless])
@pytest.mark.parametrize("rules", [RACE, CASE, "outfoxed-memory"])
def test_visits_are_of_legal_actions_and_the_most_visited_is_taken(rules, guide):
    decisions, search = positions(rules, steps=25), MCTS(30, guide=guide)
    visits = search.visits(decisions)
    assert (visits.sum(axis=1) == 30).all()
    assert not visits[decisions.masks == 0].any()
    assert (visits[np.arange(64), search.act(decisions)] == visits.max(axis=1)).all()


def test_the_guide_is_asked_once_a_simulation_and_rows_do_not_mix(monkeypatch):
    decisions, sizes = positions(RACE), []

    def guide(asked):
        sizes.append(len(asked))
        return asked.masks, asked.observations.sum(axis=1) % 1

    together = MCTS(20, guide=guide).visits(decisions)
    assert (len(sizes), sizes[0]) == (21, 64)
    monkeypatch.setattr(policy, "_BRANCHES_AT_ONCE", 500)
    np.testing.assert_equal(MCTS(20, guide=guide).visits(decisions), together)


def test_the_prior_steers_it():
    def last_legal(asked):
        return asked.masks * 100.0 ** np.arange(4), np.full((len(asked), 4), 0.25)

    decisions = positions(RACE, steps=1)
    expected = (decisions.masks * np.arange(1, 5)).argmax(axis=1)
    np.testing.assert_equal(MCTS(8, guide=last_legal).act(decisions), expected)


def test_true_values_steer_it():
    perfect, decisions = solve(CASE).policy, positions(CASE, 400)
    values = perfect.action_values(decisions)

    def knowing(asked):
        return asked.masks, np.nanmax(perfect.action_values(asked), axis=1)

    def lying(asked):
        return asked.masks, 1 - knowing(asked)[1]

    def loss(guide):
        taken = values[np.arange(400), MCTS(100, guide=guide).act(decisions)]
        return (np.nanmax(values, axis=1) - taken).mean()

    # Within a point a decision, and several times better than a wrong guide.
    assert loss(knowing) < min(0.01, loss(lying) / 4)


def test_exploring_tries_what_the_prior_rules_out():
    def stubborn(asked):
        return np.eye(4)[asked.masks.argmax(axis=1)], np.full((len(asked), 4), 0.25)

    decisions = positions(RACE, steps=1)
    visits, values = MCTS(9, guide=stubborn).search(decisions)
    assert (visits.max(axis=1) == 9).all()
    np.testing.assert_equal(np.isnan(values).all(axis=2), visits == 0)
    np.testing.assert_equal(
        MCTS(9, guide=stubborn, explore=1).visits(decisions), 3 * decisions.masks
    )


@pytest.mark.parametrize(
    ("guide", "explore"), [(None, 0.5), (clueless, 1.1), (clueless, np.nan), (clueless, "1")]
)
def test_a_wrong_share_to_explore_is_refused(guide, explore):
    with pytest.raises(FoxError, match="explore"):
        MCTS(guide=guide, explore=explore)


def test_the_values_found_start_from_the_mover():
    by_seat = np.array([0.1, 0.4, 0.3, 0.15])

    def fixed(asked):
        return asked.masks, by_seat[(asked.seats[:, None] + np.arange(4)) % 4]

    # These searches pass into seat 2's turn, and are too short to end a game.
    decisions = positions(RACE, steps=5)
    values = MCTS(2, guide=fixed).search(decisions)[1][decisions.masks == 1]
    assert set(decisions.seats) == {1}
    assert np.nanmedian(values, axis=0) == pytest.approx([0.4, 0.3, 0.15, 0.1])


def test_chance_is_fair_and_evenly_spread():
    rules, rows, asked = load_rules(RACE, fox_die=[1, 1, 1, 2, 3, 3]), 3000, []

    def noting(leaves):
        asked.append(leaves.records)
        return np.eye(4)[leaves.masks.argmax(axis=1)], np.ones((rows, 4))

    MCTS(2, guide=noting).act(positions(rules, rows, steps=0))
    _, first, second = asked
    # The standard error of each share is under 0.01.
    assert np.bincount(first["die"])[1:] / rows == pytest.approx([1 / 2, 1 / 6, 1 / 3], abs=0.035)
    # A second try goes deeper if it meets the same roll, as a fresh throw would 39% of the time.
    assert np.mean(second["moved"] != first["moved"]) < 0.2


def test_win_chances_start_from_the_mover():
    decisions = positions(RACE, steps=4)
    assert set(decisions.seats) == {1}
    _, by_seat = judged(lambda at: (at.masks, np.tile([0.4, 0.3, 0.2, 0.1], (64, 1))), decisions)
    assert by_seat[0].tolist() == [0.1, 0.4, 0.3, 0.2]
    priors, by_seat = judged(lambda at: (at.masks * 0, np.full(64, 0.7)), decisions)
    assert by_seat[0] == pytest.approx([0.1, 0.7, 0.1, 0.1])
    assert priors * decisions.masks.sum(axis=1, keepdims=True) == pytest.approx(decisions.masks)


@pytest.mark.parametrize(
    ("guide", "told"),
    [
        (lambda at: None, "two arrays"),
        (lambda at: (at.masks[:, :2], np.zeros(len(at))), "have shape"),
        (lambda at: (at.masks, np.zeros((len(at), 3))), "have shape"),
        (lambda at: (-at.masks, np.zeros(len(at))), "not logits"),
        (lambda at: (at.masks, -np.ones(len(at))), "from 0 to 1"),
        (lambda at: (at.masks, np.full(len(at), np.nan)), "gave NaN"),
        ("greedy", "a function"),
    ],
)
def test_a_wrong_answer_is_named(guide, told):
    with pytest.raises(FoxError, match=told):
        MCTS(2, guide=guide).act(positions(RACE))


def test_positions_are_no_decisions():
    envs = MultiAgentVectorEnv("fleeting-foxes-mini", 2)
    envs.reset(seed=0)
    with pytest.raises(FoxError, match=r"Decisions\.of\(states\), not States"):
        MCTS(5, guide=clueless).visits(envs.get_states())
