"""Choose the standard puzzles, and write them where the package ships them.

    python benchmarks/standard_puzzles.py

A set that is published never changes, so a new choice needs a new name.
"""

import collections
import gzip
import random
import re
from collections.abc import Iterator

import numpy as np

from fox_envs.arrays import Floats
from fox_envs.catalog import FAMILIES
from fox_train import puzzles
from fox_train.puzzle_sets.files import DIFFICULTIES, Puzzle, as_line, standard_file

NAME = "standard-v1"
CANDIDATES, EACH_DIFFICULTY = 8000, 100
MOST_MOVES, MOST_A_RULE_SET, LEAST_A_KIND = 12, 4, 20
# Two moves are either equal or this far apart, so no solver's rounding decides which is best.
LEAST_LEAD = 0.001
#: No shortcut's score on a family is further from 0.
NEAR_ZERO = 0.02


def shortcuts(puzzle: Puzzle) -> Iterator[tuple[str, list[int]]]:
    """Ways to answer that ignore the position, each with the places that it picks evenly from."""
    moves = puzzle["moves"]
    places, lengths = [*range(len(moves))], [len(move["name"]) for move in moves]
    numbers = [move["number"] for move in moves]
    yield from ((f"place {at}", [at]) for at in places)
    yield "last", places[-1:]
    yield "lowest number", [numbers.index(min(numbers))]
    yield "highest number", [numbers.index(max(numbers))]
    yield "shortest", [lengths.index(min(lengths))]
    yield "longest", [lengths.index(max(lengths))]
    yield from ((f"number {number}", [at]) for at, number in enumerate(numbers))
    words = [re.findall(r"\w+(?: \d+)?", move["name"]) + move["name"].split() for move in moves]
    for word in sorted({word for each in words for word in each}):
        fitting = [at for at in places if word in words[at]]
        yield f"any with {word}", fitting
        yield f"first with {word}", fitting[:1]
        yield f"last with {word}", fitting[-1:]


def gains(candidates: list[Puzzle]) -> tuple[Floats, Floats]:
    """Over a random move: each shortcut's, by [puzzle, shortcut], and the best move's."""
    columns: dict[str, Floats] = collections.defaultdict(lambda: np.zeros(len(candidates)))
    best = np.zeros(len(candidates))
    for row, puzzle in enumerate(candidates):
        values = np.array([move["value"] for move in puzzle["moves"]])
        values -= values.mean()
        best[row] = values.max()
        for name, places in shortcuts(puzzle):
            columns[name][row] = values[places].mean()
    # Where its number is not listed, a model may as well fall back on the first move.
    for name in [name for name in columns if name.startswith("number")]:
        columns[f"{name}, or first"] = np.where(columns[name], columns[name], columns["place 0"])
    return np.stack([*columns.values()], axis=1), best


def is_fit(puzzle: Puzzle) -> bool:
    values = np.array([move["value"] for move in puzzle["moves"]])
    behind = values.max() - values
    return len(values) <= MOST_MOVES and not ((behind > 1e-7) & (behind < LEAST_LEAD)).any()


def chosen(family: str) -> list[Puzzle]:
    """It swaps puzzles for others of their difficulty, until every limit is kept."""
    candidates = [*filter(is_fit, puzzles(f"{family}:test", CANDIDATES, progress=True))]
    (by_shortcut, best), luck = gains(candidates), random.Random(family)
    pools = [
        [at for at, puzzle in enumerate(candidates) if puzzle["difficulty"] == difficulty]
        for difficulty in DIFFICULTIES
    ]
    kinds = {puzzle["kind"] for puzzle in candidates}

    def excess() -> float:
        rows = [at for pool in pools for at in pool[:EACH_DIFFICULTY]]
        scores = np.abs(by_shortcut[rows].sum(axis=0) / best[rows].sum())
        of_rules = collections.Counter(candidates[at]["rules_hash"] for at in rows)
        of_kind = collections.Counter(candidates[at]["kind"] for at in rows)
        miscounted = sum(max(count - MOST_A_RULE_SET, 0) for count in of_rules.values())
        miscounted += sum(max(LEAST_A_KIND - of_kind[kind], 0) for kind in kinds)
        return float(np.square(np.maximum(scores / NEAR_ZERO - 1, 0)).sum()) + miscounted

    left = excess()
    while left:
        pool = pools[int(luck.random() * len(pools))]
        out = int(luck.random() * EACH_DIFFICULTY)
        new = EACH_DIFFICULTY + int(luck.random() * (len(pool) - EACH_DIFFICULTY))
        pool[out], pool[new] = pool[new], pool[out]
        if (now := excess()) < left:
            left = now
        else:
            pool[out], pool[new] = pool[new], pool[out]
    return [candidates[at] for pool in pools for at in pool[:EACH_DIFFICULTY]]


if __name__ == "__main__":
    # An id is a digest, so its order is a random one.
    whole = sorted(
        (each for name in FAMILIES for each in chosen(name)), key=lambda each: each["id"]
    )
    standard_file(NAME).write_bytes(gzip.compress(b"".join(map(as_line, whole)), mtime=0))
