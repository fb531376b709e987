# On top of outfoxed.yaml.
version: 1
algorithm: strong-ppo
steps: 5_000_000
learning_rate: 0.0015
# The critic values moves as the agent plays on, so it needs a long stretch of careful play.
ent_coef: 1.0
ent_power: 3
gae_lambda: 0.5
luck_share: 0.25
