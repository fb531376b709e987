# For rule sets about as small as fleeting-foxes-mini.
version: 1
algorithm: q-learning
steps: 150_000_000
envs: 4096
n_steps: 64
exploration: 0.6
final_exploration: 0.2
