# On top of outfoxed.yaml.
version: 1
algorithm: quick
steps: 100_000
