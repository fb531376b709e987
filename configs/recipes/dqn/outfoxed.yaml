# The default for every Outfoxed! rule set.
version: 1
algorithm: dqn
steps: 3_000_000
envs: 256
