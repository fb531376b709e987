# benchmarks/learning.py gives the learner. Its rollouts have the stock length, 2,048 steps.
rules: fleeting-foxes-duel
seeds: 5
recipe: {steps: 200_000, envs: 8, n_steps: 256, evaluations: 4, curve_games: 2000, final_games: 20_000}
