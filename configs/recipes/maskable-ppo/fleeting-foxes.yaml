# The default for every Fleeting Foxes rule set. docs/reference/recipes.md lists the keys.
version: 1
algorithm: maskable-ppo
steps: 10_000_000
envs: 1024
gae_lambda: 0.7
ent_coef: 0.005
