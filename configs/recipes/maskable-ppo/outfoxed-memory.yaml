# On top of outfoxed.yaml.
version: 1
algorithm: maskable-ppo
# Which cards to keep is a faint signal: with the smaller default, most runs settle for guessing.
# With ten million steps, a run can end before it stops guessing.
steps: 14_000_000
envs: 1024
batch_size: 4096
n_epochs: 3
learning_rate: 0.003
ent_coef: 0.04
net_arch: [128, 64]
