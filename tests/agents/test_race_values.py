"""A race's value network: its codes, and its search of the rest of the turn."""

import numpy as np
import pytest

from fox_agents import RaceValues, load_agent
from fox_agents.fleeting_foxes.values.roll import backed_up, rolls_from
from fox_agents.trained.agent import NotFiniteError
from fox_agents.trained.sparse_network import SparseNetwork, chances
from fox_envs import Decisions, FoxError, State, States, load_rules
from support.positions import visited

MINI = "fleeting-foxes-mini"
TABLES = [{}, {"players": 3}, {"players": 3, "neutral_fox": True}, {"players": 4, "max_turns": 3}]


def random_agent(rules, **arguments):
    rng, seen = np.random.default_rng(0), RaceValues.inputs_for(rules)
    sizes = [(8, 3 * seen.groups), (rules.players, 8)]
    layers = [(rng.normal(0, 0.5, size), rng.normal(0, 0.5, size[0])) for size in sizes]
    codes = rng.standard_normal((seen.size // seen.groups, 3))
    return RaceValues(rules, layers, **{"codes": codes} | arguments)


def child(state, move):
    after = state.clone()
    (after.force if state.is_chance else after.apply)(move)
    return after


def by_hand(agent, state, seat, depth):
    """The seat's win chance, through `State` alone."""
    if state.is_over:
        return float(state.rewards()[seat] > 0)
    if not state.is_chance:
        return max(by_hand(agent, child(state, a), seat, depth) for a in state.legal_actions())
    if depth and state.player == seat:
        later = state.chance_outcomes()
        return sum(p * by_hand(agent, child(state, pips), seat, depth - 1) for pips, p in later)
    inputs = agent.inputs_for(agent.rules)(state.record)
    outputs = chances(SparseNetwork(agent.layers, agent.codes).logits(inputs))
    return outputs[0, (seat - state.player) % agent.rules.players]


@pytest.mark.parametrize("changes", TABLES, ids=str)
@pytest.mark.parametrize("depth", [0, 1, 2])
def test_the_search_is_expectimax_over_the_rest_of_the_turn(changes, depth):
    rules = load_rules(MINI, **changes)
    agent, unlimited = random_agent(rules, depth=depth), rules.model_copy(update={"max_turns": 99})
    states = visited(rules, load_agent("random", rules), 2)[-9:]
    for state, values in zip(states, agent.action_values(Decisions.of(states)), strict=True):
        endless = State.of_record(State(unlimited).game, state.record, 0)
        actions = state.legal_actions()
        expected = [by_hand(agent, child(endless, a), state.player, depth) for a in actions]
        assert values[actions] == pytest.approx(expected, abs=1e-5)
        assert np.isnan(np.delete(values, actions)).all()


@pytest.mark.parametrize(
    ("wrong", "told"),
    [
        ({"depth": 5}, "depth"),
        ({"depth": -1}, "depth"),
        ({"symmetric": "yes"}, "symmetric"),
        ({"codes": np.zeros((7, 3))}, "shape"),
        ({"codes": "words"}, "array of numbers"),
        ({"codes": np.zeros(120)}, "shape"),
        ({"codes": np.zeros((120, 4))}, "layer 0"),
        ({"codes": np.full((120, 3), np.nan)}, "not finite"),
    ],
)
def test_parts_that_do_not_fit_are_refused(wrong, told):
    with pytest.raises(FoxError, match=told):
        random_agent(load_rules(MINI), **wrong)


def with_foxes_swapped(decisions, seat):
    records, order = decisions.records.copy(), np.arange(4)
    order[[seat, seat + 2]] = seat + 2, seat
    for field in "square", "gap":
        records[field] = records[field][:, order]
    records["moved"] = (records["moved"][:, None] >> order & 1) @ (1 << np.arange(4))
    return Decisions.of_records(decisions.game, records)


@pytest.mark.parametrize("seat", [0, 1])
def test_a_symmetric_agent_and_greedy_treat_a_players_two_foxes_alike(seat):
    rules = load_rules(MINI)
    decisions = Decisions.of(visited(rules, load_agent("random", rules), 20))
    swapped = with_foxes_swapped(decisions, seat)

    def is_alike(agent):
        one, other = (np.sort(agent.action_values(each)) for each in (decisions, swapped))
        return np.allclose(one, other, atol=1e-5, equal_nan=True)

    def after_greedy(before):
        after = States.of_records(before.game, before.records.copy())
        after.apply(load_agent("greedy", rules).act(before))
        return RaceValues.symmetry(rules)(RaceValues.inputs_for(rules)(after.records))

    assert is_alike(random_agent(rules, depth=1, symmetric=True))
    assert not is_alike(random_agent(rules, depth=1))
    assert (after_greedy(decisions) == after_greedy(swapped)).all()


def test_sorting_the_foxes_keeps_each_with_its_owner():
    rules = load_rules(MINI)
    seen = RaceValues.inputs_for(rules)
    inputs = seen(States.of(visited(rules, load_agent("random", rules), 20)).records)
    places, ordered = np.divmod(RaceValues.symmetry(rules)(inputs), seen.size // 4)
    assert (places == np.arange(4)).all()
    pairs = (
        np.sort(each.reshape(-1, 2, 2), axis=1) for each in (ordered, inputs % (seen.size // 4))
    )
    np.testing.assert_equal(*pairs)


def test_only_two_players_have_a_symmetric_network():
    with pytest.raises(FoxError, match="like pieces"):
        random_agent(load_rules(MINI, players=4), symmetric=True)


def test_a_coded_network_needs_units():
    layers = [(np.zeros((0, 12)), np.zeros(0)), (np.zeros((2, 0)), np.zeros(2))]
    with pytest.raises(FoxError, match="no units"):
        RaceValues(MINI, layers, codes=np.zeros((120, 3)))


def test_a_network_without_a_hidden_layer_is_linear():
    rules, rng = load_rules(MINI), np.random.default_rng(0)
    size = RaceValues.inputs_for(rules).size
    weight, bias = rng.standard_normal((2, size)), rng.standard_normal(2)
    inputs = rng.integers(size, size=(20, 4))
    logits = SparseNetwork(RaceValues(rules, [(weight, bias)]).layers).logits(inputs)
    assert logits == pytest.approx(weight.T[inputs].sum(axis=1) + bias, abs=1e-5)


def test_a_diverged_network_never_reaches_compiled_code():
    rules = load_rules(MINI)
    rolls = rolls_from(RaceValues.inputs_for(rules), State(rules).record)
    with pytest.raises(NotFiniteError, match="diverged"):
        backed_up(rolls, np.full((len(rolls.inputs), 2), np.nan), np.zeros(0, np.int64))
