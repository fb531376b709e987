rules:
  - outfoxed-mini
  - outfoxed-expert
  - outfoxed-hard
  - outfoxed
  - outfoxed-known-deck
  - outfoxed-memory
  - fleeting-foxes-mini
  - fleeting-foxes-duel
  - fleeting-foxes
  - fleeting-foxes-long
seeds: 5
recipe: {evaluations: 4}
