# On top of outfoxed.yaml.
version: 1
algorithm: strong-ppo
steps: 1_000_000
