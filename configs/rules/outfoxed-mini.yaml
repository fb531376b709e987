# Four suspects and one row of squares: small enough for a table of all its positions.
version: 1
game: outfoxed
players: 2
track_length: 6
board: a...S...b..c
suspects:
  Ash: [hat]
  Birch: [hat, scarf]
  Cedar: [cane, scarf]
  Damson: [cane]
