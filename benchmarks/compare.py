"""Our speed beside other suites', in one run. docs/methods/performance.md gives the method."""

import functools
import os
import subprocess
import sys
import zlib
from collections.abc import Callable
from typing import Any

import gymnasium
import numpy as np

import results
from fox_agents import AddActionValues, load_agent
from fox_envs import Dealer, Decisions, MultiAgentVectorEnv, Rules, load_rules
from fox_envs.catalog import gymnasium_id, load_game
from fox_envs.threads import side_by_side
from fox_train import evaluate
from fox_train.bench import workloads
from fox_train.bench.sampling import BatchSampler
from fox_train.bench.timing import Spread, Workload, fastest, in_turns, one_core, rate, ratio

ROUNDS = 15
SECONDS = 0.2
POSITIONS = 4096
SOLVED = ("fleeting-foxes", "fleeting-foxes-duel", "outfoxed-mini")
GAMES = {"Race": load_rules("fleeting-foxes"), "Outfoxed!": load_rules("outfoxed")}
PACKAGES = ("numba", "numpy", "gymnasium", "pettingzoo", "pgx", "jax", "open-spiel", "envpool")

TIC_TAC_TOE, CONNECT_FOUR = "pgx tic_tac_toe", "pgx connect_four"
MAEDN, HANABI = "OpenSpiel maedn, 4 players", "OpenSpiel hanabi"
CART_POLE, AEC = "CartPole-v1, gym.make", "PettingZoo tictactoe, AEC"
PAIRS = [
    ("Race, batch", TIC_TAC_TOE),
    ("Race, batch", MAEDN),
    ("Race, batch", AEC),
    ("Outfoxed!, batch", CONNECT_FOUR),
    ("Outfoxed!, batch", HANABI),
    ("Outfoxed!, batch", AEC),
    *((f"{game}, gym.make", CART_POLE) for game in GAMES),
    *((f"{game}, AEC", AEC) for game in GAMES),
    ("Race, make_vec", TIC_TAC_TOE),
    ("Outfoxed!, make_vec", CONNECT_FOUR),
]

FIRST_STEPS = {
    "ours": "import gymnasium, fox_envs; env = gymnasium.make('fox/Outfoxed-v0'); "
    "env.reset(seed=0); env.step(0)",
    "pgx": "import jax, pgx; env = pgx.make('tic_tac_toe'); "
    "state = jax.jit(env.init)(jax.random.key(0)); "
    "jax.jit(env.step)(state, 0).observation.block_until_ready()",
}


