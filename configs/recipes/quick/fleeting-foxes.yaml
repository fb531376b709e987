# The default for every Fleeting Foxes rule set. A step is one roll.
version: 1
algorithm: quick
steps: 2_000_000
envs: 512
n_steps: 4
learning_rate: 0.006
exploration: 0.2
final_exploration: 0.1
depth: 1
# An agent that looks ahead takes a while to play, and its games are judged less their luck.
evaluations: 5
curve_games: 2000
final_games: 20_000
