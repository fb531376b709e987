# On top of outfoxed.yaml.
version: 1
algorithm: maskable-ppo
steps: 1_000_000
envs: 256
batch_size: 1024
