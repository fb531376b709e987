import os

import pytest

from fox_agents import TooLargeError, exact_value, load_agent, solve, solve_equilibrium
from fox_agents.fleeting_foxes.solver import solve as race
from fox_agents.game_agents import solver_for
from fox_agents.outfoxed.solver import solve as outfoxed
from fox_agents.registry import load_task
from fox_agents.solvers import resources
from fox_agents.solvers.resources import silent
from fox_envs import FoxError, load_rules
from support.networks import random_network
from support.strategies import LARGEST_RULES

MINIS = ["fleeting-foxes-mini", "outfoxed-mini"]


def sweeps(rules):
    """A solve's value, and whether it had to sweep."""
    reports, rules = [], load_rules(rules)
    return solver_for(load_task(rules)).best_known(lambda *news: reports.append(news)).value, bool(
        reports
    )


@pytest.mark.parametrize("preset", MINIS)
def test_a_second_solve_reads_the_cache(preset, empty_cache):
    value, swept = sweeps(preset)
    assert swept
    assert sweeps(load_rules(preset, max_turns=77)) == (value, False)
    assert len(list(empty_cache.iterdir())) == 1


@pytest.mark.parametrize("preset", MINIS)
@pytest.mark.parametrize(
    "damage",
    [
        lambda content: b"",
        lambda content: content[: len(content) // 2],
        lambda content: content[:-200] + bytes([content[-200] ^ 1]) + content[-199:],
        lambda content: content.replace(b"F32", b"I32"),
    ],
    ids=["empty", "cut short", "one bit", "header"],
)
def test_a_damaged_table_is_rebuilt(preset, damage, empty_cache):
    value, _ = sweeps(preset)
    (path,) = empty_cache.iterdir()
    path.write_bytes(damage(path.read_bytes()))
    assert sweeps(preset) == (value, True)
    assert sweeps(preset) == (value, False)


@pytest.mark.parametrize(("preset", "solver"), [(MINIS[0], race), (MINIS[1], outfoxed)])
def test_a_new_solver_version_does_not_read_old_tables(preset, solver, empty_cache, monkeypatch):
    sweeps(preset)
    monkeypatch.setattr(solver, "VERSION", solver.VERSION + 1)
    assert sweeps(preset)[1]


def test_each_opponent_has_its_own_table(empty_cache):
    rules = MINIS[0]
    opponents = ["greedy", "random", "lookahead", random_network(rules), random_network(rules, 1)]
    assert len({solve(rules, opponent=opponent).value for opponent in opponents}) == 5


def test_a_cache_that_cannot_be_written_costs_only_a_warning(empty_cache):
    empty_cache.write_text("a file, not a folder")
    with pytest.warns(UserWarning, match="could not be cached"):
        assert solve(MINIS[1]).exact


@pytest.mark.parametrize(
    "ask",
    [
        lambda: solve(LARGEST_RULES[0]),
        lambda: solve(LARGEST_RULES[2]),
        lambda: solve_equilibrium(LARGEST_RULES[2]),
        lambda: load_agent("optimal", "outfoxed"),
        lambda: exact_value("outfoxed", "detective"),
        lambda: exact_value(
            load_rules(MINIS[1], track_length=900, board=f"abS{'.' * 60}c"), "random"
        ),
    ],
)
def test_what_cannot_fit_is_refused_with_the_figure(ask):
    with pytest.raises(TooLargeError, match=r"needs (about|over) \S+ GB of memory, and \S+ GB is"):
        ask()


def test_the_memory_that_is_free_counts(empty_cache, monkeypatch):
    monkeypatch.setattr(resources, "available_memory", lambda: 10**8)
    with pytest.raises(TooLargeError, match=r"0\.1 GB is available"):
        solve("fleeting-foxes")


@pytest.mark.parametrize("rules", ["outfoxed", "fleeting-foxes", *LARGEST_RULES])
def test_nothing_long_is_at_hand(rules, empty_cache):
    rules = load_rules(rules)
    assert solver_for(load_task(rules)).at_hand(silent) is None


def test_a_folder_in_place_of_a_table_costs_only_a_warning(empty_cache):
    solve(MINIS[1])
    (path,) = empty_cache.iterdir()
    path.unlink()
    path.mkdir()
    with pytest.warns(UserWarning, match="could not be cached"):
        assert solve(MINIS[1]).exact


def test_the_tables_used_longest_ago_make_room(empty_cache, monkeypatch):
    def cached():
        return {path.name for path in empty_cache.iterdir()}

    first, second, third = (load_rules(MINIS[0], hen_die=[1, 2] + [2] * n) for n in range(3))
    solve(first)
    (oldest,) = empty_cache.iterdir()
    (empty_cache / "notes.txt").write_bytes(bytes(10**6))
    monkeypatch.setenv("FOX_CACHE_GB", str(2.5e-9 * oldest.stat().st_size))
    before = cached()
    solve(second)
    (unused,) = cached() - before
    os.utime(empty_cache / unused, (1, 1))
    os.utime(oldest, (0, 0))
    solve(first)
    solve(third)
    assert len(cached()) == 3
    assert before <= cached()
    assert unused not in cached()


@pytest.mark.parametrize("limit", ["lots", "-1", "nan", "1,5"])
def test_a_cache_limit_that_is_no_number_is_named(limit, monkeypatch):
    monkeypatch.setenv("FOX_CACHE_GB", limit)
    with pytest.raises(FoxError, match="FOX_CACHE_GB"):
        solve(MINIS[0])
