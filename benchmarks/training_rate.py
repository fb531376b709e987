"""Training steps a second on Outfoxed!, beside stock MaskablePPO with the same settings."""

import torch
from sb3_contrib import MaskablePPO

import results
from fox_train import FoxVecEnv, load_recipe
from fox_train.bench.timing import Spread, Workload, in_turns, one_core, ratio
from fox_train.learners.maskable_ppo import PPORecipe
from fox_train.learners.maskable_ppo.learner import make_model, settings
from fox_train.sb3.conversion import ACTIVATIONS

RULES = "outfoxed"
ROUNDS = 9


def learning(model: MaskablePPO) -> Workload:
    """One rollout and its update."""
    steps = model.n_steps * model.n_envs

    def play() -> int:
        model.learn(steps, reset_num_timesteps=False)
        return steps

    return Workload(play)


def main() -> None:
    recipe = load_recipe(RULES, algorithm="maskable-ppo")
    assert isinstance(recipe, PPORecipe)
    network = {"net_arch": list(recipe.net_arch), "activation_fn": ACTIVATIONS[recipe.activation]}
    with one_core():
        torch.set_num_threads(1)
        ours = make_model(recipe, FoxVecEnv(RULES, recipe.envs), 0)
        stock = MaskablePPO(
            "MlpPolicy",
            FoxVecEnv(RULES, recipe.envs),
            policy_kwargs=network,
            seed=0,
            **settings(recipe),
        )
        rates = in_turns({"ours": learning(ours), "stock": learning(stock)}, ROUNDS, seconds=1)
    gain = ratio(rates["ours"], rates["stock"])
    figures = {
        "steps_a_second": {name: results.rounded(Spread.of(each)) for name, each in rates.items()},
        "ratios": [results.comparison("Outfoxed!, maskable-ppo", "stock MaskablePPO", gain)],
    }
    results.save("training", figures, ("torch", "stable-baselines3", "sb3-contrib"))


if __name__ == "__main__":
    main()
