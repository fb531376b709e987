rules: fleeting-foxes-duel
seeds: 5
recipe: {algorithm: quick, evaluations: 1, final_games: 8000}
grid: {steps: [100_000, 400_000]}
