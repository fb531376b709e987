# The default for every Outfoxed! rule set. docs/reference/recipes.md lists the keys.
version: 1
algorithm: strong-ppo
steps: 1_600_000
envs: 512
n_steps: 8
batch_size: 1024
n_epochs: 1
learning_rate: 0.008
gae_lambda: 0.4
luck_share: 0.3
# With less, the team stops revealing cards before the critic knows what they are worth.
ent_coef: 0.25
# The critic's errors are small, and it shares its layers with the policy.
vf_coef: 100
net_arch: [32, 16]
