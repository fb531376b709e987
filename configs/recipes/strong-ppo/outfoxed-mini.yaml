# On top of outfoxed.yaml.
version: 1
algorithm: strong-ppo
steps: 600_000
