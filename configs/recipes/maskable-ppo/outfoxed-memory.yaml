# On top of outfoxed.yaml.
version: 1
algorithm: maskable-ppo
# With less, a run may stop revealing before it has learnt which cards to keep.
ent_coef: 0.04
