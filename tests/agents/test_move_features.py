import numpy as np
import pytest

from fox_agents import load_agent
from fox_agents.trained.move_features import Moves
from fox_agents.trained.move_scorer import move_features
from fox_agents.trained.table_rows import add_to_rows, sum_rows
from fox_envs import Decisions, FoxError, family, load_rules
from fox_envs.catalog import load_game
from support.positions import visited
from support.small_rules import TINY_RACES, random_outfoxed
from support.trained import scorer as untrained_scorer

RACES = TINY_RACES | {name: load_rules(f"fleeting-foxes-{name}") for name in ("duel", "long")}


def met(rules, agent, games):
    return Decisions.of(visited(rules, load_agent(agent, rules), games))


def moves_of(decisions):
    return Moves(move_features(decisions.rules), decisions.observations, decisions.masks)


def assert_one_to_one(features, facts):
    assert 1 < len(set(facts)) == len(set(features)) == len(set(zip(features, facts, strict=True)))


@pytest.mark.parametrize("rules", RACES.values(), ids=RACES)
def test_a_foxs_features_say_how_the_engine_would_leave_it(rules):
    decisions = met(rules, "random", 30)
    tables, own = load_game(rules).tables[0], moves_of(decisions).own
    facts = []
    for row, action in np.argwhere(decisions.masks):
        record = decisions.records[row]
        for place, fox in enumerate(rules.foxes_from(int(record["player"]))):
            square, gap = int(record["square"][fox]), int(record["gap"][fox])
            if place == action:
                at = square, record["die"]
                square = int(tables["landing"][at])
                gap = 0 if gap <= tables["reach"][at] else gap - int(tables["gain"][at])
            moved = place == action or bool(record["moved"] >> fox & 1)
            owner = rules.owner(fox)
            owner = None if owner is None else (owner - int(record["player"])) % rules.players
            facts.append((owner, moved, gap, square % rules.period if gap else None))
    assert_one_to_one(list(map(tuple, own.reshape(len(facts), -1))), facts)


def test_accusations_differ_only_by_their_chance():
    decisions = met(load_rules("outfoxed-known-deck"), "detective", 5)
    moves, (rows, actions) = moves_of(decisions), np.nonzero(decisions.masks)
    accuses = (actions >= 2) & (actions < 18)
    possible = decisions.records["possible"][rows[accuses]].tolist()
    chances = [
        (members >> suspect & 1) / members.bit_count()
        for members, suspect in zip(possible, (actions[accuses] - 2).tolist(), strict=True)
    ]
    assert_one_to_one(moves.own[accuses, 1].tolist(), chances)
    assert np.exp(moves.prior[accuses][:16]).sum() == pytest.approx(1 / 5)
    assert not moves.prior[~accuses].any()


def test_a_move_is_known_by_its_clue_and_the_steps_that_it_leaves():
    rules = load_rules("outfoxed")
    decisions, board = met(rules, "detective", 5), load_game(rules).board
    rows, actions = np.nonzero(decisions.masks)
    walks, facts = actions >= 18, []
    for row, space in zip(rows[walks], actions[walks] - 18, strict=True):
        unused = decisions.records["unused"][row] >> np.arange(12) & 1 == 1
        steps = np.sort(board.distances[space, board.paw_spaces][unused]).clip(max=11)
        facts.append((steps[0] == 0, *steps[steps > 0][:2]))
    assert_one_to_one(list(map(tuple, moves_of(decisions).own[walks][:, [1, 3]])), facts)


@pytest.mark.parametrize("seed", range(20))
def test_a_scorer_plays_any_small_outfoxed(seed):
    rules = random_outfoxed(seed)
    decisions = met(rules, "cautious", 5)
    actions = untrained_scorer(rules).act(decisions)
    assert decisions.masks[np.arange(len(actions)), actions].all()


def test_features_that_read_the_rules_equal_those_that_know_them():
    first, *others = family("outfoxed-boards", "test", 6, observe_rules=True)
    for rules in others:
        decisions = met(rules, "cautious", 5)
        read = Moves(move_features(first), decisions.observations, decisions.masks)
        plain = load_rules(rules, observe_rules=False)
        known = Moves(move_features(plain), decisions.observations_for(plain), decisions.masks)
        np.testing.assert_array_equal(read.own, known.own)
        np.testing.assert_array_equal(read.shared, known.shared)


def test_on_any_track_a_foxs_features_hold_the_gap_that_it_is_left_with():
    first, *others = family("race-tracks", "test", 8, observe_rules=True)
    features, gaps = [], []
    for rules in others:
        decisions, game = met(rules, "random", 10), load_game(rules)
        own = Moves(move_features(first), decisions.observations, decisions.masks).own
        for (row, action), each in zip(np.argwhere(decisions.masks), own, strict=True):
            record = decisions.records.view(np.recarray)[row]
            fox = rules.foxes_from(int(record.player))[action]
            features.append(each.reshape(4, -1)[action, 1])
            gaps.append((action % 2, game.gap_if_given(record, fox)))
    assert_one_to_one(features, gaps)


