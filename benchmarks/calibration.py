"""Whether the win chances that we show come true. Exits with 1 if any tenth misses by 5 points.

    python benchmarks/calibration.py            # every preset; rewrites calibration.json
    python benchmarks/calibration.py PRESET...  # only these, and writes nothing
    python benchmarks/calibration.py --missing  # only the estimators that calibration.json lacks

Positions come from the estimator's own games, and from games with some random moves. In each, a
move is made, the estimator plays on, and the result is set against the figure shown for that move.
The best moves and moves drawn evenly are counted apart, so that their errors cannot cancel.
"""

import json
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from fox_agents import ValuePolicy, load_agent
from fox_agents.game_agents import best_values
from fox_agents.playouts import Playouts
from fox_agents.registry import baseline_names, load_task, standard_names
from fox_envs import Decisions, Rules, load_rules, preset_names
from fox_envs.arrays import Floats, Ints, Records
from fox_envs.catalog import load_game
from fox_envs.task import Task

FORMAT_VERSION = 1
STORED = Path(__file__).with_suffix(".json")
LIMIT = 0.05
SEED = 2024
# Games that supply positions, by whether they are a team's, which are slower and longer.
GAMES = {False: 20_000, True: 1200}
STRAYS = 0.15
# For each tenth, which gives its rate a standard error of at most 0.8 points.
PLAYOUTS = 4000
# A tenth with fewer moves than this is too rare to be measured.
FEWEST_MOVES = 30
ROWS_AT_ONCE = 8192


def estimators(rules: Rules) -> Iterator[tuple[ValuePolicy, Task[Any]]]:
    """All that can be shown under these rules or others like them, each with its task."""
    task = load_task(rules)
    usual = best_values(task, None).values
    for name in baseline_names(rules):
        if isinstance(agent := load_agent(name, rules), ValuePolicy) and name != usual.name:
            yield agent, task
    yield usual, task
    for name in [] if not task.others else standard_names(rules):
        estimator = best_values(other := load_task(rules, name), None)
        if estimator.others == other.others and name != task.game.baseline:
            yield estimator.values, other


def tenths(
    estimator: ValuePolicy,
    task: Task[Any],
    games: int,
    playouts_each: int = PLAYOUTS,
) -> Iterator[dict[str, Any]]:
    playouts = Playouts(task, SEED)
    for moves, strays_before, strays_at in (("best", 0.0, 0.0), ("any", STRAYS, 1.0)):
        records = playouts.positions(playouts.straying(estimator.act, strays_before), games)
        actions, shown = _moves(estimator, records, playouts, strays_at)
        bins = (shown * 10).astype(int).clip(0, 9)
        counts = np.bincount(bins, minlength=10)
        measured = np.flatnonzero(counts >= FEWEST_MOVES).tolist()
        drawn = [np.resize(np.flatnonzero(bins == tenth), playouts_each) for tenth in measured]
        rows = np.concatenate(drawn)
        wins = playouts.wins(records.take(rows), actions[rows], estimator.act)
        for tenth, own, won in zip(measured, drawn, wins.reshape(len(drawn), -1), strict=True):
            rates = {"shown": round(shown[own].mean(), 4), "won": round(won.mean(), 4)}
            yield {"moves": moves, "tenth": tenth, "found": int(counts[tenth]), **rates}


def _moves(
    estimator: ValuePolicy, records: Records, playouts: Playouts, strays: float
) -> tuple[Ints, Floats]:
    """A move in each position, and its figure."""
    game, actions, shown = load_game(estimator.rules), [], []
    for start in range(0, len(records), ROWS_AT_ONCE):
        decisions = Decisions.of_records(game, records[start : start + ROWS_AT_ONCE])
        actions.append(playouts.straying(estimator.act, strays)(decisions))
        shown.append(estimator.action_values(decisions)[np.arange(len(decisions)), actions[-1]])
    return np.concatenate(actions), np.concatenate(shown)


def main(arguments: list[str]) -> int:
    presets, results, missed = [each for each in arguments if each != "--missing"], [], False
    stored = json.loads(STORED.read_bytes())["results"] if "--missing" in arguments else []
    for preset in presets or preset_names():
        for estimator, task in estimators(load_rules(preset)):
            names = {"estimator": estimator.name, "opponent": task.others.name}
            about = {"preset": preset, **names}
            kept = [each["tenths"] for each in stored if about.items() <= each.items()]
            found = kept[0] if kept else list(tenths(estimator, task, GAMES[not task.others]))
            worst = max(found, key=lambda each: abs(each["shown"] - each["won"]))
            misses = abs(worst["shown"] - worst["won"]) > LIMIT
            missed |= misses
            results.append({**about, "tenths": found})
            print(
                f"{preset:20} {estimator.name:11} {names['opponent'] or '':11} worst: "
                f"{worst['shown']:6.1%} won {worst['won']:6.1%} ({worst['moves']} moves)"
                + " MISSED"
                * int(misses),
                flush=True,
            )
    if not presets:
        text = json.dumps({"version": FORMAT_VERSION, "results": results}, indent=1)
        STORED.write_text(f"{text}\n", encoding="utf-8")
    return int(missed)


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
