version: 1
game: fleeting-foxes
players: 2
max_turns: 500
neutral_fox: false
track: .E..H.E..H
hen_start: 5
fox_die: [1, 2, 3]
hen_die: [1, 2, 3]
