rules: outfoxed-memory
seeds: 1
recipe: {algorithm: maskable-ppo, steps: 1024, envs: 16, n_steps: 8, batch_size: 64, evaluations: 2, curve_games: 100, final_games: 200, net_arch: [2]}
