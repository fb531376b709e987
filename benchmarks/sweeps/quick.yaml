rules:
  - fleeting-foxes-duel
  - fleeting-foxes
  - fleeting-foxes-long
  - outfoxed-expert
  - fleeting-foxes-mini
  - outfoxed-mini
seeds: 5
recipe: {algorithm: quick, evaluations: 4}
