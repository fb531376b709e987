version: 1
game: fleeting-foxes
players: 2
max_turns: 500
neutral_fox: false
track: '...E..H....E..H....E..H.'
hen_start: 12
fox_die: [1, 2, 3, 4, 5, 6]
hen_die: [2, 2, 3, 3, 4, 4]
