# On top of fleeting-foxes.yaml.
version: 1
algorithm: values
steps: 2_000_000
envs: 512
