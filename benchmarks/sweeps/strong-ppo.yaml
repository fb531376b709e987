rules:
  - outfoxed-known-deck
  - fleeting-foxes-duel
  - outfoxed-mini
  - outfoxed-expert
  - outfoxed-hard
  - outfoxed
seeds: 5
recipe: {algorithm: strong-ppo, evaluations: 4, curve_games: 2000, final_games: 50_000}
