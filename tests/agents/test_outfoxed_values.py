"""The compiled look over one turn, against the same through the engine's chance interface."""

import numpy as np
import pytest

from fox_agents import OutfoxedValues, load_agent
from fox_agents.trained.agent import Layer
from fox_agents.trained.sparse_network import SparseNetwork
from fox_envs import Decisions, FoxError, load_rules
from fox_envs.engine.successors import after_actions
from fox_envs.games.outfoxed.records import REVEAL, SEARCH, Phase
from support.positions import visited
from support.small_rules import random_outfoxed


def untrained(rules):
    rng, size = np.random.default_rng(0), OutfoxedValues.inputs_for(rules).size
    shapes = [(8, size), (1, 8)]
    return OutfoxedValues(
        rules,
        [
            Layer(*(rng.normal(0, 0.3, part).astype(np.float32) for part in (shape, shape[0])))
            for shape in shapes
        ],
    )


def slow_value(agent, game, record, action):
    records, _, chances = after_actions(game, record, np.array([action]))
    values = (records["winners"] != 0).astype(float)
    for row in np.flatnonzero(records["ending"] == 0):
        later = records.take([row])
        if later["phase"] == Phase.MOVE.value:
            values[row] = max(
                slow_value(agent, game, later, move) for move in moves_tried(game, later)
            )
        else:
            values[row] = SparseNetwork(agent.layers)(agent.inputs_for(agent.rules)(later))[0]
    return values @ chances


def moves_tried(game, record):
    """A clue in reach is taken. Once the thief is known, staying put stands for any other move."""
    legal = np.flatnonzero(Decisions.of_records(game, record).masks[0])
    unused = [space for n, space in enumerate(game.board.paw_spaces) if record["unused"] >> n & 1]
    clues = [move for move in legal if move - game.first_move in unused]
    if np.bitwise_count(record["possible"]) == 1:
        return [*clues, game.first_move + record["hat"][0, record["player"][0]]]
    return clues or legal


@pytest.mark.parametrize("rules", [*map(random_outfoxed, range(12)), load_rules("outfoxed")])
def test_action_values_are_means_over_the_turn(rules):
    agent, rng = untrained(rules), np.random.default_rng(0)
    states = visited(rules, load_agent("detective", rules), games=1)[:30]
    values = agent.action_values(Decisions.of(states))
    for state, row in zip(states, values, strict=True):
        legal = state.legal_actions()
        assert np.flatnonzero(~np.isnan(row)).tolist() == legal
        for action in {*rng.choice(legal, 3), *{SEARCH, REVEAL}.intersection(legal)}:
            slow = slow_value(agent, state.game, state.record, action)
            # A move without a clue that is tried for a short throw may also serve a longer one.
            if action == SEARCH:
                assert slow - 1e-5 < row[action] <= best_search(agent, state) + 1e-5
            else:
                assert row[action] == pytest.approx(slow, abs=1e-5)


def best_search(agent, state):
    """With every legal move open after the throw."""
    records, _, chances = after_actions(state.game, state.record, np.array([SEARCH]))
    moving = records["phase"] == Phase.MOVE.value
    values = np.zeros(len(records))
    after_throw = Decisions.of_records(state.game, records[moving])
    values[moving] = np.nanmax(agent.action_values(after_throw), axis=1)
    missed = ~moving & (records["ending"] == 0)
    values[missed] = SparseNetwork(agent.layers)(agent.inputs_for(agent.rules)(records[missed]))
    return values @ chances


def test_a_batch_too_large_for_one_pass_gets_the_same_values():
    rules = load_rules("outfoxed")
    agent, states = untrained(rules), visited(rules, load_agent("detective", rules), games=1)
    few, many = (agent.action_values(Decisions.of(states * copies)) for copies in (1, 60))
    np.testing.assert_allclose(many, np.tile(few, (60, 1)), atol=1e-6)


def test_it_refuses_another_board():
    agent = untrained(load_rules("outfoxed-mini"))
    with pytest.raises(FoxError, match="another board, so it cannot read"):
        agent.check(load_rules("outfoxed-mini", board="a.S.b"))
