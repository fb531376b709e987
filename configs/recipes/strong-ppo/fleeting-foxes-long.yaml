# On top of fleeting-foxes.yaml. A long game is mostly luck, so it takes more steps in larger batches.
version: 1
algorithm: strong-ppo
steps: 10_000_000
envs: 2048
batch_size: 4096
learning_rate: 0.01
gae_lambda: 0.8
luck_share: 0.3
ent_coef: 0.2
vf_coef: 100
net_arch: [128, 32]
