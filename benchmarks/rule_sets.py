"""A batch over 1,000 rule sets beside batches of one of them: speed, and the process's memory.

python benchmarks/rule_sets.py
"""

import itertools
import multiprocessing
import random
import time
from collections.abc import Callable
from statistics import fmean, median

import numpy as np
import psutil

import fox_envs
import results
from fox_envs import MultiAgentVectorEnv, Rules
from fox_envs.adapters.vector_env import FoxVectorEnv
from fox_envs.arrays import Ints, Masks
from fox_envs.engine.position_kernels import pick_each_evenly
from fox_envs.rule_lists import first_game

RULE_SETS, GAMES, ALONE = 1000, 4096, 8
ROUNDS, STEPS, WARM_UP = 9, 60, 20


def other_foxes() -> list[Rules]:
    keys = itertools.product(range(1, 21), range(11, 61))
    return [fox_envs.load_rules("outfoxed", fox_steps=a, track_length=b) for a, b in keys]


def other_boards() -> list[Rules]:
    """With about as many spaces as the usual one."""
    side, rng, boards = 17, random.Random(0), []
    for _ in range(RULE_SETS):
        squares = "".join(rng.sample("Sabcdefghijkl".ljust(side**2, "."), side**2))
        boards.append("\n".join(squares[at : at + side] for at in range(0, side**2, side)))
    return [fox_envs.load_rules("outfoxed", board=board) for board in boards]


LISTS: dict[str, Callable[[], list[Rules]]] = {
    "`race-tracks`": lambda: fox_envs.family("race-tracks", "train", RULE_SETS),
    "`outfoxed-boards`": lambda: fox_envs.family("outfoxed-boards", "train", RULE_SETS),
    "`outfoxed`, with other foxes": other_foxes,
    "`outfoxed`, with other boards": other_boards,
}


class Playing:
    """Every seat, or else one seat through `make_vec`, with the rules observed."""

    def __init__(self, rules: list[Rules], every_seat: bool) -> None:
        self._rng, self._lasting = np.random.default_rng(0), first_game(rules[0]).lasting_actions
        self._step: Callable[[Ints], Masks]
        if every_seat:
            seats = MultiAgentVectorEnv(rules, GAMES, copy=False, threads=1)
            self._masks, self._step = seats.reset(seed=0).masks, lambda each: seats.step(each).masks
        else:
            envs = FoxVectorEnv(GAMES, rules=rules, observe_rules=True, threads=1)
            self._masks = envs.reset(seed=0)[1]["action_mask"]
            self._step = lambda each: envs.step(each)[-1]["action_mask"]

    def nanoseconds(self) -> float:
        """For one game's step, under random play that does not end games early."""
        actions, spent = np.zeros(GAMES, np.int64), []
        for _ in range(WARM_UP + STEPS):
            masks = self._masks.copy()
            masks[masks[:, : self._lasting].any(axis=1), self._lasting :] = 0
            masks[~masks.any(axis=1), 0] = 1
            pick_each_evenly(masks, self._rng.random(GAMES), actions)
            started = time.perf_counter()
            self._masks = self._step(actions)
            spent.append(time.perf_counter() - started)
        return 1e9 * median(spent[WARM_UP:]) / GAMES


def measure(name: str, every_seat: bool) -> dict[str, object]:
    rules = LISTS[name]()
    together = Playing(rules, every_seat)
    together.nanoseconds()
    megabytes = psutil.Process().memory_info().rss / 1e6
    alone = [Playing([each], every_seat) for each in rules[:: RULE_SETS // ALONE]]
    ratios = [
        fmean(each.nanoseconds() for each in alone) / together.nanoseconds() for _ in range(ROUNDS)
    ]
    return {
        "rule sets": name,
        "environment": "Every seat" if every_seat else "`make_vec`, rules observed",
        "speed beside one alone": round(median(ratios), 2),
        "range": f"{min(ratios):.2f} to {max(ratios):.2f}",
        "megabytes": round(megabytes),
    }


if __name__ == "__main__":
    # With its rules, the full board's observation is 17 kB, and copying it is all that is timed.
    both = itertools.product(LISTS, (True, False))
    cases = [(name, every_seat) for name, every_seat in both if every_seat or "other" not in name]
    # A process for each, since memory is the whole process's.
    with multiprocessing.get_context("spawn").Pool(1, maxtasksperchild=1) as pool:
        # A process that compiles holds far more, so these do that first.
        pool.starmap(measure, cases, chunksize=1)
        rows = pool.starmap(measure, cases, chunksize=1)
    print(*rows, sep="\n")
    results.save("rule_sets", {"rows": rows}, ["numpy", "numba"])
