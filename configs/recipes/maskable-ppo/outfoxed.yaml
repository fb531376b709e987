# The default for every Outfoxed! rule set. docs/reference/recipes.md lists the keys.
version: 1
algorithm: maskable-ppo
steps: 8_000_000
envs: 512
gae_lambda: 0.6
# With less, some seeds settle early on a poor route.
ent_coef: 0.01
