# The default for every Fleeting Foxes rule set. A step is one roll.
version: 1
algorithm: quick
steps: 1_600_000
envs: 256
n_steps: 8
td_lambda: 0.75
n_epochs: 1
learning_rate: 0.008
code_learning_rate: 0.005
exploration: 0.4
final_exploration: 0.25
depth: 1
# An agent that looks ahead takes a while to play, and its games are judged less their luck.
evaluations: 5
curve_games: 2000
final_games: 20_000
