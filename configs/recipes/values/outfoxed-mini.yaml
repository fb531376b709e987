# On top of outfoxed.yaml.
version: 1
steps: 200_000
