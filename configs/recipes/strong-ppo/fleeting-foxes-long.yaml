# On top of fleeting-foxes.yaml. A long game is mostly luck, so it takes larger batches and fewer weights.
version: 1
algorithm: strong-ppo
steps: 14_000_000
envs: 4096
batch_size: 4096
gae_lambda: 0.4
net_arch: [32, 16]
code_size: 8
