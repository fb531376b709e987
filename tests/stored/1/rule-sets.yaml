version: 1
game: outfoxed
players: 2
max_turns: 500
fox_steps: 3
track_length: 6
die: [eye, 1]
accuse_unseen: false
from_memory: false
suspects:
  A: [hat]
  B: [hat, scarf]
  C: [scarf]
rule_sets:
- board: |
    a...Sb
- board: |
    aS...b
- board: |
    a.S..b
