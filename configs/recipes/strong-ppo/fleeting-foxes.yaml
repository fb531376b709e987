# The default for every Fleeting Foxes rule set. docs/reference/recipes.md lists the keys.
version: 1
algorithm: strong-ppo
steps: 4_000_000
envs: 1024
n_steps: 8
batch_size: 2048
n_epochs: 1
learning_rate: 0.006
gae_lambda: 0.6
luck_share: 0.4
ent_coef: 0.12
# The critic's errors are small, and it shares its layers with the policy.
vf_coef: 20
net_arch: [64, 32]
