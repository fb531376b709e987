# The default for every Fleeting Foxes rule set. docs/reference/recipes.md lists the keys.
version: 1
algorithm: strong-ppo
steps: 10_000_000
envs: 2048
n_steps: 8
batch_size: 2048
n_epochs: 1
learning_rate: 0.008
gae_lambda: 0.2
luck_share: 0.4
ent_coef: 0.25
vf_coef: 20
net_arch: [64, 16]
detach_policy: true
code_size: 16
