"""What `diagnose` costs without its critic, beside `evaluate` on the same games.

python benchmarks/diagnosis.py
"""

import time
from collections.abc import Callable, Iterator
from statistics import median

import results
from fox_envs.catalog import load_game
from fox_train import diagnose, evaluate
from fox_train.bench.timing import one_core, ratio

WITH_TABLES = "fleeting-foxes-duel", "fleeting-foxes-mini", "outfoxed-mini"
GAMES, ROUNDS = 20_000, 5
# Its estimator is slow, and a plain evaluation does without it.
WITHOUT_A_TABLE, ITS_GAMES, ITS_ROUNDS = "outfoxed", 1000, 3
_WARM_UP = 20


def measure(rules: str, agent: str) -> Iterator[dict[str, object]]:
    games, rounds = (GAMES, ROUNDS) if rules in WITH_TABLES else (ITS_GAMES, ITS_ROUNDS)
    calls: dict[str, Callable[[int], object]] = {
        "diagnose": lambda games: diagnose(rules, agent, games=games, critic=False, threads=1),
        "evaluate": lambda games: evaluate(rules, agent, games=games, threads=1),
    }
    if rules not in WITH_TABLES:
        calls["evaluate(explain=10)"] = lambda games: evaluate(
            rules, agent, games=games, explain=10, threads=1
        )
    # The first call compiles, and solves what is not cached.
    for call in calls.values():
        call(_WARM_UP)
    seconds: dict[str, list[float]] = {name: [] for name in calls}
    for _ in range(rounds):
        for name, call in calls.items():
            started = time.process_time()
            call(games)
            seconds[name].append(time.process_time() - started)
    own = seconds.pop("diagnose")
    for name, theirs in seconds.items():
        cost = ratio(own, theirs)
        yield {
            "rules": f"`{rules}`",
            "agent": f"`{agent}`",
            "games": f"{games:,}",
            "core-seconds": round(median(own), 2),
            "beside": f"`{name}`",
            "ratio": f"{cost.median:.2f}",
            "range": f"{cost.low:.2f} to {cost.high:.2f}",
        }


def main() -> None:
    rows = []
    with one_core():
        for rules in (*WITH_TABLES, WITHOUT_A_TABLE):
            for agent in load_game(rules).baseline, "champion":
                for row in measure(rules, agent):
                    print(*row.values(), flush=True)
                    rows.append(row)
    results.save("diagnosis", {"rows": rows}, ["numpy", "numba"])


if __name__ == "__main__":
    main()
