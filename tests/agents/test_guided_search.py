import numpy as np
import pytest

from fox_agents import MCTS, load_agent, solve
from fox_agents.mcts import policy
from fox_agents.mcts.guided import judged
from fox_envs import Decisions, FoxError, MultiAgentVectorEnv, States, load_rules
from fox_train import evaluate
from support.sampling import tolerance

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

    # Within a point a decision. A wrong guide loses 2.7 to 4.9 times as much, by the seed.
    assert loss(knowing) < min(0.01, loss(lying) / 2)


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
    ("guide", "explore"),
    [(None, 0.5), (clueless, 1.1), (clueless, np.nan), (clueless, "1"), (clueless, True)],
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
        (MCTS, "a function"),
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


@pytest.mark.parametrize("simulations", [1, 3])
def test_actions_that_tie_are_taken_equally_often(simulations):
    rows = 4000
    copies = Decisions.of(States.of([positions(RACE, 1, steps=0).state(0)] * rows), seed=0)

    def level(asked):
        return asked.masks, np.full((len(asked), 4), 0.25)

    taken = MCTS(simulations, guide=level).act(copies)
    assert np.bincount(taken, minlength=4) / rows == pytest.approx(
        [0.25] * 4, abs=tolerance(0.25, rows)
    )
    np.testing.assert_equal(MCTS(simulations, guide=level).act(copies), taken)


@pytest.mark.parametrize("rules", ["outfoxed", "outfoxed-memory", "fleeting-foxes-mini"])
def test_one_simulation_with_a_blank_guide_wins_as_random_does(rules):
    agents, games = [MCTS(1, guide=clueless), "random"], 4000
    blank, random = evaluate(rules, agents, games=games, regret=False).results
    assert blank.win_rate == pytest.approx(
        random.win_rate, abs=tolerance(random.win_rate, games / 2)
    )


def test_ties_below_the_root_do_not_follow_the_script():
    rules, rows, asked = load_rules(RACE, fox_die=[1]), 3000, []

    def noting(leaves):
        asked.append(leaves.records)
        is_root = leaves.records["moved"][:, None] == 0
        return np.where(is_root, [1, 0, 0, 0], leaves.masks), np.full((rows, 4), 0.25)

    MCTS(2, guide=noting).act(positions(rules, rows, steps=0))
    moved, counts = np.unique(asked[-1]["moved"], return_counts=True)
    assert moved.tolist() == [0b0011, 0b0101, 0b1001]
    assert counts / rows == pytest.approx([1 / 3] * 3, abs=tolerance(1 / 3, rows))


def test_without_a_guide_the_script_is_tried_first_and_the_others_equally_often():
    rows = 3000
    copies = Decisions.of(States.of([positions(RACE, 1, steps=0).state(0)] * rows), seed=0)
    script = load_agent("greedy", RACE).act(copies)
    np.testing.assert_equal(MCTS(1).act(copies), script)
    tried = np.delete((MCTS(4).visits(copies) > 0).mean(axis=0), script[0])
    assert 0.1 < tried.mean() < 0.9
    assert tried == pytest.approx([tried.mean()] * 3, abs=tolerance(0.5, rows))
