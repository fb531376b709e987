# On top of outfoxed.yaml.
version: 1
algorithm: values
steps: 200_000
