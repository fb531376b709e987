import itertools

import numpy as np
import pytest

from fox_agents import TooLargeError, solve
from fox_agents.game_agents import solver_for
from fox_agents.outfoxed.solver import bound, sweep
from fox_agents.outfoxed.solver.bisimulation import merged
from fox_agents.outfoxed.solver.knowledge import Deductions
from fox_agents.outfoxed.solver.regions import RegionMap, divisions
from fox_agents.outfoxed.solver.routes import ExactMap
from fox_agents.solvers import resources
from fox_envs import load_rules
from fox_envs.catalog import load_game
from fox_envs.task import Task
from support.small_rules import random_outfoxed, spread_outfoxed

ROUNDING = 2e-6
# Too large to solve exactly, yet quick to bound.
WIDE = load_rules("outfoxed-mini", players=4, board="a" + "." * 30 + "S" + "." * 30 + "bc")
EIGHT = {f"s{n}": [f"i{item}" for item in range(4) if n >> item & 1] for n in range(3, 11)}


def layers(game):
    return Deductions(game, np.inf).layers()


def tables(game, knowledge, board, lives=4):
    return sweep.all_lives(sweep.values_by_lives(game, knowledge, board.layer), lives)


def value(game, board):
    knowledge = layers(game)
    first = tables(game, knowledge, board, sweep.starting_lives(game.rules))[0]
    return sweep.opening_value(knowledge[0], first[-1], board.opening)


def known(rules):
    return solver_for(Task.of(rules)).known()


def sweeps(rules):
    reports = []
    solver_for(Task.of(rules)).best_known(lambda *news: reports.append(news))
    return bool(reports)


@pytest.mark.parametrize(
    "rules", [load_rules("outfoxed-mini", suspects=EIGHT), *map(random_outfoxed, range(12))]
)
def test_merging_changes_no_value(rules):
    game = load_game(rules)
    knowledge, board = layers(game), RegionMap(game, divisions(game)[-1])
    classes = merged(knowledge)
    whole, few = tables(game, knowledge, board), tables(game, classes, board)
    for of_nodes, of_classes in zip(whole, few, strict=True):
        # By [node, class], over all lives and routes: each has its like among the others.
        gaps = np.array(
            [abs(of_classes - row[:, None]).max((0, 2)) for row in of_nodes.swapaxes(0, 1)]
        )
        assert max(gaps.min(axis=0).max(), gaps.min(axis=1).max()) < ROUNDING
    assert sweep.opening_value(classes[0], few[0][-1], board.opening) == pytest.approx(
        sweep.opening_value(knowledge[0], whole[0][-1], board.opening), abs=ROUNDING
    )


def test_suspects_who_are_dressed_symmetrically_merge_into_counts():
    suspects = {f"s{item}": [f"i{item}"] for item in range(6)}
    opening, *_ = merged(layers(load_game(load_rules("outfoxed-mini", suspects=suspects))))
    assert opening.down.tolist() == [6, 4, 2, 0]


@pytest.mark.parametrize("seed", range(4))
def test_any_regions_give_a_bound(seed):
    game = load_game(spread_outfoxed(seed))
    optimum = solve(game.rules).value
    for labels in np.random.default_rng(seed).integers(3, size=(5, 4)):
        regions = np.unique(labels, return_inverse=True)[1]
        assert value(game, RegionMap(game, regions)) >= optimum - ROUNDING


@pytest.mark.parametrize(
    ("board", "regions", "clues"),
    [
        ("ab...S", [0, 0], 0),
        ("a..S...b", [0, 1], 1),
        # The near paw space stands for its whole region, but no more than that.
        ("a..S...b...c", [0, 0, 1], 2),
        ("a..S...b..c", [0, 0, 0], 3),
        # A hat goes on from where it stands, and cannot take the same clue again.
        ("c..a..S..b", [0, 1, 2], 3),
        ("c...a..S..b", [0, 0, 1], 2),
    ],
)
def test_how_many_clues_come_without_a_wasted_search(board, regions, clues):
    """Every search has three paws, and every hat searches in its turn."""
    game = load_game(load_rules("outfoxed-mini", board=board, die=[1]))
    easier = RegionMap(game, np.array(regions))
    keys, found = easier.layer_keys(0)[[easier.opening]], -1
    while len(keys):
        moves = easier.moves(keys)
        keys, found = moves.keys[(moves.steps <= 3) & moves.finds_clue], found + 1
    assert found == clues


def test_more_detail_tightens_the_bound():
    rules = spread_outfoxed(6)
    loosest, tightest = (solve(rules, detail=detail).value for detail in (1, 4))
    assert loosest - 0.003 > tightest > solve(rules).value + 0.003


def test_the_routes_are_counted_before_they_are_listed():
    game = load_game(load_rules("outfoxed", players=3, board="abSc\nde.."))
    for regions, clues in itertools.product(divisions(game), range(5)):
        # Every paw space is in reach, so nearly every key that is counted occurs.
        board = RegionMap(game, regions)
        assert 1 <= board.most_nodes(clues) / len(board.layer_keys(clues)) < 1.1


def test_the_standard_board_has_the_regions_that_the_published_bounds_used():
    regions = divisions(load_game(load_rules("outfoxed")))[6]
    assert regions.tolist() == [0, 1, 1, 0, 2, 3, 4, 5, 6, 4, 4, 4]


def test_tables_wider_than_a_run_are_swept_whole():
    rules = load_rules("outfoxed-mini", board="a...S...b..c" + "." * 24)
    assert len(ExactMap(load_game(rules)).layer_keys(0)) > sweep._RUN
    assert solve(rules).value == pytest.approx(solve("outfoxed-mini").value, abs=ROUNDING)


def test_the_tightest_cached_bound_is_used(empty_cache, monkeypatch):
    monkeypatch.setattr(bound, "_USUAL_ROUTES", 300)
    assert known(WIDE) is None
    loose = solve(WIDE, detail=1)
    assert known(WIDE) == loose
    assert solve(WIDE).detail == 2
    tight = solve(WIDE, detail=3)
    assert known(WIDE) == solve(WIDE) == tight
    assert solve(WIDE, detail=1) == loose


def test_a_bound_serves_the_same_rules_with_fewer_lives(empty_cache):
    fewer, more = (load_rules(WIDE, track_length=steps) for steps in (7, 15))
    alone = solve(fewer)
    assert known(more) is None
    assert solve(more).value > alone.value == known(fewer).value
    assert not sweeps(load_rules(WIDE, track_length=20, fox_steps=5, from_memory=True))
    assert sweeps(load_rules(fewer, accuse_unseen=True))


def test_a_new_version_does_not_read_old_bounds(empty_cache, monkeypatch):
    assert (sweeps(WIDE), sweeps(WIDE)) == (True, False)
    monkeypatch.setattr(bound, "VERSION", bound.VERSION + 1)
    assert sweeps(WIDE)


def test_the_usual_bound_fits_the_free_memory_and_one_asked_for_is_refused(
    empty_cache, monkeypatch
):
    monkeypatch.setattr(sweep, "cores", lambda: 1)
    for module in (bound, resources):
        monkeypatch.setattr(module, "available_memory", lambda: 300_000)
    assert solve(WIDE).detail == 2
    with pytest.raises(TooLargeError, match="a bound of detail 3 needs about"):
        solve(WIDE, detail=3)
