# Two seeds of MaskablePPO, for a learner given by --algorithm to be compared with.
version: 1
rules: fleeting-foxes-mini
seeds: 2
recipe: {algorithm: maskable-ppo, steps: 500_000}
