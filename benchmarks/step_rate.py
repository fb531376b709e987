"""Batched steps a second on one core, beside PettingZoo's tic-tac-toe in the same run.

Both sides pick random legal actions from their masks, produce an observation and a mask at every
step, and start a new game when one ends. Only decisions count.
"""

import os
import statistics
import time
from collections.abc import Callable

import numpy as np
import pettingzoo

from fox_envs.catalog import load_game
from fox_envs.engine.batch import Batch
from fox_envs.engine.drive import AfterEnd
from fox_envs.engine.position_kernels import pick_each_evenly
from fox_envs.games.outfoxed.records import FIRST_ACCUSATION, REVEAL, SEARCH

GAMES = 4096
ROUNDS = 9
SECONDS = 0.5
PEER = "tictactoe env()"

# Plays on, and returns the number of decisions made.
Workload = Callable[[], int]


def ours(preset: str) -> Workload:
    game = load_game(preset)
    batch = Batch(game, GAMES, after_end=AfterEnd.DEAL_AT_ONCE, illegal="raise")
    observations, masks = batch.new_outputs()
    batch.seed(batch.all_rows, range(GAMES))
    batch.reset(batch.all_rows, observations, masks)
    generator, actions = np.random.default_rng(0), np.empty(GAMES, np.int64)
    accusations = FIRST_ACCUSATION + np.arange(len(getattr(game.rules, "suspects", ())))

    def step() -> int:
        if len(accusations):
            unforced = (masks[:, SEARCH] | masks[:, REVEAL]).view(np.bool_)
            masks[unforced, accusations[0] : accusations[-1] + 1] = 0
        pick_each_evenly(masks, generator.random(GAMES), actions)
        batch.step(batch.all_rows, actions, observations, masks)
        return GAMES

    return step


def tic_tac_toe() -> Workload:
    env = pettingzoo.make("aec", "classic/tictactoe-v3")
    env.reset(seed=0)
    generator = np.random.default_rng(0)

    def play_a_game() -> int:
        env.reset()
        decisions = 0
        while True:
            observation, _, terminated, truncated, _ = env.last()
            if terminated or truncated:
                return decisions
            legal = np.flatnonzero(observation["action_mask"])
            env.step(int(legal[int(generator.random() * len(legal))]))
            decisions += 1

    return play_a_game


def rate(workload: Workload) -> float:
    decisions, started = 0, time.perf_counter()
    while (elapsed := time.perf_counter() - started) < SECONDS:
        decisions += workload()
    return decisions / elapsed


def main() -> None:
    if hasattr(os, "sched_setaffinity"):
        os.sched_setaffinity(0, {min(os.sched_getaffinity(0))})
    workloads = {
        PEER: tic_tac_toe(),
        **{name: ours(name) for name in ("fleeting-foxes", "outfoxed")},
    }
    # Taking turns spreads the machine's drift over all; the first round only warms up.
    rounds = [{name: rate(each) for name, each in workloads.items()} for _ in range(ROUNDS + 1)][1:]
    for name in workloads:
        ratios = [rates[name] / rates[PEER] for rates in rounds]
        print(
            f"{name:16} {statistics.median(rates[name] for rates in rounds):12,.0f} steps/s "
            f"{statistics.median(ratios):6.0f}× the peer ({min(ratios):.0f} to {max(ratios):.0f})"
        )


if __name__ == "__main__":
    main()
