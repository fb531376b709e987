version: 1
game: outfoxed
players: 3
max_turns: 500
fox_steps: 1
track_length: 4
die: [eye, eye, eye, 1, 1, 2]
accuse_unseen: false
from_memory: true
board: |
  aF#O
  S..b
suspects:
  Zoë: [hat, 'no']
  Ash: [hat]
  Elm: [cane]
  Oak: []
