rules: outfoxed-memory
seeds: 5
recipe: {memory: true, evaluations: 4}
