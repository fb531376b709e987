import gymnasium
import numpy as np
import pytest

from fox_agents import (
    AddActionValues,
    as_mdp,
    exact_value,
    load_agent,
    own_values,
    solve,
    values_of,
)
from fox_envs import Decisions, FoxError, Policy, State, States, load_rules
from support.small_rules import OPEN_RACE, tiny_outfoxed


def some_positions(rules, count, seed=0, **options):
    """Those of a few random games."""
    states, rng, found = (
        States.of([State(rules, **options)] * count),
        np.random.default_rng(seed),
        [],
    )
    for _ in range(4):
        states.deal(seed)
        states = states[~states.is_over]
        found += list(states)
        states.apply(
            (states.action_masks() * (1 + rng.random(states.action_masks().shape))).argmax(1)
        )
    return Decisions.of([found[at] for at in rng.choice(len(found), count)])


def won_by_hand(decisions, seats, games):
    """Plain playouts through `States` alone, by [row, action]. The mover is `seats[0]`."""
    rows, actions = np.nonzero(decisions.masks)
    states = States.of(map(decisions.state, rows))[np.arange(len(rows)).repeat(games)]
    movers, rng = states.players, np.random.default_rng(1)
    states.apply(actions.repeat(games))
    states.deal(5)
    while (going := ~states.is_over).any():
        chosen = np.zeros(len(states), np.int64)
        for place, policy in enumerate(seats):
            if (own := going & ((states.players - movers) % len(seats) == place)).any():
                chosen[own] = policy.act(Decisions.of(states[own], int(rng.integers(1 << 60))))
        states.apply(chosen, where=going)
        states.deal(5)
    values = np.full(decisions.masks.shape, np.nan)
    values[rows, actions] = (
        (states.rewards()[np.arange(len(states)), movers] > 0).reshape(-1, games).mean(1)
    )
    return values


@pytest.mark.parametrize(
    "rules",
    [
        OPEN_RACE,
        tiny_outfoxed(),
        pytest.param("fleeting-foxes-mini", marks=pytest.mark.slow),
        pytest.param("outfoxed-mini", marks=pytest.mark.slow),
    ],
)
def test_they_agree_with_policy_evaluation_on_the_tables(rules):
    mdp, rng = as_mdp(rules), np.random.default_rng(0)
    chances = mdp.masks * (0.1 + rng.random(mdp.masks.shape))
    chances /= chances.sum(axis=1, keepdims=True).clip(1e-9)
    values, change = np.zeros(len(mdp.start)), 1
    while change > 1e-10:
        q = mdp.rewards + np.stack([matrix @ values for matrix in mdp.transitions], axis=1)
        change, values = np.abs((chances * q).sum(axis=1) - values).max(), (chances * q).sum(axis=1)

    own = values_of(rules, mdp.agent(probabilities=chances))
    states = np.flatnonzero(~mdp.waiting[: mdp.lost])
    expected = np.where(mdp.masks, (q + 1) / 2, np.nan)[states]
    assert own.exact
    assert own.basis.startswith("exact")
    found = own.action_values(Decisions.of(mdp.positions[states]))
    np.testing.assert_allclose(found, expected, atol=1e-6, rtol=0)


@pytest.mark.parametrize("from_memory", [False, True])
def test_beside_partners_the_openings_give_the_exact_value(from_memory):
    rules, partner = tiny_outfoxed(players=3, from_memory=from_memory), ["random", "detective"]
    agent, own = load_agent("cautious", rules), values_of(rules, "cautious", partner=partner)

    def value(state):
        if state.is_chance:
            later = ((state.clone(), *each) for each in state.chance_outcomes())
            return sum(chance * value(one.force(outcome) or one) for one, outcome, chance in later)
        decisions = Decisions.of([state])
        return np.nansum(own.action_values(decisions) * agent.probabilities(decisions))

    expected = exact_value(rules, agent, partner=partner).by_seat[0]
    assert value(State(rules, seats_apart=True)) == pytest.approx(expected, abs=1e-6)


def test_those_of_perfect_play_are_the_solvers():
    best, decisions = solve(OPEN_RACE).policy, some_positions(OPEN_RACE, 50)
    found = values_of(OPEN_RACE, best).action_values(decisions)
    np.testing.assert_allclose(found, best.action_values(decisions), atol=1e-5)


