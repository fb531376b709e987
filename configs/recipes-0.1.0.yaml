# The default recipes of release 0.1.0, by algorithm and then by game or preset. Its runs are labelled
# against these, and a recipe that names no algorithm takes them, so they never change.
dqn:
  fleeting-foxes: {steps: 4000000, envs: 256}
  fleeting-foxes-mini: {steps: 1000000}
  outfoxed: {steps: 3000000, envs: 256}
  outfoxed-mini: {steps: 1000000}
maskable-ppo:
  fleeting-foxes: {steps: 10000000, envs: 1024, gae_lambda: 0.7, ent_coef: 0.005}
  fleeting-foxes-mini: {steps: 1000000, envs: 256, batch_size: 1024}
  outfoxed: {steps: 8000000, envs: 512, gae_lambda: 0.6, ent_coef: 0.01}
  outfoxed-memory: {steps: 10000000, envs: 1024, batch_size: 4096, n_epochs: 3, learning_rate: 0.003, ent_coef: 0.04, net_arch: [128, 64]}
  outfoxed-mini: {steps: 1000000, envs: 256, batch_size: 1024}
q-learning:
  fleeting-foxes: {steps: 150000000, envs: 4096, n_steps: 64, exploration: 0.6, final_exploration: 0.2}
  outfoxed: {steps: 150000000, envs: 4096, n_steps: 64, exploration: 0.6, final_exploration: 0.2}
quick:
  fleeting-foxes: {steps: 2000000, envs: 512, n_steps: 4, learning_rate: 0.006, exploration: 0.2, final_exploration: 0.1, depth: 1, evaluations: 5, curve_games: 2000, final_games: 20000}
  fleeting-foxes-mini: {steps: 500000}
  outfoxed: {steps: 800000, envs: 128, n_steps: 2, net_arch: [64, 32], learning_rate: 0.004, code_learning_rate: 0.006, exploration: 0.15, final_exploration: 0.05, evaluations: 5, curve_games: 2000, final_games: 20000}
  outfoxed-mini: {steps: 100000}
strong-ppo:
  fleeting-foxes: {steps: 4000000, envs: 1024, n_steps: 8, batch_size: 2048, n_epochs: 1, learning_rate: 0.006, gae_lambda: 0.6, luck_share: 0.4, ent_coef: 0.12, vf_coef: 20, net_arch: [64, 32]}
  outfoxed: {steps: 1600000, envs: 512, n_steps: 8, batch_size: 1024, n_epochs: 1, learning_rate: 0.008, gae_lambda: 0.4, luck_share: 0.3, ent_coef: 0.25, vf_coef: 100, net_arch: [32, 16]}
  outfoxed-mini: {steps: 600000}
values:
  fleeting-foxes: {steps: 10000000, envs: 1024, exploration: 0.2, final_exploration: 0.1}
  fleeting-foxes-mini: {steps: 2000000, envs: 512}
  outfoxed: {steps: 2000000, envs: 256, net_arch: [64, 32], exploration: 0.15, final_exploration: 0.05}
  outfoxed-mini: {steps: 200000}
