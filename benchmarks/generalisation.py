"""Held-out regret after training on 1, 10, 100 and unlimited rule sets of each family.

    python benchmarks/generalisation.py             # every learner
    python benchmarks/generalisation.py strong-ppo  # the others keep their rows

The budget is the standard benchmark's, whose runs in runs/benchmark/ serve as the unlimited ones.
"""

import sys
from collections import defaultdict
from pathlib import Path
from typing import Any

import results
from fox_agents.registry import baseline_names
from fox_envs import family
from fox_envs.catalog import FAMILIES
from fox_train import evaluate, sweep
from fox_train.reports.standard.scoring import read_report, shipped_file
from fox_train.runs.protocol import PROTOCOLS
from fox_train.runs.stored import StoredRun
from standard import SCRATCH

LEARNERS, PROTOCOL = ["strong-ppo", "maskable-ppo"], PROTOCOLS["standard"]
COUNTS, SEEDS = (1, 10, 100, None), 3
# The regret on the training split is measured on its first so many rule sets, at most.
TRAINED_ON, GAMES = 10, 4000


def trained(learners: list[str]) -> list[Path]:
    splits = [f"{name}:train" + f":{n}" * bool(n) for name in FAMILIES for n in COUNTS]
    recipe = PROTOCOL.recipe | {"observe_rules": True}
    settings = {"rules": splits, "seeds": SEEDS, "recipe": recipe}
    ended = sweep(settings, SCRATCH, algorithms=learners, progress=True)
    if ended.failed:
        sys.exit("\n".join(f"{run} failed: {why}" for run, why in ended.failed.items()))
    return ended.finished


def perfect(name: str) -> float:
    """What perfect play wins on a family's held-out split."""
    scales = zip(PROTOCOL.tasks, read_report(shipped_file(PROTOCOL)).tasks, strict=True)
    (value,) = (at.perfect for task, at in scales if task.source == f"{name}:train")
    assert value is not None
    return value


def rows(folders: list[Path]) -> list[dict[str, Any]]:
    found: dict[tuple[str, str, int | None], Any] = defaultdict(lambda: defaultdict(list))
    for folder in folders:
        run = StoredRun.load(folder)
        split = run.rule_sets.split
        assert split is not None
        regrets = found[split.family, run.recipe.algorithm, split.count]
        regrets["held_out"].append(perfect(split.family) - run.best_win_rate)
        count = min(split.count or TRAINED_ON, TRAINED_ON)
        seen = family(split.family, "train", count, observe_rules=True)
        (played,) = evaluate(seen, folder, games=GAMES, solve=True).results
        regrets["trained_on"].append(played.regret)
    keys = "family", "learner", "rule_sets"
    return [dict(zip(keys, row, strict=True)) | regrets for row, regrets in found.items()]


def scripts(name: str) -> dict[str, Any]:
    rules = f"{name}:test"
    played = evaluate(rules, baseline_names(rules), games=PROTOCOL.final_games, solve=True)
    return {each.agent: [each.regret, each.regret_ci95] for each in played.results}


def main(*again: str) -> None:
    learners, stored = [*again] or LEARNERS, results.load().get("generalisation", {"rows": []})
    found = rows(trained(learners)) + [
        row for row in stored["rows"] if row["learner"] not in learners
    ]
    found.sort(key=lambda row: ([*FAMILIES].index(row["family"]), LEARNERS.index(row["learner"])))
    figures = {"rows": found, "scripts": {name: scripts(name) for name in FAMILIES}}
    results.save("generalisation", figures, ["torch", "sb3-contrib"])


if __name__ == "__main__":
    main(*sys.argv[1:])
