# The standard game; `fox rules fleeting-foxes` prints every key.
version: 1
game: fleeting-foxes
