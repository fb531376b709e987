# On top of fleeting-foxes.yaml.
version: 1
algorithm: quick
steps: 500_000
