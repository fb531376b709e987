version: 1
game: fleeting-foxes
players: 2
max_turns: 500
neutral_fox: false
track: '....'
hen_start: 3
fox_die: [1, 2]
hen_die: [1]
