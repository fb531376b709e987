# The default for every Outfoxed! rule set. A step is one turn.
version: 1
algorithm: quick
steps: 700_000
envs: 128
n_steps: 4
td_lambda: 0.5
n_epochs: 2
net_arch: [64, 32]
learning_rate: 0.004
code_learning_rate: 0.006
exploration: 0.15
final_exploration: 0.05
evaluations: 5
curve_games: 2000
final_games: 20_000
