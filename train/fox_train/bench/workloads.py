"""Random play through each of our interfaces.

Every step samples a legal action and produces an observation and a mask. A game that ends is
replaced at once. Only the caller's decisions count.
"""

from collections.abc import Callable
from typing import Any

import gymnasium
import numpy as np

from fox_envs import MultiAgentVectorEnv, Rules
from fox_envs.adapters.aec_env import FoxAECEnv
from fox_envs.catalog import gymnasium_id, load_game
from fox_train.bench.sampling import BatchSampler, random_action
from fox_train.bench.timing import Workload, fastest

BATCH_SIZES = (256, 512, 1024, 2048, 4096, 8192, 16_384)
#: Enough games for each of several threads.
LARGE_BATCH = 262_144


def at_best_size(make: Callable[[Rules, int], Workload], rules: Rules, seconds: float) -> Workload:
    return fastest((make(rules, size) for size in BATCH_SIZES), seconds)


def bytes_a_step(rules: Rules) -> int:
    game = load_game(rules)
    return 4 * game.layout.size + game.action_count


def batched(rules: Rules, games: int, threads: int = 1) -> Workload:
    """The caller decides for every seat."""
    envs = MultiAgentVectorEnv(rules, games, illegal="raise", copy=False, threads=threads)
    masks, sample = envs.reset(seed=0).masks, BatchSampler(load_game(rules), games, threads)

    def play() -> int:
        envs.step(sample(masks))
        return games

    return Workload(play, bytes_a_step(rules), games)


def filling(rules: Rules, games: int) -> Workload:
    """The limit: only filling the buffers that a batch writes."""
    buffers = np.empty(games * bytes_a_step(rules), np.uint8)

    def play() -> int:
        buffers.fill(1)
        return games

    return Workload(play, bytes_a_step(rules), games)


def vector(rules: Rules, games: int, wrapper: Callable[[Any], Any] = lambda env: env) -> Workload:
    """`make_vec` as it comes, so a race has opponents. Steps that only reset do not count."""
    env = wrapper(gymnasium.make_vec(gymnasium_id(rules), games, rules=rules, threads=1))
    masks, playing = env.reset(seed=0)[1]["action_mask"], games
    sample = BatchSampler(load_game(rules), games)

    def play() -> int:
        nonlocal masks, playing
        _, _, terminated, truncated, infos = env.step(sample(masks))
        decided, masks = playing, infos["action_mask"]
        playing = games - int(np.count_nonzero(terminated | truncated))
        return decided

    return Workload(play, bytes_a_step(rules), games)


def single(rules: Rules) -> Workload:
    env, first = gymnasium.make(gymnasium_id(rules), rules=rules), load_game(rules).lasting_actions
    env.reset(seed=0)

    def play() -> int:
        info, decisions = env.reset()[1], 0
        while True:
            _, _, terminated, truncated, info = env.step(random_action(info["action_mask"], first))
            decisions += 1
            if terminated or truncated:
                return decisions

    return Workload(play, bytes_a_step(rules))


def taking_turns(rules: Rules) -> Workload:
    return Workload(
        aec_games(FoxAECEnv(rules), load_game(rules).lasting_actions), bytes_a_step(rules)
    )


def aec_games(env: Any, first: int = 0) -> Callable[[], int]:
    """Plays a game of any PettingZoo environment, in the usual loop."""
    env.reset(seed=0)

    def play() -> int:
        env.reset()
        decisions = 0
        for _ in env.agent_iter():
            observation, _, terminated, truncated, _ = env.last()
            if terminated or truncated:
                env.step(None)
            else:
                env.step(random_action(observation["action_mask"], first))
                decisions += 1
        return decisions

    return play


def on_one_core(rules: Rules, seconds: float) -> dict[str, Workload]:
    batch = at_best_size(batched, rules, seconds)
    return {
        "filling the buffers": filling(rules, batch.games),
        "batch": batch,
        "make_vec": at_best_size(vector, rules, seconds),
        "gym.make": single(rules),
        "AEC": taking_turns(rules),
    }
