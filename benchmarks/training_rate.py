"""`maskable-ppo`'s steps a core-second, beside rejax, stock MaskablePPO and the products' limit.

python benchmarks/training_rate.py PYTHON_OF_THE_PEERS
"""

import contextlib
import itertools
import json
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import TypeAlias

import numpy as np
import torch
from sb3_contrib import MaskablePPO

import results
from fox_agents.registry import load_task
from fox_agents.trained.blas import one_blas_thread
from fox_train import FoxVecEnv, load_recipe
from fox_train.bench.timing import Spread, one_core, ratio
from fox_train.learners.maskable_ppo import PPORecipe
from fox_train.learners.maskable_ppo.learner import PPOLearner, settings
from fox_train.sb3.mlp_passes import ACTIVATIONS

DUEL = "fleeting-foxes-duel"
GAMES = {"Duel": DUEL, "Outfoxed!": "outfoxed"}
REJAX, PRODUCTS = "rejax PPO", "Matrix products alone"
ROUNDS = 9
SECONDS = 0.4

#: Trains for a while, and returns the steps a core-second.
Turn: TypeAlias = Callable[[], float]


def recipe_for(rules: str) -> PPORecipe:
    recipe = load_recipe(rules, algorithm="maskable-ppo")
    assert isinstance(recipe, PPORecipe)
    return recipe


def timed(steps: int, work: Callable[[], object]) -> Turn:
    def turn() -> float:
        started, calls = time.process_time(), 0
        while (seconds := time.process_time() - started) < SECONDS:
            work()
            calls += 1
        return calls * steps / seconds

    return turn


def ours(rules: str) -> Turn:
    """What `fox train` does for each rollout."""
    learner, done = PPOLearner(load_task(rules), recipe_for(rules), 0), itertools.count()
    return timed(learner.recipe.rollout, lambda: learner.learn(next(done)))


def stock(rules: str) -> Turn:
    recipe = recipe_for(rules)
    network = {"net_arch": list(recipe.net_arch), "activation_fn": ACTIVATIONS[recipe.activation]}
    env = FoxVecEnv(rules, recipe.envs)
    model = MaskablePPO("MlpPolicy", env, policy_kwargs=network, seed=0, **settings(recipe))
    return timed(recipe.rollout, lambda: model.learn(recipe.rollout, reset_num_timesteps=False))


def products(recipe: PPORecipe, inputs: int) -> Turn:
    """Those of the hidden layers of both networks, on operands that stay in the cache."""
    rows, generator = recipe.envs, np.random.default_rng(0)
    forward, backward = [], []
    for depth, (before, after) in enumerate(itertools.pairwise((inputs, *recipe.net_arch))):
        given, weight, found = (
            generator.random(shape, np.float32)
            for shape in ((rows, before), (before, after), (rows, after))
        )
        forward.append((given, weight, np.empty_like(found)))
        backward.append((given.T, found, np.empty_like(weight)))
        if depth:
            backward.append((found, weight.T, np.empty_like(given)))
    each_step = 2 * (forward + recipe.n_epochs * (forward + backward))

    def multiply() -> None:
        for left, right, result in each_step:
            np.matmul(left, right, out=result)

    return timed(rows, multiply)


@contextlib.contextmanager
def rejax(python: str, recipe: PPORecipe, inputs: int) -> Iterator[tuple[Turn, dict[str, str]]]:
    """Its turn and its versions. It shares this process's core, and waits between turns."""
    given = json.dumps(recipe.model_dump() | {"inputs": inputs})
    command = [python, str(Path(__file__).with_name("rejax_peer.py")), given]
    with subprocess.Popen(
        command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True
    ) as peer:
        requests, answers = peer.stdin, peer.stdout
        assert requests is not None
        assert answers is not None

        def turn() -> float:
            print(file=requests, flush=True)
            return float(answers.readline())

        yield turn, json.loads(answers.readline() or sys.exit("rejax did not start"))


def main(python: str) -> None:
    torch.set_num_threads(1)
    recipe, inputs = recipe_for(DUEL), load_task(DUEL).game.layout.size
    pairs = [("Duel, maskable-ppo", REJAX), ("Duel, maskable-ppo", PRODUCTS)]
    with one_core(), one_blas_thread(), rejax(python, recipe, inputs) as (peer, versions):
        turns = {PRODUCTS: products(recipe, inputs), REJAX: peer}
        for game, rules in GAMES.items():
            pairs.append(names := (f"{game}, maskable-ppo", f"{game}, stock MaskablePPO"))
            turns |= zip(names, (ours(rules), stock(rules)), strict=True)
        # The first round compiles.
        rounds = [[turn() for turn in turns.values()] for _ in range(1 + ROUNDS)][1:]
    rates = dict(zip(turns, zip(*rounds, strict=True), strict=True))
    figures = {
        "steps_a_second": {name: results.rounded(Spread.of(each)) for name, each in rates.items()},
        "ratios": [
            results.comparison(name, peer, ratio(rates[name], rates[peer])) for name, peer in pairs
        ],
    }
    results.save("training", figures, ("torch", "stable-baselines3", "sb3-contrib"), **versions)


if __name__ == "__main__":
    main(*sys.argv[1:])
