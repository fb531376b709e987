rules: [outfoxed-memory, fleeting-foxes-mini, fleeting-foxes, fleeting-foxes-long]
seeds: 5
recipe: {algorithm: strong-ppo}