@pytest.mark.parametrize(
    ("rules", "others"), [(OPEN_RACE, {}), (tiny_outfoxed(), {"partner": "detective"})]
)
def test_the_estimates_near_the_exact_values_and_ignore_their_batch(rules, others, monkeypatch):
    exact, decisions = values_of(rules, "random", **others), some_positions(rules, 20)
    monkeypatch.setattr(own_values, "_MOST_TO_LIST", 0)
    own = values_of(rules, "random", playouts=2500, **others)
    assert not own.exact
    assert "less the losses in 2,500 playouts" in own.basis
    found = own.action_values(decisions)
    # Four standard errors of a plain playout, which these beat.
    np.testing.assert_allclose(found, exact.action_values(decisions), atol=0.04)
    np.testing.assert_allclose(own.action_values(Decisions.of([decisions.state(7)])), found[7:8])


@pytest.mark.slow
def test_on_the_duel_they_agree_with_plain_playouts_and_are_far_surer():
    rules = load_rules("fleeting-foxes-duel")
    decisions, agent = some_positions(rules, 12), load_agent("lookahead", rules)
    first, second = (values_of(rules, agent, seed=seed).action_values(decisions) for seed in (0, 1))
    plain = won_by_hand(decisions, [agent, load_agent("greedy", rules)], 10_000)
    spread = np.sqrt(np.nanmean((first - second) ** 2) / 2)
    assert 0 < spread < np.sqrt(0.25 / 200) / 5
    np.testing.assert_allclose(first, plain, atol=4 * np.hypot(spread, 0.005))


def test_without_a_table_the_wins_are_counted_and_max_turns_holds():
    rules = load_rules(OPEN_RACE, max_turns=4)
    own, decisions = values_of(rules, "random", playouts=2500), some_positions(rules, 8)
    seats = [load_agent(name, rules) for name in ("random", "greedy", "greedy")]
    assert own.basis == "estimated from the wins in 2,500 playouts"
    expected = won_by_hand(decisions, seats, 2500)
    np.testing.assert_allclose(own.action_values(decisions), expected, atol=4 * np.sqrt(0.5 / 2500))


def test_a_game_that_never_ends_is_not_won(monkeypatch):
    """Every search succeeds, and the first legal move stays away from the clues."""
    rules = tiny_outfoxed(board="S...ab", die=[1])
    monkeypatch.setattr(own_values, "_MOST_TO_LIST", 0)
    own = values_of(rules, lambda _, mask: mask.argmax(), playouts=3)
    (opening := States.of([State(rules)])).deal(0)
    assert solve(rules).value > 0.5
    assert own.action_values(Decisions.of(opening))[0, 0] == pytest.approx(0, abs=1e-6)


class Silent(Policy):
    def act(self, decisions):
        return load_agent("random", decisions.rules).act(decisions)


def test_an_agent_that_cannot_state_its_chances_gets_estimates():
    own = values_of(OPEN_RACE, Silent(), playouts=5)
    decisions = some_positions(OPEN_RACE, 4)
    assert not own.exact
    assert np.array_equal(np.isfinite(own.action_values(decisions)), decisions.masks)


def test_an_environment_hands_them_out():
    own = values_of(OPEN_RACE, "random", opponent="random")
    envs = gymnasium.make_vec("fox/FleetingFoxes-v0", 6, rules=OPEN_RACE, opponent="random")
    _, infos = AddActionValues(envs, own).reset(seed=0)
    assert infos["exact_values"].all()
    expected = own.action_values(Decisions.of(envs.get_states()))
    np.testing.assert_array_equal(infos["action_values"], expected)


class Remembering(Policy):
    def initial_memory(self, rules):
        return np.zeros(1)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"agent": Remembering()}, "has a memory"),
        ({"opponent": Remembering()}, "has a memory"),
        ({"opponent": "pool:greedy,random"}, "keeps to one member"),
        ({"rules": "race-tracks:test"}, "one rule set"),
        ({"playouts": 0}, "playouts"),
    ],
)
def test_what_no_position_decides_is_refused(arguments, message):
    with pytest.raises(FoxError, match=message):
        values_of(**{"rules": OPEN_RACE, "agent": "greedy"} | arguments)
