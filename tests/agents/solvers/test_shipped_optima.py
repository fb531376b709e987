"""The figures that `make optima` wrote."""

import json
import runpy
from pathlib import Path

import pytest

from fox_agents import load_agent, solve
from fox_agents.game_agents import solver_for
from fox_agents.registry import load_task
from fox_agents.solvers.shipped import FOLDER, record_of, shipped_solution
from fox_envs import load_rules
from fox_envs.catalog import preset_names
from fox_train import evaluate

WRITER = runpy.run_path(str(Path(__file__).parents[3] / "benchmarks" / "optima.py"))
BOUNDED = [name for name in preset_names() if name.startswith("outfoxed") and "mini" not in name]
# Single precision, on another processor.
ROUNDING = 5e-6


def written(preset):
    return json.loads((FOLDER / f"{preset}.json").read_bytes())


def shipped(rules, opponent=None, **more):
    rules = load_rules(rules)
    return shipped_solution(load_task(rules, opponent, **more))


def test_every_preset_and_the_memory_task_have_a_file_and_nothing_else_has():
    assert sorted(path.stem for path in FOLDER.iterdir()) == sorted(WRITER["RULES"])


@pytest.mark.parametrize("preset", WRITER["RULES"])
def test_it_is_from_todays_solver(preset):
    found = shipped(WRITER["RULES"][preset])
    version = solver_for(load_task(found.rules)).version_of(found)
    today = record_of(found, load_task(found.rules), version)
    assert written(preset) == today, f"run: make optima PRESETS={preset}"
    assert found.converged
    assert found.detail == (
        WRITER["DETAIL"] if preset in [*BOUNDED, "standard-v2-memory"] else None
    )


@pytest.mark.parametrize(
    ("preset", "module"),
    [
        ("fleeting-foxes-long", "fleeting_foxes.solver.solve"),
        ("outfoxed-mini", "outfoxed.solver.solve"),
        ("outfoxed", "outfoxed.solver.solve"),
        ("outfoxed", "outfoxed.solver.bound"),
    ],
)
def test_a_new_version_of_a_solver_is_noticed(preset, module, monkeypatch):
    monkeypatch.setattr(f"fox_agents.{module}.VERSION", 99)
    with pytest.raises(AssertionError, match="make optima"):
        test_it_is_from_todays_solver(preset)


@pytest.mark.parametrize(
    "preset",
    [
        "fleeting-foxes-mini",
        "outfoxed-mini",
        *(pytest.param(f"fleeting-foxes{end}", marks=pytest.mark.slow) for end in ("", "-duel")),
    ],
)
def test_the_writer_finds_the_quick_ones_again(preset):
    found, stored = WRITER["solved"](preset), written(preset)
    assert found.pop("by_seat") == pytest.approx(stored.pop("by_seat"), abs=ROUNDING)
    assert found.pop("residual") == pytest.approx(stored.pop("residual"), abs=ROUNDING)
    assert found == stored


@pytest.mark.slow
@pytest.mark.parametrize("preset", BOUNDED)
def test_a_bound_lies_between_strong_play_and_a_coarser_bound(preset):
    (result,) = evaluate(preset, "planner", games=2000, regret=False).results
    # Four standard errors.
    assert result.win_rate - 0.036 < shipped(preset).value < solve(preset, detail=1).value


def test_it_goes_by_what_decides_the_value(tmp_path):
    rules = load_rules("fleeting-foxes-long")
    (file := tmp_path / "mine.yaml").write_text(rules.to_yaml())
    for alike in file, load_rules(rules, max_turns=77), load_rules(rules, observe_rules=True):
        assert shipped(alike).by_seat == written("fleeting-foxes-long")["by_seat"]
    assert shipped(load_rules(rules, hen_start=19)) is None
    assert shipped(load_rules("outfoxed", players=3)) is None
    assert shipped("outfoxed-mini", partner="detective") is None
    impostor = load_agent("random", rules)
    impostor.name = "greedy"
    for opponent in "random", "lookahead", impostor:
        assert shipped(rules, opponent) is None


@pytest.mark.parametrize("preset", BOUNDED)
def test_a_plain_solve_gives_the_shipped_bound_at_once(preset, empty_cache):
    assert solve(preset) == shipped(preset)
    assert solve(preset, partner="cautious").value == shipped(preset).value
    assert not empty_cache.exists()
