# The default for every Outfoxed! rule set. docs/reference/recipes.md lists the keys.
version: 1
algorithm: strong-ppo
steps: 4_500_000
envs: 1024
n_steps: 4
batch_size: 1024
n_epochs: 1
learning_rate: 0.005
gae_lambda: 0.3
luck_share: 0.4
# With less, the team stops revealing cards before the critic knows what they are worth.
ent_coef: 0.7
# The critic's errors are small, and it shares its layers with the policy.
vf_coef: 200
net_arch: [32, 16]
