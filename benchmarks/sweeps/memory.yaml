rules: outfoxed-memory
seeds: 5
recipe: {algorithm: maskable-ppo, evaluations: 4}
grid:
  memory: [true, false]
