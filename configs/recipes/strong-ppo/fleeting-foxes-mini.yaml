# On top of fleeting-foxes.yaml.
version: 1
algorithm: strong-ppo
steps: 2_000_000
envs: 1024
batch_size: 1024
