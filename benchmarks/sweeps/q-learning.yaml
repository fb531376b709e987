rules: [outfoxed-mini, fleeting-foxes-mini]
seeds: 5
recipe: {algorithm: q-learning}
