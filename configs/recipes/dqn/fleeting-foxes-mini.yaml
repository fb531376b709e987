# On top of fleeting-foxes.yaml.
version: 1
algorithm: dqn
steps: 1_000_000
