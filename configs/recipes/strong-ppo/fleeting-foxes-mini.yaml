# On top of fleeting-foxes.yaml.
version: 1
algorithm: strong-ppo
steps: 1_000_000
envs: 512
batch_size: 1024
