# The standard game: four foxes race to catch the hen.
# `fox rules fleeting-foxes` prints every key.
version: 1
game: fleeting-foxes
