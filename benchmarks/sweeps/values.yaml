rules:
  - outfoxed-mini
  - outfoxed-expert
  - outfoxed-hard
  - outfoxed
  - outfoxed-known-deck
  - fleeting-foxes-mini
  - fleeting-foxes-duel
  - fleeting-foxes
  - fleeting-foxes-long
seeds: 5
recipe: {algorithm: values, evaluations: 4, curve_games: 2000, final_games: 50_000}
