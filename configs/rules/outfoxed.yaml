# The standard game; `fox rules outfoxed` prints every key.
version: 1
game: outfoxed
