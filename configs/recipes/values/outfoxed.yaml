# The default for every Outfoxed! rule set. A step is one turn.
version: 1
algorithm: values
steps: 2_000_000
envs: 256
net_arch: [64, 32]
exploration: 0.15
final_exploration: 0.05
