# A short track and small dice: small enough for a table of all its positions.
version: 1
game: fleeting-foxes
players: 2
track: ".E..H.E..H"
hen_start: 5
fox_die: [1, 2, 3]
hen_die: [1, 2, 3]