def at_best_size(make: Callable[[int], Workload], guess: int) -> Workload:
    """Among the powers of two around a guess, and further out for as long as the outermost wins.

    JAX compiles for seconds at each size.
    """
    tried = [make(games) for games in (guess // 4, guess // 2, guess, 2 * guess, 4 * guess)]
    while True:
        best = fastest(tried, SECONDS)
        if best is tried[0] and best.games > 1:
            tried.insert(0, make(best.games // 2))
        elif best is tried[-1] and best.games < workloads.LARGE_BATCH:
            tried.append(make(2 * best.games))
        else:
            return best


def everyone() -> dict[str, Workload]:
    # Imported on one core, so that their thread pools stay there too.
    import peers

    playing = {
        f"{game}, {interface}": workload
        for game, rules in GAMES.items()
        for interface, workload in workloads.on_one_core(rules, SECONDS).items()
    }
    return playing | {
        TIC_TAC_TOE: at_best_size(functools.partial(peers.pgx_batch, "tic_tac_toe"), 16_384),
        CONNECT_FOUR: at_best_size(functools.partial(peers.pgx_batch, "connect_four"), 2048),
        "envpool TicTacToe-v1": at_best_size(
            functools.partial(peers.envpool_batch, "TicTacToe-v1"), 256
        ),
        MAEDN: peers.open_spiel("maedn(players=4)"),
        HANABI: peers.open_spiel("hanabi"),
        CART_POLE: peers.cart_pole(),
        AEC: peers.tic_tac_toe(),
    }


def evaluating(rules: Rules) -> Workload:
    """Counts games, as does `looping`."""
    baseline = load_game(rules).baseline
    return Workload(
        lambda: evaluate(rules, baseline, games=100_000, regret=False, threads=1).results[0].games
    )


def looping(rules: Rules) -> Workload:
    env: Any = gymnasium.make(gymnasium_id(rules), rules=rules)
    baseline = load_agent(load_game(rules).baseline, rules)

    def play() -> int:
        env.reset()
        over = False
        while not over:
            action = baseline.act(Decisions.of([env.unwrapped.get_state()]))[0]
            over = any(env.step(action)[2:4])
        return 1

    return Workload(play)


def searching(rules: Rules) -> tuple[Workload, Workload]:
    """Copy, apply and deal the same positions: as one `States`, and as a loop over `State`."""
    envs = MultiAgentVectorEnv(rules, POSITIONS)
    masks, sample = envs.reset(seed=0).masks, BatchSampler(load_game(rules), POSITIONS)
    for _ in range(20):
        masks = envs.step(sample(masks)).masks
    states, actions = envs.get_states(), sample(masks)
    singles = [(states[row], int(actions[row]), Dealer(0, row)) for row in range(POSITIONS)]

    def at_once() -> int:
        copies = states.clone()
        copies.apply(actions)
        copies.deal(0)
        return POSITIONS

    def one_by_one() -> int:
        for state, action, dealer in singles:
            copy = state.clone()
            copy.apply(action)
            dealer.advance(copy)
        return POSITIONS

    return Workload(at_once), Workload(one_by_one)


def compressing(threads: int) -> Workload:
    """What a second core of this machine gives to threads that share nothing."""
    parts = [np.random.default_rng(0).integers(16, size=2**18, dtype=np.uint8).tobytes()] * threads
    return Workload(lambda: len(side_by_side(zlib.compress, parts)))


def seconds_to_first_step(program: str) -> float:
    timed = f"from time import perf_counter as now; start = now(); {program}; print(now() - start)"
    # pip byte-compiles the peers, and an editable install needs leave to do the same for itself.
    settings = os.environ | {"PYTHONDONTWRITEBYTECODE": ""}
    return float(subprocess.check_output([sys.executable, "-c", timed], env=settings))


def head_to_head(ours: Workload, peer: Workload) -> Spread:
    return ratio(*in_turns({"ours": ours, "peer": peer}, ROUNDS, SECONDS).values())


def main() -> None:
    with one_core():
        playing = everyone()
        rates = in_turns(playing, ROUNDS, SECONDS)
        ratios = [
            results.comparison(ours, peer, ratio(rates[ours], rates[peer])) for ours, peer in PAIRS
        ]
        for game, rules in GAMES.items():
            gain = head_to_head(evaluating(rules), looping(rules))
            ratios.append(results.comparison(f"{game}, fox eval", "a loop over gym.make", gain))
            gain = head_to_head(*searching(rules))
            ratios.append(results.comparison(f"{game}, States", "a loop over State", gain))
        for preset in SOLVED:
            rules = load_rules(preset)
            labelled = workloads.vector(rules, POSITIONS, AddActionValues)
            rate(labelled, 1)  # its tables are built on first use
            gain = head_to_head(labelled, workloads.vector(rules, POSITIONS))
            ratios.append(results.comparison(f"{preset}, exact values", "make_vec alone", gain))
    for game, rules in GAMES.items():
        two, one = (workloads.batched(rules, workloads.LARGE_BATCH, threads) for threads in (2, 1))
        gain = head_to_head(two, one)
        ratios.append(results.comparison(f"{game}, two threads", "one thread", gain))
    gain = head_to_head(compressing(2), compressing(1))
    ratios.append(results.comparison("zlib, two threads", "one thread", gain))
    starts = [[seconds_to_first_step(each) for each in FIRST_STEPS.values()] for _ in range(8)][1:]
    ours, theirs = zip(*starts, strict=True)
    ratios.append(results.comparison("Import to first step", "pgx", ratio(theirs, ours)))

    figures = {
        "rounds": ROUNDS,
        "rates": [
            {
                "name": name,
                "is_ours": name.startswith(tuple(GAMES)),
                "games": workload.games,
                "bytes_a_step": workload.bytes_a_step,
                "steps_a_second": results.rounded(Spread.of(rates[name])),
            }
            for name, workload in playing.items()
        ],
        "ratios": ratios,
        "seconds_to_first_step": {
            name: results.rounded(Spread.of(seconds))
            for name, seconds in zip(FIRST_STEPS, (ours, theirs), strict=True)
        },
    }
    results.save("peers", figures, PACKAGES)


if __name__ == "__main__":
    main()
