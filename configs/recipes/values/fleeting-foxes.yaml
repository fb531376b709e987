# The default for every Fleeting Foxes rule set. A step is one roll.
version: 1
algorithm: values
steps: 10_000_000
envs: 1024
exploration: 0.2
final_exploration: 0.1
