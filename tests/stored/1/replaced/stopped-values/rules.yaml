version: 1
game: outfoxed
players: 2
max_turns: 500
fox_steps: 3
track_length: 6
die: [eye, eye, eye, 1, 1, 2]
accuse_unseen: false
from_memory: false
board: |
  a...S...b..c
suspects:
  Ash: [hat]
  Birch: [hat, scarf]
  Cedar: [cane, scarf]
  Damson: [cane]
