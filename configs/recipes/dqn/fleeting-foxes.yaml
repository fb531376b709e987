# The default for every Fleeting Foxes rule set.
version: 1
algorithm: dqn
steps: 4_000_000
envs: 256
