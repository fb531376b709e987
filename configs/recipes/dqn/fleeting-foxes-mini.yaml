# On top of fleeting-foxes.yaml.
version: 1
steps: 1_000_000
