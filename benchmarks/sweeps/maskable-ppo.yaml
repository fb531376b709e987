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
recipe: {algorithm: maskable-ppo, evaluations: 4}