def test_from_memory_the_answers_that_were_seen_give_the_possible_suspects():
    rules = load_rules("outfoxed-memory")
    decisions = met(rules, "detective", 3)
    seen, at = decisions.observations.copy(), decisions.game.layout.slices
    worn, answered = (
        decisions.records[key][:, None] >> np.arange(12) & 1 for key in ("worn", "answered")
    )
    seen[:, at["worn"]], seen[:, at["not_worn"]] = worn, answered - worn
    moves = Moves(move_features(rules), np.hstack([decisions.observations, seen]), decisions.masks)
    counts = [members.bit_count() for members in decisions.records["possible"].tolist()]
    assert_one_to_one(moves.shared[:, 1].tolist(), counts)


def test_a_scorer_takes_the_highest_logit_in_a_batch_of_any_size():
    decisions, scorer = met(load_rules("outfoxed"), "detective", 20), untrained_scorer("outfoxed")
    moves, (rows, _) = moves_of(decisions), np.nonzero(decisions.masks)
    (table, bias), *rest = scorer.layers
    values = table.T[moves.shared[rows]].sum(axis=1) + table.T[moves.own].sum(axis=1) + bias
    for weight, bias in rest:
        values = np.maximum(values, 0) @ weight.T + bias
    logits = np.full(decisions.masks.shape, -np.inf)
    logits[decisions.masks != 0] = values[:, 0] + moves.prior
    assert len(decisions) > 256
    taken = logits[np.arange(len(logits)), scorer.act(decisions)]
    np.testing.assert_allclose(taken, logits.max(axis=1), atol=1e-3)


def test_under_other_rules_it_warns_or_refuses():
    scorer = untrained_scorer("fleeting-foxes")
    with pytest.warns(UserWarning, match="trained with hen_start 12"):
        load_agent(scorer, load_rules("fleeting-foxes", hen_start=10))
    with pytest.raises(FoxError, match="cannot read these observations"):
        scorer.act(met(RACES["long"], "random", 1))


def test_as_many_features_with_other_numbers_are_refused():
    other = load_rules(RACES["duel"], track="...E..H..." * 2, hen_die=[1, 2, 3])
    assert move_features(other).size == move_features(RACES["duel"]).size
    with pytest.raises(FoxError, match="cannot read these observations"):
        load_agent(untrained_scorer(RACES["duel"]), other)


@pytest.mark.parametrize(("edited", "nearest"), [(1.5, 1), (-0.5, 0)])
def test_an_edited_gap_stays_within_the_table(edited, nearest):
    decisions = met(RACES["duel"], "random", 1)
    slices = decisions.game.layout.slices

    def features_with(share):
        for field in ("outlook", "outlook_after"):
            decisions.observations[:, slices[field]] = share
        return moves_of(decisions).own

    np.testing.assert_array_equal(features_with(edited), features_with(nearest))


def test_a_feature_beyond_the_size_never_reaches_compiled_code():
    decisions = met(RACES["duel"], "random", 1)
    features = move_features(decisions.rules)
    features.size = 10
    with pytest.raises(IndexError, match="RaceFeatures wrote a feature beyond its size"):
        Moves(features, decisions.observations, decisions.masks)


def test_a_move_shows_the_steps_that_it_leaves_to_the_other_hats():
    rules = load_rules("outfoxed")
    decisions, board = met(rules, "detective", 5), load_game(rules).board
    facts = []
    for row, action in np.argwhere(decisions.masks):
        record = decisions.records[row]
        unused = record["unused"] >> np.arange(12) & 1 == 1
        left = np.array(board.paw_spaces)[unused & (np.array(board.paw_spaces) != action - 18)]
        others = np.roll(record["hat"], -int(record["player"]))[1:]
        steps = np.sort(board.distances[others][:, left]).clip(max=11)
        facts.append(tuple(steps[:, :2].ravel()))
    assert_one_to_one(list(map(tuple, moves_of(decisions).own[:, 6:])), facts)


def test_moves_with_the_same_features_merge_into_the_first():
    decisions = met(load_rules("outfoxed-known-deck"), "detective", 3)
    every, merged = moves_of(decisions), moves_of(decisions)
    merged.merge_alike(move_features(decisions.rules))
    described = np.column_stack([decisions.masks.nonzero()[0], every.own])
    _, firsts, counts = np.unique(described, axis=0, return_index=True, return_counts=True)
    firsts, counts = np.sort(firsts), counts[firsts.argsort()]
    assert merged.count == len(firsts) < every.count
    np.testing.assert_array_equal(merged.starts, np.searchsorted(firsts, every.starts))
    np.testing.assert_array_equal(merged.actions[:-1], every.actions[firsts])
    np.testing.assert_array_equal(merged.own, every.own[firsts])
    np.testing.assert_allclose(merged.prior, every.prior[firsts] + np.log(counts), atol=1e-5)


@pytest.mark.parametrize("units", [3, 32, 70])
def test_rows_of_any_width_are_summed_and_passed_back(units):
    rng = np.random.default_rng(0)
    table, slopes = rng.standard_normal((2, 9, units), np.float32)
    chosen = rng.integers(9, size=(9, 5), dtype=np.uint32)
    np.testing.assert_allclose(sum_rows(table, chosen), table[chosen].sum(axis=1), atol=1e-5)
    expected = table.copy()
    np.add.at(expected, chosen, slopes[:, None])
    add_to_rows(table, chosen, slopes)
    np.testing.assert_allclose(table, expected, atol=1e-5)
