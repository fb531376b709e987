# Two players with two foxes each.
version: 1
game: fleeting-foxes
players: 2
