# On top of the others, for a list or observe_rules. Those features leave the critic less to go by.
version: 1
algorithm: strong-ppo
steps: 4_000_000
envs: 2048
batch_size: 2048
learning_rate: 0.005
gae_lambda: 0.5
ent_coef: 0.12
net_arch: [64, 16]
detach_policy: false
