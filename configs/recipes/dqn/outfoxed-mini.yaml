# On top of outfoxed.yaml.
version: 1
steps: 1_000_000
