# fox train fleeting-foxes-duel --config quick --steps 400_000
rules: fleeting-foxes-duel
seeds: 5
recipe: {algorithm: quick, steps: 400_000, evaluations: 1}
