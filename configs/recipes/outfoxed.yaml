# The default for every Outfoxed! rule set. docs/training.md lists all the keys.
version: 1
steps: 6_000_000
envs: 512
gae_lambda: 0.7
ent_coef: 0.003
